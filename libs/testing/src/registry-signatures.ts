import { createPublicKey, verify, type JsonWebKey } from 'node:crypto';
import { AgentCard } from '@a2a-js/sdk';
import { decodeProtectedHeader } from 'jose';
import { pythonPayload } from '../../protocol/src/card-payloads.js';

/**
 * Why OpenAN's registry center would refuse a card's signatures, if it would. It knows only Python's payload, gives up
 * at the first key id that it lacks, and cannot read a key without `x`, be it RSA.
 */
export function signatureRefusalOf(
  document: Record<string, unknown>,
  installed: Readonly<Record<string, { readonly keys: readonly object[] }>>,
): string | undefined {
  const { name, provider, signatures } = AgentCard.fromJSON(document);
  if (signatures.length === 0) return 'The card has no signatures';
  const keys = (installed[`${provider?.organization}/${name}`]?.keys ?? []) as JsonWebKey[];
  const payload = Buffer.from(pythonPayload(document)).toString('base64url');
  for (const { protected: header, signature } of signatures) {
    const { kid } = decodeProtectedHeader({ protected: header });
    const jwk = keys.find((key) => key.kid === kid && key.x);
    if (!jwk) break;
    const key = { key: createPublicKey({ key: jwk, format: 'jwk' }), dsaEncoding: 'ieee-p1363' } as const;
    if (verify('sha256', Buffer.from(`${header}.${payload}`), key, Buffer.from(signature, 'base64url')))
      return undefined;
  }
  return 'No installed key verifies a signature of the card';
}
