import type { IncomingMessage } from 'node:http';

const LOOPBACK_ADDRESS = /^(::1|(::ffff:)?127\.\d+\.\d+\.\d+)$/;
const LOOPBACK_HOST = /^(localhost|127\.\d+\.\d+\.\d+|\[::1\])(:\d+)?$/i;
const PROXY_HEADER = /^(forwarded|via|x-real-ip|x-forwarded-.*|x-envoy-.*)$/;

/**
 * True for a browser on this machine. A gateway or sidecar also connects from loopback, and a page from elsewhere can
 * point its own name there, so the request must name a loopback host and have no header of a proxy. HTTP/1.0 counts as
 * a proxy too, since nginx speaks it to its upstreams by default.
 */
export function isLocalRequest({ socket, headers, httpVersion }: IncomingMessage): boolean {
  return (
    LOOPBACK_ADDRESS.test(socket.remoteAddress ?? '') &&
    LOOPBACK_HOST.test(String(headers.host ?? headers[':authority'])) &&
    httpVersion !== '1.0' &&
    !Object.keys(headers).some((name) => PROXY_HEADER.test(name))
  );
}
