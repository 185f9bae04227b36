import { boolean } from '../setting.js';

export const inspectorSection = {
  enabled: boolean('Serve the read-only page of runs.').or(false),
};
