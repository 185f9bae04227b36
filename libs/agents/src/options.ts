import { checkedOptions } from '../../config/src/checked-options.js';
import { agentsSection, protocolLogSection } from '../../config/src/sections/agents.js';
import type { OptionsOf, ValuesOf } from '../../config/src/setting.js';
import type { ProtocolLogOptions, TlsPolicy } from '../../net/src/index.js';
import type { A2atLogger, ProxyOptions } from '../../platform/src/index.js';
import { A2atError } from '../../protocol/src/index.js';
import type { AgentCardSource } from './cards/agent-directory.js';
import type { AuthProvider } from './credentials/index.js';

/**
 * The `agents` settings in camelCase, and the options that only code can give. One that is unknown, or of the wrong
 * type or range, throws `config.invalid`.
 */
export interface EngineClientOptions extends OptionsOf<typeof agentsSection> {
  /** Cards as objects, or as JSON or YAML text. Files, folders and URLs go in `cards`. */
  readonly agentCards?: readonly (object | string)[];
  /**
   * Asked for an agent that no other card names, once the URLs in `cards` have answered or 2 s have passed. A
   * `RegistryClient` fits.
   */
  readonly cardSource?: AgentCardSource;
  /** @deprecated Use `credentialsPath`. This is the Java engine's name for it. */
  readonly credentialsConfigPath?: string;
  /** Adds headers of your own to each request, beside those of the credentials file. */
  readonly authProvider?: AuthProvider;
  /** Takes the place of `sslVerify` and the certificate paths. */
  readonly tlsPolicy?: TlsPolicy;
  /** The forward proxy for cards, logins and calls. By default there is none. */
  readonly proxy?: ProxyOptions;
  /** @internal For the `${NAME}` values of credentials. By default the process's. */
  readonly env?: NodeJS.ProcessEnv;
  /** The `protocol-log` settings, which log each exchange at debug level. Off by default. */
  readonly protocolLog?: ProtocolLogOptions;
  /** Where the client logs. */
  readonly logger?: A2atLogger;
}

export type AgentsSettings = ValuesOf<typeof agentsSection>;

const CODE_OPTIONS = ['agentCards', 'cardSource', 'authProvider', 'tlsPolicy', 'proxy', 'env', 'logger'];

/** Replaces the Java engine's name for an option by ours. */
export function withoutAliases({ credentialsConfigPath, ...options }: EngineClientOptions): EngineClientOptions {
  if (credentialsConfigPath === undefined) return options;
  if (options.credentialsPath === undefined) return { ...options, credentialsPath: credentialsConfigPath };
  throw new A2atError('config.invalid', 'Give credentialsPath or credentialsConfigPath, not both');
}

export function agentsSettingsOf(options: EngineClientOptions): AgentsSettings {
  return checkedOptions({ ...agentsSection, protocolLog: protocolLogSection }, options, CODE_OPTIONS);
}
