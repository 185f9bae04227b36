export { consoleRoutes } from './console-files.js';
export { isLocalRequest } from './local-request.js';
export { RunsApi } from './runs-api.js';
