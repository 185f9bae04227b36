import { once } from 'node:events';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { text } from 'node:stream/consumers';
import { setTimeout as delay } from 'node:timers/promises';

/** Returns `closing(thing)`, which closes the thing after the test. */
export function closer() {
  const open = [];
  afterEach(() => Promise.all(open.splice(0).map((thing) => thing.close())));
  return (thing) => (open.push(thing), thing);
}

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

export function recordingLogger() {
  const lines = [];
  const write = (line) => void lines.push(line);
  const tagged = (tag) => lines.filter((line) => line.startsWith(tag));
  return { lines, tagged, debug: write, info: write, warn: write, error: write };
}

export async function eventually(check) {
  for (const deadline = performance.now() + 30_000; ; await delay(25)) {
    try {
      return await check();
    } catch (error) {
      if (performance.now() > deadline) throw error;
    }
  }
}

export const rejectionOf = (promise) =>
  promise.then(
    () => Promise.reject(new Error('Nothing was rejected')),
    (error) => error,
  );

export function gate() {
  let open;
  const opened = new Promise((resolve) => (open = resolve));
  return { open, opened };
}
