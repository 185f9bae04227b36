export { isLocalRequest } from './local-request.js';
export { InspectorPage } from './page.js';
export { RunLog } from './run-log.js';
