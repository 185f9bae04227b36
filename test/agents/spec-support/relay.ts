import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { closeAfterTest } from '../../spec-support/closing.js';

/** A TCP relay to a loopback port, whose open connections can be cut or can go silent while new ones work. */
export async function startRelay(port) {
  const pairs = [];
  const server = createServer((near) => {
    const far = connect(Number(port), '127.0.0.1');
    for (const socket of [near, far]) socket.on('error', () => undefined).setNoDelay();
    near.pipe(far).pipe(near);
    pairs.push([near, far]);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const cut = () => pairs.flat().forEach((socket) => socket.destroy());
  closeAfterTest(() => (cut(), server.close()));
  return {
    cut,
    silence: () => pairs.flat().forEach((socket) => socket.unpipe().resume()),
    connections: () => pairs.length,
    /** The URL with the relay's port. */
    before: (url) => url.replace(`:${port}`, `:${server.address().port}`),
  };
}
