import { SetMetadata, type Type } from '@nestjs/common';
import type { AgentInterceptor, TaskStorage } from '../../../server/src/index.js';

export const AGENT_PLUGIN = Symbol('AGENT_PLUGIN');

/** What an optional part adds to one agent's server. */
export interface AgentAdditions {
  readonly storage?: TaskStorage;
  readonly interceptors?: readonly AgentInterceptor[];
  /** Extension URIs for the card to declare. */
  readonly extensions?: readonly string[];
}

export interface AgentPlugin {
  /** Asked once for each agent, after all providers are made and before any `onModuleInit`. */
  additionsFor(agent: {
    readonly type: Type<object>;
  }): AgentAdditions | undefined | Promise<AgentAdditions | undefined>;
}

/** Marks a provider, in any module, as an AgentPlugin. */
export const PlugsIntoAgents = (): ClassDecorator => SetMetadata(AGENT_PLUGIN, true);
