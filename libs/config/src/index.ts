// Loads class-validator. A room that only needs its defaults imports `setting.js` and its section instead.
export { loadSettings, type SettingsSources } from './load-settings.js';
export type { Settings, SettingsOptions } from './tree.js';
