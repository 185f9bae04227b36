import { once } from 'node:events';
import { connect } from 'node:net';
import {
  isLoopback,
  networkErrorOf,
  requestText,
  TlsDispatcher,
  type ClientTls,
} from '../../../../libs/net/src/index.js';
import { abortable } from '../../../../libs/platform/src/index.js';
import { A2atError } from '../../../../libs/protocol/src/index.js';
import { showClientCertificate } from './fixes.js';
import { ok, skip, type Examination, type Outcome } from './report.js';

export function checkReach(examination: Examination, url: URL, { proxy }: ClientTls): Promise<boolean> {
  return examination.check('reach', async (signal) => {
    const port = Number(url.port || (url.protocol === 'http:' ? 80 : 443));
    if (proxy?.carries(url.hostname, port)) {
      (await proxy.tunnel(url.hostname, port, signal)).destroy();
      return ok(`${url.hostname}:${port} takes connections through the proxy at ${proxy.address}`);
    }
    const socket = connect(port, url.hostname.replace(/^\[|\]$/g, ''));
    try {
      await abortable(once(socket, 'connect'), signal);
      return ok(`${url.hostname}:${port} takes connections`);
    } catch (error) {
      throw networkErrorOf(error, url.host);
    } finally {
      socket.destroy();
    }
  });
}

/** Reach, then TLS. */
export async function checkConnection(examination: Examination, url: URL, tls: ClientTls): Promise<boolean> {
  const { kind, report } = examination;
  const handshake = async (signal: AbortSignal): Promise<Outcome> => {
    const dispatcher = new TlsDispatcher(tls);
    try {
      // A request, since under TLS 1.3 a server refuses a client's certificate only after the handshake.
      await requestText(dispatcher, {
        peer: 'the server',
        url,
        method: 'HEAD',
        signal,
        timeoutMs: report.timeoutMs,
        maxBytes: 0,
      });
    } catch (error) {
      if (!A2atError.is(error) || error.code !== 'net.failed') throw error;
      return { status: 'fail', code: 'net.tls', message: error.message, fix: showClientCertificate(kind) };
    } finally {
      await dispatcher.destroy();
    }
    if (tls.verification === 'full') return ok('the certificate is trusted for this host');
    const fix = `set ${kind}.ca-certs-path, and turn ${kind === 'agents' ? 'ssl-verify' : 'verify-server'} on.`;
    return { status: 'warn', code: 'doctor.unverified_tls', message: "the server's certificate is not verified", fix };
  };
  return (
    (await checkReach(examination, url, tls)) &&
    examination.check('tls', url.protocol === 'https:' ? handshake : () => plainHttp(url))
  );
}

function plainHttp(url: URL): Outcome {
  if (isLoopback(url)) return skip('plain HTTP, on loopback');
  const fix = 'use https, or credentials and tasks can be read on the way.';
  return { status: 'warn', code: 'doctor.plain_http', message: 'plain HTTP', fix };
}
