import { TLSSocket } from 'node:tls';

export const NO_ALT_NAME = 'the certificate has no subject alternative name';

const TRUST_IT = "To trust that one certificate, put it in this client's server-certs-path";
const SHOW_ONE =
  'The server likely wants a client certificate: set client-cert-path and client-key-path to one that it trusts';

const unanswered = new WeakSet<object>();

/** Notes the errors of a TLS connection over which nothing has come yet. */
export function watchForRefusal(socket: unknown): void {
  if (!(socket instanceof TLSSocket)) return;
  socket.prependListener('error', (error: Error) => socket.bytesRead === 0 && unanswered.add(error));
}

/** True for a failure that a copy of the certificate in `server-certs-path` would mend. */
export const needsListing = (words: string) =>
  words.includes(NO_ALT_NAME) || /self.signed certificate(?! in)/i.test(words);

/**
 * A sentence to add to a failure's words, or nothing. It goes by words, since grpc-js gives no more.
 * Python's servers refuse a client's certificate by hanging up, with no alert.
 */
export function tlsAdviceOn(words: string, error?: unknown): string {
  if (needsListing(words)) return `. ${TRUST_IT}`;
  const hungUp =
    /before secure TLS connection/.test(words) ||
    (unanswered.has(error as object) && /other side closed|ECONNRESET|EPIPE/.test(words));
  return hungUp || /alert (certificate|bad cert|unknown ca|handshake failure)/i.test(words) ? `. ${SHOW_ONE}` : '';
}
