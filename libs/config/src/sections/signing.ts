import { path, secret, text, type Conflict, type ValuesOf } from '../setting.js';

/** The `server.signing` keys. */
export const signingSection = {
  keyPath: path(
    'The private key that signs the cards: P-256, or RSA of 2,048 bits or more. `a2at keygen --signing` makes one.',
  ),
  keyId: text("The key's `kid` in the JWKS that verifiers hold. By default its thumbprint."),
  keyPassword: secret('The password of an encrypted key.'),
};

export function signingConflicts({
  keyPath,
  keyId,
  keyPassword,
}: ValuesOf<typeof signingSection>): (Conflict | false)[] {
  return [!keyPath && !!(keyId ?? keyPassword) && { key: 'signing.keyPath', fix: 'set this, or remove signing' }];
}
