// In a thread, outside Jest's module map, which would give Koa's router the wrong path-to-regexp.
import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { parentPort, workerData } from 'node:worker_threads';
import Provider from 'oidc-provider';

const { secret, method, tls } = workerData;
const server = tls ? createTlsServer(tls) : createServer();
await once(server.listen(0, '127.0.0.1'), 'listening');
const url = `${tls ? 'https' : 'http'}://127.0.0.1:${server.address().port}`;
const client = { client_id: 'app', client_secret: secret, token_endpoint_auth_method: method, scope: 'read write' };
const stored = new Map();
const issued = [];
const provider = new Provider(url, {
  clients: [{ ...client, grant_types: ['client_credentials'], response_types: [], redirect_uris: [] }],
  clientAuthMethods: [method],
  scopes: ['read', 'write', 'admin'],
  features: { clientCredentials: { enabled: true }, devInteractions: { enabled: false } },
  ttl: { ClientCredentials: 600 },
  cookies: { keys: ['unused'] },
  jwks: { keys: [generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({ format: 'jwk' })] },
  adapter: class {
    upsert = (id, payload) => void stored.set(id, payload);
  },
});
provider.on('grant.success', ({ body }) => issued.push(body.access_token));
server.on('request', provider.callback());

const questions = {
  url: () => url,
  issued: () => issued,
  grantOf: (token) => stored.get(token),
  revokeAll: () => stored.clear(),
};
parentPort.on('message', ({ name, argument, port }) => port.postMessage(questions[name](argument)));
