import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import Provider from 'oidc-provider';

/** A real OAuth2 server with one client, `app`. `issued` has each token that it gave, and `grantOf` checks one. */
export async function startOAuthServer({ secret, ttl = 600, method = 'client_secret_basic', tls = undefined }) {
  const server = tls ? createTlsServer(tls) : createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `${tls ? 'https' : 'http'}://127.0.0.1:${server.address().port}`;
  const client = { client_id: 'app', client_secret: secret, token_endpoint_auth_method: method, scope: 'read write' };
  const stored = new Map();
  const provider = new Provider(url, {
    clients: [{ ...client, grant_types: ['client_credentials'], response_types: [], redirect_uris: [] }],
    clientAuthMethods: [method],
    scopes: ['read', 'write', 'admin'],
    features: { clientCredentials: { enabled: true }, devInteractions: { enabled: false } },
    ttl: { ClientCredentials: ttl },
    cookies: { keys: ['unused'] },
    jwks: { keys: [generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({ format: 'jwk' })] },
    adapter: class {
      upsert = async (id, payload) => void stored.set(id, payload);
      find = async (id) => stored.get(id);
    },
  });
  const issued = [];
  provider.on('grant.success', ({ body }) => issued.push(body.access_token));
  server.on('request', provider.callback());
  return {
    url,
    issued,
    tokenUrl: `${url}/token`,
    discoveryUrl: `${url}/.well-known/openid-configuration`,
    grantOf: (authorization = '') => provider.ClientCredentials.find(authorization.replace(/^Bearer /, '') || 'none'),
    revokeAll: () => stored.clear(),
    close: () => new Promise((resolve) => server.close(resolve).closeAllConnections()),
  };
}
