import { REST_ROUTES } from '../../libs/server/src/bindings/http-routes.js';
import { code, table } from './table.js';

export default () =>
  table(
    ['HTTP+JSON', 'JSON-RPC and gRPC method'],
    REST_ROUTES.map(([method, path, operation]) => [code(`${method} ${path}`), code(operation)]),
  );
