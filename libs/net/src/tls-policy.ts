import { A2atError } from '../../protocol/src/index.js';

/** The TLS settings of the agents that we call, for `TlsPolicy.of`. */
export interface TlsSettings {
  /** False skips the check of the certificate chain. The host name is still checked, and gRPC goes in plain text. */
  readonly sslVerify?: boolean;
  /** The CAs to trust, in place of Node's own: PEM with any number of them, or one in DER. */
  readonly caCertsPath?: string;
  /**
   * Servers' own certificates to trust beside the CAs. One without a name fits any host. Before Node 22.15, this
   * without `caCertsPath` leaves out the CAs of `NODE_EXTRA_CA_CERTS`.
   */
  readonly serverCertsPath?: string;
  /** The client certificate for mTLS, with its chain: PEM, or one certificate in DER. */
  readonly clientCertPath?: string;
  /** The client certificate's key: PEM or PKCS#8 DER, encrypted or not. It may be the certificate's own PEM file. */
  readonly clientKeyPath?: string;
  /** The password of an encrypted key. */
  readonly clientKeyPassword?: string;
  /** Revocation lists: PEM with any number of them, or one in DER. Every CA of a server's chain needs a current one. */
  readonly crlPath?: string;
}

/** What is checked of a server: its chain and host name, its host name alone, or nothing. */
export type TlsVerification = 'full' | 'host-name' | 'none';

type TlsFiles = Omit<TlsSettings, 'sslVerify'>;

/** Which servers one client trusts, and which certificate it shows. Files are read by the client that is given it. */
export class TlsPolicy {
  // The field is private at run time, so that printing a policy does not print its key's password.
  readonly #files: TlsFiles;

  private constructor(
    /** What is checked of a server: its chain and host name, its host name alone, or nothing. */
    readonly verification: TlsVerification,
    files: TlsFiles = {},
  ) {
    if (!files.clientCertPath !== !files.clientKeyPath) {
      throw new A2atError('tls.invalid', 'A client certificate and its key go together; give both paths or neither');
    }
    this.#files = files;
  }

  /** Checks the chain against Node's CAs, and the host name. This is the default. */
  static strict(): TlsPolicy {
    return new TlsPolicy('full');
  }

  /** Checks the chain against the CAs in this file alone, and the host name. */
  static trustedCa(caCertsPath: string): TlsPolicy {
    if (!caCertsPath) throw new A2atError('tls.invalid', 'TlsPolicy.trustedCa needs the path of a CA file');
    return new TlsPolicy('full', { caCertsPath });
  }

  /** Like `trustedCa` (or `strict`, without a CA file), and shows a client certificate. */
  static mutualTls(
    caCertsPath: string | undefined,
    clientCertPath: string,
    clientKeyPath: string,
    clientKeyPassword?: string,
  ): TlsPolicy {
    if (!clientCertPath) throw new A2atError('tls.invalid', 'TlsPolicy.mutualTls needs a client certificate');
    return new TlsPolicy('full', { caCertsPath, clientCertPath, clientKeyPath, clientKeyPassword });
  }

  /**
   * Checks neither the chain nor the host name, so anyone on the path can pose as the server. It still shows a client
   * certificate, and gRPC still uses TLS. Logs `INSECURE_TLS`.
   */
  static insecure(clientCertPath?: string, clientKeyPath?: string, clientKeyPassword?: string): TlsPolicy {
    return new TlsPolicy('none', { clientCertPath, clientKeyPath, clientKeyPassword });
  }

  /** The policy of the agents' settings. Unlike `insecure`, `sslVerify: false` still checks the host name. */
  static of(settings: TlsSettings): TlsPolicy {
    const { sslVerify = true, caCertsPath, serverCertsPath, crlPath } = settings;
    const { clientCertPath, clientKeyPath, clientKeyPassword } = settings;
    const files = { caCertsPath, serverCertsPath, clientCertPath, clientKeyPath, clientKeyPassword, crlPath };
    return new TlsPolicy(sslVerify ? 'full' : 'host-name', files);
  }

  /** @internal The policy of a center's settings, where `verifyServer: false` checks nothing. */
  static ofCenter(settings: TlsFiles & { readonly verifyServer?: boolean }): TlsPolicy {
    const files = TlsPolicy.of(settings).files();
    return new TlsPolicy(settings.verifyServer === false ? 'none' : 'full', files);
  }

  /** @internal */
  files(): TlsFiles {
    return this.#files;
  }
}
