import type { AgentCard } from '@a2a-js/sdk';
import type { TaskStore } from '@a2a-js/sdk/server';
import type { CanActivate, Type } from '@nestjs/common';
import type { Settings } from '../../../config/src/index.js';
import { log, type A2atLogger } from '../../../platform/src/index.js';
import type { Caller } from '../../../protocol/src/index.js';
import {
  GrpcBinding,
  HttpBinding,
  HttpRoutes,
  Refusal,
  type Endpoint,
  type GrpcBindingOptions,
} from '../../../server/src/bindings/index.js';
import {
  CardSigning,
  describeAgent,
  publishCard,
  readCard,
  requiresSecurity,
  untrueClaims,
  type AgentFacts,
  type CardFault,
} from '../../../server/src/card/index.js';
import { AgentServer, assertAgent, impliedExtensions } from '../../../server/src/index.js';
import type { AgentMetadata } from './a2a-agent.decorator.js';
import type { AgentAdditions } from './agent-plugin.js';
import type { CallerRequests } from './caller-requests.js';
import type { ServedSkill } from './skills/served-skills.js';

export interface ServedAgentOptions {
  readonly metadata: AgentMetadata;
  readonly instance: object;
  readonly skills: readonly ServedSkill[];
  /** Present where a message needs its request again. */
  readonly requests: CallerRequests | undefined;
  /** The classes whose decorators count. */
  readonly types: readonly Type<object>[];
  readonly guard: CanActivate | undefined;
  /** True where a guard, the app's or the agent's, may authenticate. */
  readonly isGuarded: boolean;
  readonly prefix: string;
  /** The agent of the well-known card, `server.agent-card` and `server.grpc.port`. */
  readonly isMain: boolean;
  readonly settings: Settings['server'];
  readonly proxy: Settings['proxy'];
  readonly isWorkflowHost: boolean;
  readonly taskStore: TaskStore | undefined;
  readonly additions: readonly AgentAdditions[];
  readonly logger: A2atLogger;
}

/** One agent of the app, with its server and bindings. */
export class ServedAgent implements Endpoint {
  readonly card: AgentCard;
  readonly handler: AgentServer;
  readonly logger: A2atLogger;
  readonly declaredTenants: readonly string[];
  readonly routes: HttpRoutes;
  readonly http: HttpBinding;
  private readonly signing: CardSigning;
  private grpc: GrpcBinding | undefined;

  constructor(readonly options: ServedAgentOptions) {
    const { metadata, instance: agent, prefix, isMain, settings, taskStore, additions, logger } = options;
    const { skills } = options;
    assertAgent(agent, skills.length > 0);
    const warn = (fault: CardFault) => this.warn(fault);
    const sources = [metadata.card, isMain ? settings.agentCard : undefined];
    const parts = sources.flatMap((source) => (source === undefined ? [] : readCard(source, metadata.type.name, warn)));
    const facts: AgentFacts = {
      name: metadata.type.name,
      extensions: [...new Set([...impliedExtensions(agent), ...additions.flatMap((each) => each.extensions ?? [])])],
      skills: skills.map(({ card }) => card),
      pushNotifications: settings.pushNotifications.enabled,
      extendedAgentCard: metadata.extendedCard !== undefined,
    };
    this.card = describeAgent(parts, facts);
    const authentication = options.isGuarded || settings.resolveCaller !== undefined;
    untrueClaims(this.card, parts, { ...facts, grpc: this.grpcSettings !== undefined, authentication }).forEach(warn);
    this.signing = new CardSigning(settings.signing, parts, logger);
    this.logger = logger;
    this.handler = new AgentServer({
      ...settings,
      proxy: options.proxy,
      agent,
      skills,
      card: this.card,
      extendedCard: this.extendedCard(facts),
      isWorkflowHost: options.isWorkflowHost,
      taskStore,
      storage: additions.find((each) => each.storage)?.storage,
      interceptors: additions.flatMap((each) => each.interceptors ?? []),
      logger,
    });
    this.declaredTenants = [...new Set(this.card.supportedInterfaces.flatMap(({ tenant }) => tenant || []))];
    const { declaredTenants } = this;
    this.routes = new HttpRoutes({ prefix, aliases: settings.slashActionAliasesEnabled, declaredTenants });
    this.http = new HttpBinding(this, settings);
  }

  /** The port that gRPC is served on, once it is. */
  get grpcPort(): number | undefined {
    return this.grpc?.port;
  }

  publish(card: AgentCard, origin: string): AgentCard {
    const { prefix, settings } = this.options;
    const grpc = this.grpc && { port: this.grpc.port, publicAddress: this.grpcSettings?.publicAddress };
    return publishCard(card, { origin, prefix, publicUrl: settings.publicUrl, grpc });
  }

  sign(document: Record<string, unknown>, origin: string): Promise<Record<string, unknown>> {
    return this.signing.sign(document, origin);
  }

  async start(app: Pick<GrpcBindingOptions, 'admit' | 'httpOrigin'>): Promise<void> {
    const { grpcSettings, options } = this;
    const { maxBodyBytes, stalledStreamTimeoutSeconds } = options.settings;
    if (grpcSettings) {
      this.grpc = await GrpcBinding.listen(this, {
        ...grpcSettings,
        maxBodyBytes,
        stalledStreamTimeoutSeconds,
        ...app,
      });
    }
    this.signing.start((origin) => this.publish(this.card, origin));
    this.handler.start();
  }

  async close(): Promise<void> {
    try {
      await this.handler.close();
    } finally {
      await Promise.all([this.http.close(), this.grpc?.close()]);
    }
  }

  private get grpcSettings(): Settings['server']['grpc'] | undefined {
    const { settings, metadata, isMain } = this.options;
    if (metadata.grpc) return { ...settings.grpc, publicAddress: undefined, ...metadata.grpc };
    return isMain && settings.grpc.enabled ? settings.grpc : undefined;
  }

  private warn(fault: CardFault): void {
    const { logger, metadata } = this.options;
    log(logger, 'warn', 'CARD_MISMATCH', { agent: metadata.type.name, ...fault });
  }

  private extendedCard(facts: AgentFacts): ((caller: Caller) => Promise<AgentCard>) | undefined {
    const { extendedCard: given, type } = this.options.metadata;
    if (given === undefined) return undefined;
    const extend = (part: AgentCard) => ({ ...describeAgent([this.card, part], facts), signatures: [] });
    const fixed =
      typeof given === 'function' ? this.card : extend(readCard(given, type.name, (fault) => this.warn(fault)));
    return async (caller) => {
      if (!caller.id && requiresSecurity(this.card)) {
        throw new Refusal('UNAUTHENTICATED', 'The extended card is for authenticated callers');
      }
      if (typeof given === 'function') return extend(readCard(await given(caller), type.name));
      return caller.id ? fixed : this.card;
    };
  }
}
