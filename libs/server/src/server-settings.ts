import type { serverSection } from '../../config/src/sections/server.js';
import type { ValuesOf } from '../../config/src/setting.js';

export type ServerSettings = ValuesOf<typeof serverSection>;
