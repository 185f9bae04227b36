import { loadSettings, type Settings } from '../../../libs/config/src/index.js';
import { envNames } from '../../../libs/config/src/names.js';
import type { Session } from './session.js';

/** The settings that the app would boot with in this folder and environment, but for those that its code gives. */
export function settingsOf(session: Session): Settings {
  const { terminal, logger } = session;
  return loadSettings({ configFile: session.options.config, env: terminal.env, logger });
}

/** The key that the app would use. The settings are read only if need be, as a file that they name may not exist yet. */
export function encryptionKeyOf(session: Session): string | undefined {
  const variables = envNames('agents.credentialEncryptionKey').map((name) => session.terminal.env[name]?.trim());
  return variables.find(Boolean) ?? settingsOf(session).agents.credentialEncryptionKey;
}
