export { loadSettings, type SettingsSources } from './load-settings.js';
export type { Settings, SettingsOptions } from './tree.js';
