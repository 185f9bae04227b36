import { createPrivateKey } from 'node:crypto';
import { resolve } from 'node:path';
import { createSecureContext, type SecureContextOptions } from 'node:tls';
import type { ServerCredentials } from '@grpc/grpc-js';
import type { grpcSection } from '../../../config/src/sections/http.js';
import type { ValuesOf } from '../../../config/src/setting.js';
import { RotatingFiles } from '../../../net/src/index.js';
import { loadTlsFiles } from '../../../net/src/tls-files.js';
import { readTextFile, type A2atLogger } from '../../../platform/src/index.js';
import { A2atError, messageOf } from '../../../protocol/src/index.js';

export type GrpcSettings = ValuesOf<typeof grpcSection>;

export interface GrpcCredentials {
  readonly credentials: ServerCredentials;
  /** Stops looking for changed files. */
  stop(): void;
}

// The files are polled, since grpc-js has no hook before a handshake at which they could be checked.
const POLL_MS = 250;

/**
 * Gives TLS with a certificate and a key, and plaintext with no TLS setting at all. Partial settings are an error, and
 * never mean plaintext.
 */
export function grpcCredentials(
  Credentials: typeof ServerCredentials,
  settings: GrpcSettings,
  logger: A2atLogger,
): GrpcCredentials {
  const given = [settings.certPath, settings.keyPath, settings.clientCaPath].map((path) => path && resolve(path));
  const [certPath, keyPath, caPath] = given;
  if (!given.some(Boolean)) return { credentials: Credentials.createInsecure(), stop: () => undefined };
  // The settings' rules keep the certificate and its key together, so only the CA can be here alone.
  if (!certPath || !keyPath) {
    throw new A2atError('server.grpc_tls', 'server.grpc.client-ca-path needs TLS; also set cert-path and key-path');
  }
  const load = () => ({ ...readIdentity(certPath, keyPath, settings.keyPassword), ca: caPath && readCas(caPath) });
  const files = new RotatingFiles<SecureContextOptions>(
    caPath ? [certPath, keyPath, caPath] : [certPath, keyPath],
    load,
    logger,
  );

  class RotatingCredentials extends Credentials {
    private loaded = files.current();

    constructor() {
      super({ requestCert: !!caPath, rejectUnauthorized: !!caPath }, files.current());
    }

    refresh(): void {
      const current = files.current();
      if (current !== this.loaded) this.updateSecureContextOptions((this.loaded = current));
    }

    _equals(other: ServerCredentials): boolean {
      return other === this;
    }
  }
  const credentials = new RotatingCredentials();
  const timer = setInterval(() => credentials.refresh(), POLL_MS).unref();
  return { credentials, stop: () => clearInterval(timer) };
}

function readIdentity(certPath: string, keyPath: string, passphrase = ''): SecureContextOptions {
  const [cert, encodedKey] = [readTextFile(certPath), readTextFile(keyPath)];
  try {
    const key = createPrivateKey({ key: encodedKey, passphrase }).export({ type: 'pkcs8', format: 'pem' });
    createSecureContext({ cert, key });
    return { cert, key };
  } catch (cause) {
    const message = `${certPath} and ${keyPath} are not a PEM certificate and its key, or the key's password is wrong`;
    throw new A2atError('server.grpc_tls', message, { cause });
  }
}

// The file is checked first, since Node accepts a CA file of any content and would then turn every caller away.
function readCas(caCertsPath: string): string {
  try {
    loadTlsFiles({ caCertsPath });
    return readTextFile(caCertsPath);
  } catch (cause) {
    throw new A2atError('server.grpc_tls', messageOf(cause), { cause });
  }
}
