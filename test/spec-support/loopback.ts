import { once } from 'node:events';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { text } from 'node:stream/consumers';

/** A server that records each request before `respond(request, response)` answers it. */
export async function serve(respond = (_request, response) => response.end('ok'), tls = undefined) {
  const requests = [];
  const handle = async (request, response) => {
    const { method, url, headers, socket } = request;
    const record = { method, url, headers, socket, body: await text(request).catch(() => '') };
    requests.push(record);
    await respond(record, response);
  };
  const server = tls ? createTlsServer(tls, handle) : createServer(handle);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const close = () => new Promise((resolve) => server.close(resolve).closeAllConnections());
  return { server, requests, close, url: `${tls ? 'https' : 'http'}://127.0.0.1:${server.address().port}` };
}
