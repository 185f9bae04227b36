import type { AgentCard } from '@a2a-js/sdk';
import type { TaskStore } from '@a2a-js/sdk/server';
import type { serverSection } from '../../config/src/sections/server.js';
import type { OptionsOf } from '../../config/src/setting.js';
import type { A2atLogger, ProxyOptions } from '../../platform/src/index.js';
import type { Caller } from '../../protocol/src/index.js';
import type { Agent, AgentInterceptor } from './agent/agent-handler.js';
import type { Skill } from './agent/skill.js';
import type { AddressLookup } from './push/webhook-targets.js';
import type { TaskStorage } from './storage/task-repository.js';

export interface AgentServerOptions extends OptionsOf<typeof serverSection> {
  readonly agent: Agent;
  /** The agent's skill methods. `card` already lists them. */
  readonly skills?: readonly Skill[];
  /** The finished card. Its capabilities, extensions and input modes are enforced. */
  readonly card: AgentCard;
  /** The name under which replicas share the agent's tasks. By default it is the card's name. */
  readonly name?: string;
  readonly extendedCard?: AgentCard | ((caller: Caller) => AgentCard | Promise<AgentCard>);
  /** The user's own store. It wins over `storage`. */
  readonly taskStore?: TaskStore;
  /** Where tasks are shared with other replicas. By default they are in memory. */
  readonly storage?: TaskStorage;
  /** The interceptors around the agent's methods, outermost first. */
  readonly interceptors?: readonly AgentInterceptor[];
  /** True where OpenAN's orchestration center dispatches workflows to the agent. */
  readonly isWorkflowHost?: boolean;
  readonly logger?: A2atLogger;
  /** Resolves the host names of webhooks; by default the system does. */
  readonly webhookLookup?: AddressLookup;
  /** The forward proxy on the way to webhooks. */
  readonly proxy?: ProxyOptions;
}
