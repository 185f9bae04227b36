import type { TaskStore } from '@a2a-js/sdk/server';
import { Inject, Injectable, type Type } from '@nestjs/common';
import { ApplicationConfig, ExternalContextCreator, ModulesContainer } from '@nestjs/core';
import type { Settings } from '../../../config/src/index.js';
import { PATH_PREFIX } from '../../../config/src/sections/http.js';
import { log, type A2atLogger } from '../../../platform/src/index.js';
import { A2atError } from '../../../protocol/src/index.js';
import { normalisePrefix } from '../../../server/src/bindings/index.js';
import { AppProviders, type DecoratedProvider } from '../app-providers.js';
import { globalGuards } from '../internals/guards.js';
import { checkMetadataKeys } from '../internals/metadata.js';
import { A2AT_LOGGER, A2AT_SETTINGS, TASK_STORE } from '../tokens.js';
import { A2A_AGENT, type AgentMetadata } from './a2a-agent.decorator.js';
import { agentGuard, declaredGuards } from './agent-guards.js';
import { AGENT_PLUGIN, type AgentPlugin } from './agent-plugin.js';
import { mayAuthenticate } from './guard-kinds.js';
import { CallerRequests } from './caller-requests.js';
import { ScopedAgent } from './scoped-agent.js';
import { ServedAgent } from './served-agent.js';
import { A2A_SKILLS } from './skills/a2a-skill.decorator.js';
import { servedSkills } from './skills/served-skills.js';

type AgentProvider = DecoratedProvider<object, AgentMetadata>;

/** Finds the app's agents, and makes their servers. It starts nothing. */
@Injectable()
export class AgentDiscovery {
  constructor(
    @Inject(A2AT_SETTINGS) private readonly settings: Settings,
    @Inject(A2AT_LOGGER) private readonly logger: A2atLogger,
    @Inject(AppProviders) private readonly app: AppProviders,
    @Inject(ModulesContainer) private readonly modules: ModulesContainer,
    @Inject(ExternalContextCreator) private readonly contexts: ExternalContextCreator,
    @Inject(ApplicationConfig) private readonly config: ApplicationConfig,
  ) {}

  /** The main agent comes first: the one at `server.path-prefix`, or else the first that the app declares. */
  async discover(): Promise<ServedAgent[]> {
    if (!this.settings.server.enabled) return [];
    const byPrefix = new Map<string, AgentProvider>();
    for (const provider of this.app.decorated<object, AgentMetadata>(A2A_AGENT)) {
      const prefix = this.prefixOf(provider);
      const other = byPrefix.get(prefix);
      if (other)
        throw invalid(`${other.name} and ${provider.name} are both at ${prefix || '/'}`, clash(other, provider));
      byPrefix.set(prefix, provider);
    }
    if (byPrefix.size > 0) checkMetadataKeys();
    this.warnOfUnservedSkills([...byPrefix.values()]);
    const mainPrefix = normalisePrefix(this.settings.server.pathPrefix);
    const ordered = [...byPrefix].sort(([a], [b]) => Number(b === mainPrefix) - Number(a === mainPrefix));
    const agents: ServedAgent[] = [];
    for (const [prefix, provider] of ordered) {
      const agent = await this.serve(provider, prefix, agents.length === 0);
      // Shared storage knows an agent's tasks by that name.
      if (agents.some(({ card }) => card.name === agent.card.name)) {
        throw invalid(`Two agents have the card name ${JSON.stringify(agent.card.name)}`, 'give each its own');
      }
      agents.push(agent);
    }
    return agents;
  }

  private warnOfUnservedSkills(agents: readonly AgentProvider[]): void {
    for (const { name, token } of this.app.decorated(A2A_SKILLS)) {
      if (agents.some((agent) => agent.token === token)) continue;
      log(this.logger, 'warn', 'AGENT_MISUSE', {
        problem: `${name} has @A2aSkill methods, but is no agent`,
        fix: 'Move them to the class that has @A2aAgent',
      });
    }
  }

  prefixes(): string[] {
    return this.app.decorated<object, AgentMetadata>(A2A_AGENT).map((provider) => this.prefixOf(provider));
  }

  private prefixOf({ name, metadata }: AgentProvider): string {
    const prefix = metadata.pathPrefix ?? this.settings.server.pathPrefix;
    if (PATH_PREFIX.pattern.test(prefix)) return normalisePrefix(prefix);
    throw invalid(`${name} has the pathPrefix ${JSON.stringify(prefix)}`, `use ${PATH_PREFIX.expected}`);
  }

  private async serve(provider: AgentProvider, prefix: string, isMain: boolean): Promise<ServedAgent> {
    const { metadata, token } = provider;
    const requests = new CallerRequests();
    const scoped = provider.isSingleton() ? undefined : new ScopedAgent(provider, requests);
    const instance = scoped ? scoped.facade(metadata.type) : await provider.instance();
    const classes = new Set<unknown>([metadata.type, token, instance.constructor]);
    const types = [...classes].filter((type): type is Type<object> => typeof type === 'function' && type !== Object);
    const plugins = await Promise.all(
      this.app.decorated<AgentPlugin, true>(AGENT_PLUGIN).map((each) => each.instance()),
    );
    const additions = await Promise.all(plugins.map(async (plugin) => (await plugin.additionsFor(metadata)) ?? {}));
    const guard = await agentGuard(types, provider.module, this.modules);
    const { contexts, logger } = this;
    const isRegistered = this.settings.registry.register;
    const host = { type: metadata.type, types, instance, scoped, guard, requests, contexts, logger, isRegistered };
    const skills = servedSkills(host);
    return new ServedAgent({
      metadata,
      instance,
      skills,
      requests: scoped || skills.some(({ admit }) => admit) ? requests : undefined,
      types,
      guard,
      isGuarded: mayAuthenticate(
        [...globalGuards(this.config), ...declaredGuards(types)],
        this.app,
        this.settings.server.nonAuthenticatingGuards,
      ),
      prefix,
      isMain,
      proxy: this.settings.proxy,
      settings: this.settings.server,
      isWorkflowHost: this.settings.orchestration.dispatch.enabled,
      taskStore: await this.app.override<TaskStore>(TASK_STORE),
      additions,
      logger,
    });
  }
}

const clash = (one: AgentProvider, other: AgentProvider) =>
  one.token === other.token ? 'provide the agent in one module only' : 'give each its own pathPrefix';

const invalid = (problem: string, fix: string) => new A2atError('server.invalid_agent', `${problem}; ${fix}`);
