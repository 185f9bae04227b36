import { once } from 'node:events';
import { MessageChannel, Worker } from 'node:worker_threads';

/** A real OAuth2 server, oidc-provider, with one client: `app`, which may have the scopes `read` and `write`. */
export async function startOAuthServer({ secret, method = 'client_secret_basic', tls = undefined }) {
  const workerData = { secret, method, tls };
  const thread = new Worker(new URL('oauth-server-thread.js', import.meta.url), { workerData, stderr: true });
  async function ask(name, argument?) {
    const { port1, port2: port } = new MessageChannel();
    thread.postMessage({ name, argument, port }, [port]);
    const [answer] = await once(port1, 'message');
    port1.close();
    return answer;
  }
  const url = await ask('url');
  return {
    tokenUrl: `${url}/token`,
    discoveryUrl: `${url}/.well-known/openid-configuration`,
    issued: () => ask('issued'),
    /** What a live token was granted for. */
    grantOf: (authorization = '') => ask('grantOf', authorization.replace(/^Bearer /, '')),
    revokeAll: () => ask('revokeAll'),
    close: () => thread.terminate(),
  };
}
