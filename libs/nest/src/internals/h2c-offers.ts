import { createServer, type IncomingMessage, type Server } from 'node:http';
import type { Socket } from 'node:net';
import { PassThrough } from 'node:stream';
import { assume } from './assumptions.js';

interface Parser {
  onIncoming: (request: IncomingMessage & { upgrade: boolean }, keepAlive: boolean) => unknown;
}

/**
 * The JDK's client offers `Upgrade: h2c` with its requests, and goes on in HTTP/1.1 if the offer is ignored. Node
 * ignores it only while nobody listens for upgrades: a WebSocket gateway is handed the socket, and closes it. Node 20
 * has no hook to choose by request, so the offer is taken off an agent's request as it leaves the parser.
 */
export function ignoreH2cOffers(server: Server, isForAgent: (request: IncomingMessage) => boolean): void {
  server.on('connection', ({ parser }: Socket & { parser?: Parser }) => {
    if (!parser || server.listenerCount('upgrade') === 0) return;
    const { onIncoming } = parser;
    parser.onIncoming = (request, keepAlive) => {
      if (request.upgrade && request.headers.upgrade === 'h2c' && isForAgent(request)) request.upgrade = false;
      return onIncoming(request, keepAlive);
    };
  });
}

/** Call it once the app's gateways are bound. It looks at the parser of a connection in memory, on a spare server. */
export function checkHttpParser(server: Server): void {
  if (server.listenerCount('upgrade') === 0) return;
  const socket: PassThrough & { parser?: Parser } = new PassThrough();
  try {
    assume('http-parser', () => {
      createServer().emit('connection', socket);
      return typeof socket.parser?.onIncoming === 'function';
    });
  } finally {
    socket.destroy();
  }
}
