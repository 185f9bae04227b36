import { A2atError, causesOf, messageOf } from '../../protocol/src/index.js';
import { tlsAdviceOn } from './tls-causes.js';

const TLS_CODE = /^ERR_(TLS|SSL)_|CERT|CRL|^UNABLE_TO_|^INVALID_(CA|PURPOSE)$|^PATH_LENGTH_EXCEEDED$|^EPROTO$/;
const UNREACHABLE_CODE =
  /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|E(HOST|NET)UNREACH|EADDRNOTAVAIL|UND_ERR_CONNECT_TIMEOUT)$/;
const CLOSED_CODE = /^UND_ERR_(DESTROYED|CLOSED)$/;

/**
 * Turns a failure of undici or of a socket into `net.tls`, `net.unreachable`, `net.closed` or `net.failed`, with Node's
 * own code in `details.reason`. An A2atError among the causes, such as the reason of an abort, is returned as it is.
 */
export function networkErrorOf(error: unknown, peer: string): A2atError {
  const chain = causesOf(error);
  const own = chain.find((link) => A2atError.is(link));
  if (own) return own;
  const root = chain.findLast((link) => typeof (link as NodeJS.ErrnoException).code === 'string') ?? error;
  const { code: reason = 'UNKNOWN', reason: opensslReason } = (root ?? {}) as { code?: string; reason?: string };
  // The HTTP parser's error holds the bytes that it read, which may be a token.
  const holdsAnswer = chain.some((link) => (link as Error).name === 'HTTPParserError');
  const options = { cause: holdsAnswer ? undefined : error, details: { reason } };
  const words = `${opensslReason ?? messageOf(root)} (${reason})`.trim();
  const why = words + tlsAdviceOn(words, root);
  if (TLS_CODE.test(reason)) return new A2atError('net.tls', `TLS with ${peer} failed: ${why}`, options);
  if (UNREACHABLE_CODE.test(reason)) return new A2atError('net.unreachable', `Cannot reach ${peer}: ${why}`, options);
  if (CLOSED_CODE.test(reason)) return new A2atError('net.closed', `The client of ${peer} is closed`, options);
  return new A2atError('net.failed', `The connection to ${peer} failed: ${why}`, options);
}
