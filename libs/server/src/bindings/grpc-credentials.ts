import { createPrivateKey } from 'node:crypto';
import { createSecureContext } from 'node:tls';
import type { ServerCredentials } from '@grpc/grpc-js';
import type { grpcSection } from '../../../config/src/sections/http.js';
import type { ValuesOf } from '../../../config/src/setting.js';
import { readTextFile } from '../../../platform/src/index.js';
import { A2atError } from '../../../protocol/src/index.js';

export type GrpcSettings = ValuesOf<typeof grpcSection>;

/** TLS with a certificate and a key, plaintext with neither. Anything between is a mistake, and never plaintext. */
export function grpcCredentials(
  credentials: typeof ServerCredentials,
  { certPath, keyPath, keyPassword, clientCaPath }: GrpcSettings,
): ServerCredentials {
  if (!certPath && !keyPath && !clientCaPath) return credentials.createInsecure();
  if (!certPath || !keyPath) {
    throw new A2atError('server.grpc_tls', 'TLS on the gRPC port needs both server.grpc.cert-path and key-path');
  }
  const [cert, encodedKey] = [readTextFile(certPath), readTextFile(keyPath)];
  const ca = clientCaPath ? Buffer.from(readTextFile(clientCaPath)) : null;
  try {
    const key = createPrivateKey({ key: encodedKey, passphrase: keyPassword ?? '' });
    const pair = {
      cert_chain: Buffer.from(cert),
      private_key: Buffer.from(key.export({ type: 'pkcs8', format: 'pem' })),
    };
    createSecureContext({ cert, key: pair.private_key });
    return credentials.createSsl(ca, [pair], ca !== null);
  } catch (cause) {
    const message = `${certPath} and ${keyPath} are not a PEM certificate and its key, or the key's password is wrong`;
    throw new A2atError('server.grpc_tls', message, { cause });
  }
}
