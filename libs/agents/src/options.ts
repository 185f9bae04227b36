import { agentsSection } from '../../config/src/sections/agents.js';
import { settingsOf, withDefaults, type OptionsOf, type ValuesOf } from '../../config/src/setting.js';
import type { ProtocolLogOptions, TlsPolicy } from '../../net/src/index.js';
import type { A2atLogger } from '../../platform/src/index.js';
import { A2atError } from '../../protocol/src/index.js';
import type { AgentCardSource } from './cards/agent-directory.js';
import type { AuthProvider } from './credentials/index.js';

/** The `agents` settings in camelCase, and what only code can give. */
export interface EngineClientOptions extends OptionsOf<typeof agentsSection> {
  /** Cards as objects, or as JSON or YAML text. Files, folders and URLs go in `cards`. */
  readonly agentCards?: readonly (object | string)[];
  /** Asked for an agent that no other card names. A RegistryClient fits. */
  readonly cardSource?: AgentCardSource;
  readonly authProvider?: AuthProvider;
  /** In place of `sslVerify` and the certificate paths. */
  readonly tlsPolicy?: TlsPolicy;
  readonly protocolLog?: ProtocolLogOptions;
  readonly logger?: A2atLogger;
}

export type AgentsSettings = ValuesOf<typeof agentsSection>;

export function agentsSettingsOf(options: EngineClientOptions): AgentsSettings {
  const settings = withDefaults(agentsSection, options);
  checkSettings(agentsSection, settings);
  for (const own of Object.values(settings.perAgent)) checkSettings(agentsSection, own);
  return settings;
}

/** A program's options pass no configuration check, so numbers and choices are checked here. */
export function checkSettings(section: Parameters<typeof settingsOf>[0], values: Record<string, unknown>): void {
  for (const [key, { type }] of settingsOf(section)) {
    const value = values[key];
    if (value === undefined) continue;
    if (type.kind === 'choice' && !type.choices.includes(value as string)) {
      throw new A2atError('config.invalid', `${key} must be one of ${type.choices.join(', ')}`);
    }
    if (type.kind !== 'integer' && type.kind !== 'number') continue;
    const inRange = typeof value === 'number' && value >= type.min && value <= type.max;
    if (!inRange || (type.kind === 'integer' && !Number.isInteger(value))) {
      const kind = type.kind === 'integer' ? 'whole number' : 'number';
      throw new A2atError('config.invalid', `${key} must be a ${kind} from ${type.min} to ${type.max}`);
    }
  }
}
