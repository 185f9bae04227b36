import { TLSSocket } from 'node:tls';

export const NO_ALT_NAME = 'the certificate has no subject alternative name';

const TRUST_IT = "To trust that one certificate, put it in this client's server-certs-path";
const SHOW_ONE =
  'The server likely wants a client certificate: set client-cert-path and client-key-path to one that it trusts';

const errorsBeforeFirstByte = new WeakSet<object>();

/** Remembers each error that a TLS connection has before the server has sent any data, for `tlsAdviceOn`. */
export function watchForRefusal(socket: unknown): void {
  if (!(socket instanceof TLSSocket)) return;
  socket.prependListener('error', (error: Error) => socket.bytesRead === 0 && errorsBeforeFirstByte.add(error));
}

/** True for a failure that a copy of the certificate in `server-certs-path` would mend. */
export const needsListing = (words: string) =>
  words.includes(NO_ALT_NAME) || /self.signed certificate(?! in)/i.test(words);

/**
 * A sentence of advice to add to the message of a TLS failure, or an empty string. It goes by the message, since
 * grpc-js gives nothing else. Python's servers refuse a client's certificate by hanging up without an alert, so a
 * hang-up gets that advice too.
 */
export function tlsAdviceOn(words: string, error?: unknown): string {
  if (needsListing(words)) return `. ${TRUST_IT}`;
  const hungUp =
    /before secure TLS connection/.test(words) ||
    (errorsBeforeFirstByte.has(error as object) && /other side closed|ECONNRESET|EPIPE/.test(words));
  return hungUp || /alert (certificate|bad cert|unknown ca|handshake failure)/i.test(words) ? `. ${SHOW_ONE}` : '';
}
