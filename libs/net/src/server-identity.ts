import { checkServerIdentity, type DetailedPeerCertificate, type PeerCertificate } from 'node:tls';
import { NO_ALT_NAME } from './tls-causes.js';

/**
 * The reason why a certificate is not valid for `host`, or undefined if it is valid. `listed` holds the SHA-256
 * fingerprints of the certificates in `server-certs-path`. Such a certificate is valid for the hosts that it names, or
 * for any host if it names none. It does not count as the issuer of another.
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
  // A Set ends the loop at the root, which is its own issuer.
  const chain = new Set<Partial<DetailedPeerCertificate>>([leaf]);
  for (const { issuerCertificate } of chain) if (issuerCertificate) chain.add(issuerCertificate);
  return [...chain] as PeerCertificate[];
}
