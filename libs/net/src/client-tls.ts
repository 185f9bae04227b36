import { resolve } from 'node:path';
import type { PeerCertificate, SecureContext } from 'node:tls';
import { ForwardProxy, log, type A2atLogger, type ProxyOptions } from '../../platform/src/index.js';
import { A2atError } from '../../protocol/src/index.js';
import { RotatingFiles } from './rotating-files.js';
import { identityFault } from './server-identity.js';
import { loadTlsFiles, type LoadedTls } from './tls-files.js';
import type { TlsPolicy, TlsVerification } from './tls-policy.js';

/** The arguments of grpc-js's `credentials.createFromSecureContext`. */
interface GrpcTls {
  readonly secureContext: SecureContext;
  readonly verifyOptions: { readonly rejectUnauthorized?: boolean; readonly checkServerIdentity?: () => undefined };
}

/**
 * One client's TLS policy, with its files loaded and kept current, and the proxy that its connections go through. It
 * holds no socket or timer, so several transports may share it.
 */
export class ClientTls {
  readonly proxy: ForwardProxy | undefined;
  private readonly loaded: RotatingFiles<LoadedTls>;

  /** `client` names the client in the log. Throws `tls.invalid` or `file.*` for a file that cannot be used. */
  constructor(
    private readonly policy: TlsPolicy,
    logger: A2atLogger,
    client: string,
    proxy?: ProxyOptions,
  ) {
    this.proxy = ForwardProxy.of(proxy);
    const given = policy.files();
    const absolute = (path: string | undefined) => (path ? resolve(path) : undefined);
    const paths = {
      caCertsPath: absolute(given.caCertsPath),
      serverCertsPath: absolute(given.serverCertsPath),
      clientCertPath: absolute(given.clientCertPath),
      clientKeyPath: absolute(given.clientKeyPath),
      crlPath: absolute(given.crlPath),
    };
    const watched = Object.values(paths).filter((path) => path !== undefined);
    this.loaded = new RotatingFiles(watched, () => loadTlsFiles({ ...given, ...paths }), logger);
    if (policy.verification !== 'full') {
      log(logger, 'warn', 'INSECURE_TLS', {
        client,
        unchecked: policy.verification === 'none' ? 'certificate chain and host name' : 'certificate chain',
        unused: [paths.caCertsPath, paths.crlPath].filter(Boolean).join() || undefined,
      });
    }
  }

  get verification(): TlsVerification {
    return this.policy.verification;
  }

  /**
   * Returns the same context until a file changes. A connection made with an earlier context should take no new
   * request.
   */
  secureContext(): SecureContext {
    return this.loaded.current().context;
  }

  /** Replaces Node's `checkServerIdentity`, and also knows the certificates in `serverCertsPath`. */
  checkIdentity(host: string, certificate: PeerCertificate): Error | undefined {
    return identityFault(host, certificate, this.loaded.current().listed);
  }

  /** Undefined means plain text, which is what `sslVerify: false` asks of gRPC. */
  forGrpc(): GrpcTls | undefined {
    if (this.verification === 'host-name') {
      const { clientCertPath, crlPath } = this.policy.files();
      if (!clientCertPath && !crlPath) return undefined;
      throw new A2atError(
        'tls.invalid',
        'With ssl-verify off gRPC goes in plain text, so it can use neither a client certificate nor a CRL',
      );
    }
    const unchecked = { rejectUnauthorized: false, checkServerIdentity: () => undefined };
    return { secureContext: this.secureContext(), verifyOptions: this.verification === 'none' ? unchecked : {} };
  }
}
