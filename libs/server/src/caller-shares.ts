import { serverSection } from '../../config/src/sections/server.js';
import { Shares } from '../../platform/src/index.js';
import type { ServerSettings } from './server-settings.js';

/**
 * A limit is shared out between callers only while it has its default value. One caller may fill a limit that the user
 * chose.
 */
export function sharesOf(settings: ServerSettings, limit: 'maxLiveTasks' | 'maxLiveBytes' | 'maxStreams'): Shares {
  return new Shares(settings[limit] === serverSection[limit].defaultValue);
}
