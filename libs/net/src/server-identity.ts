import { checkServerIdentity, type DetailedPeerCertificate, type PeerCertificate } from 'node:tls';
import { NO_ALT_NAME } from './tls-causes.js';

/**
 * Why a certificate does not stand for `host`, if it does not. `listed` has the SHA-256 fingerprints of those that are
 * trusted one by one: each stands for the hosts that it names, or for any if it names none, and vouches for no other.
 */
export function identityFault(host: string, leaf: PeerCertificate, listed: ReadonlySet<string>): Error | undefined {
  if (listed.has(leaf.fingerprint256)) return leaf.subjectaltname ? checkServerIdentity(host, leaf) : undefined;
  if (chainOf(leaf).some(({ fingerprint256 }) => listed.has(fingerprint256))) {
    const message = "the certificate's issuer is in server-certs-path, where a CA does not count; use ca-certs-path";
    return Object.assign(new Error(message), { code: 'CERT_UNTRUSTED' });
  }
  const fault = checkServerIdentity(host, leaf);
  if (!fault || leaf.subjectaltname) return fault;
  return Object.assign(new Error(`${NO_ALT_NAME}, so it does not fit ${host}`), {
    code: 'ERR_TLS_CERT_ALTNAME_INVALID',
  });
}

function chainOf(leaf: PeerCertificate): PeerCertificate[] {
  // A root is its own issuer.
  const chain = new Set<Partial<DetailedPeerCertificate>>([leaf]);
  for (const { issuerCertificate } of chain) if (issuerCertificate) chain.add(issuerCertificate);
  return [...chain] as PeerCertificate[];
}
