import { loadSettings, type Settings } from '../../../libs/config/src/index.js';
import type { Session } from './session.js';

/** The settings that the app would boot with in this folder and environment, but for those that its code gives. */
export function settingsOf(session: Session): Settings {
  const { terminal, logger } = session;
  return loadSettings({ configFile: session.options.config, env: terminal.env, logger });
}
