import { boolean, path } from '../setting.js';

export const workflowSection = {
  localEnabled: boolean('Take workflows from `local-path`, and never from the center.').or(false),
  localPath: path('A PSOP file, or a folder of them.', { mustExist: false }).or('config/workflows/'),
};
