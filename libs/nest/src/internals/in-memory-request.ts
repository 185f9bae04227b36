import { IncomingMessage, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import { Duplex } from 'node:stream';
import type { GrpcRequest } from '../../../server/src/bindings/index.js';
import { assume } from './assumptions.js';

type RequestParts = Pick<GrpcRequest, 'headers' | 'peer' | 'isEncrypted' | 'certificate'> & {
  readonly method: string;
  readonly url: string;
};

export const checkInMemoryRequests = (): void =>
  assume('response-socket', () => typeof ServerResponse.prototype.assignSocket === 'function');

/** A request without a body and its response, as Node's server would make them, on a socket that leads nowhere. */
export function inMemoryRequest({ method, url, headers, peer, isEncrypted, certificate }: RequestParts) {
  const portAt = peer.lastIndexOf(':');
  const socket = Object.assign(new Duplex({ read: () => undefined, write: (_chunk, _encoding, done) => done() }), {
    remoteAddress: peer.slice(0, portAt).replace(/^\[|]$/g, ''),
    remotePort: Number(peer.slice(portAt + 1)),
    encrypted: isEncrypted,
    authorized: certificate !== undefined,
    getPeerCertificate: () => certificate ?? {},
    setTimeout: () => socket,
    setKeepAlive: () => socket,
    setNoDelay: () => socket,
  }) as unknown as Socket;
  const request = Object.assign(new IncomingMessage(socket), {
    method,
    url,
    httpVersion: '1.1',
    httpVersionMajor: 1,
    httpVersionMinor: 1,
    complete: true,
  });
  request.headers = headers;
  request.push(null);
  const response = new ServerResponse(request);
  response.assignSocket(socket);
  return { request, response, socket };
}
