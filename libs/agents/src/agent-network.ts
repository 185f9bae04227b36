import { ClientTls, ProtocolLog, TlsDispatcher, TlsPolicy } from '../../net/src/index.js';
import { AbortScope, defaultLogger, type A2atLogger } from '../../platform/src/index.js';
import { A2atError, AbortCode } from '../../protocol/src/index.js';
import { AgentDirectory } from './cards/agent-directory.js';
import { CardVerifier } from './cards/card-verifier.js';
import { AgentAuthenticator } from './credentials/index.js';
import { agentsSettingsOf, withoutAliases, type AgentsSettings, type EngineClientOptions } from './options.js';
import { Channel, type ChannelName } from './wire/channel.js';

/**
 * What the calls of one client share: cards, credentials, TLS, connections, and the signal that the client is closing.
 */
export class AgentNetwork {
  readonly logger: A2atLogger;
  readonly directory: AgentDirectory;
  readonly verifier: CardVerifier | undefined;
  readonly authenticator: AgentAuthenticator;
  /**
   * The agents that have answered a first message without making a task. If such an agent lists no task for a message,
   * that does not prove that the message never arrived.
   */
  readonly tasklessAgents = new Set<string>();
  // The field is private at run time, so that printing a client prints no credential.
  readonly #settings: AgentsSettings;
  private readonly tls: ClientTls;
  private readonly protocolLog: ProtocolLog;
  /** For logins and cards, which the PROTOCOL log must not see. */
  private readonly dispatcher: TlsDispatcher;
  private readonly channels = new Map<ChannelName, Channel>();
  private readonly lifetime = new AbortScope();
  private readonly work = new Set<Promise<unknown>>();

  constructor(given: EngineClientOptions) {
    const options = withoutAliases(given);
    const settings = (this.#settings = agentsSettingsOf(options));
    const logger = (this.logger = options.logger ?? defaultLogger);
    this.tls = new ClientTls(options.tlsPolicy ?? TlsPolicy.of(settings), logger, 'agents', options.proxy);
    this.protocolLog = new ProtocolLog(logger, options.protocolLog);
    this.dispatcher = new TlsDispatcher(this.tls);
    this.authenticator = new AgentAuthenticator(options, this.dispatcher, logger);
    this.verifier = settings.cardKeysPath ? new CardVerifier(settings.cardKeysPath, logger) : undefined;
    this.directory = new AgentDirectory(options.agentCards ?? [], {
      locations: settings.cards,
      source: options.cardSource,
      dispatcher: this.dispatcher,
      logger,
      refreshMs: settings.cardRefreshSeconds * 1000,
      timeoutMs: settings.requestTimeoutSeconds * 1000,
      perAgent: settings.perAgent,
      authenticator: this.authenticator,
      signal: this.closing,
      verifier: this.verifier,
    });
  }

  get settings(): AgentsSettings {
    return this.#settings;
  }

  get closing(): AbortSignal {
    return this.lifetime.signal;
  }

  settingOf<K extends keyof AgentsSettings['perAgent'][string] & keyof AgentsSettings>(
    agent: string,
    key: K,
  ): AgentsSettings[K] {
    const { perAgent } = this.settings;
    const own = Object.hasOwn(perAgent, agent) ? perAgent[agent]?.[key] : undefined;
    return (own as AgentsSettings[K] | undefined) ?? this.settings[key];
  }

  /** The channel of that name, which lives as long as the client. */
  channel(name: ChannelName): Channel {
    const channel = this.channels.get(name) ?? this.openChannel(name);
    this.channels.set(name, channel);
    return channel;
  }

  /** A channel that its caller closes. */
  openChannel(name: ChannelName): Channel {
    return new Channel(name, this.tls, this.protocolLog);
  }

  assertOpen(): void {
    if (this.closing.aborted) throw new A2atError('agent.client_closed', 'The agent client is closed');
  }

  /** Makes `close` wait for the work, which must end by itself once `closing` has aborted. */
  track<T>(work: Promise<T>): Promise<T> {
    const forget = () => this.work.delete(ended);
    const ended: Promise<unknown> = work.then(forget, forget);
    this.work.add(ended);
    return work;
  }

  async close(): Promise<void> {
    this.lifetime.abort(new A2atError(AbortCode.shutdown, 'The agent client is closing'));
    while (this.work.size > 0) await Promise.all(this.work);
    await Promise.all([this.dispatcher.destroy(), ...[...this.channels.values()].map((channel) => channel.close())]);
  }
}
