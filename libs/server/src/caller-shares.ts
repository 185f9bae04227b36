import { serverSection } from '../../config/src/sections/server.js';
import { Shares } from '../../platform/src/index.js';
import type { ServerSettings } from './server-settings.js';

/** Only a default is shared out. A limit that the user chose is any one caller's to fill. */
export function sharesOf(settings: ServerSettings, limit: 'maxLiveTasks' | 'maxLiveBytes' | 'maxStreams'): Shares {
  return new Shares(settings[limit] === serverSection[limit].defaultValue);
}
