import { needsListing } from '../../../../libs/net/src/index.js';
import type { A2atError } from '../../../../libs/protocol/src/index.js';

/** The section of the settings that a peer is configured in. */
export type PeerKind = 'agents' | 'orchestration' | 'registry';

export const showClientCertificate = (kind: PeerKind) =>
  `the server seems to want a client certificate. Set ${kind}.client-cert-path and client-key-path to one that it trusts.`;

/** What to do about an error, where its code tells. */
export function fixFor({ code, details, message }: A2atError, kind: PeerKind, isLogin: boolean): string | undefined {
  const reason = typeof details.reason === 'string' ? details.reason : '';
  const network = details.networkCode ?? code;
  const agentAddress = isLogin
    ? "the agent's login_url or token_url"
    : "the agent's URL in its card or in agents.cards";
  const address = kind === 'agents' ? agentAddress : `${kind}.url`;
  if (network === 'net.tls' && needsListing(message)) {
    return `the certificate is self-signed or has no subject alternative name, as OpenAN's generated ones. Set ${kind}.server-certs-path to a copy of it.`;
  }
  if (details.proxy) return `check proxy.url and ${address}, or list a host that needs no proxy in proxy.no-proxy.`;
  if (network === 'net.tls') return reason ? tlsFix(reason, kind, address) : grpcTlsFix(message, address);
  if (network === 'net.unreachable' || network === 'net.failed')
    return `check the scheme, host and port in ${address}, and that the service is running.`;
  if (network === 'net.timeout') return 'check the firewall and the load of the peer, or raise --timeout.';
  if (/^(tls|file|credentials|document)\./.test(code)) return 'correct that file, or the setting that names it.';
  if (code === 'auth.missing_credentials') return "add the agent's login to the file in agents.credentials-path.";
  if (code === 'auth.untrusted_token_url') return "if you trust that server, put its token_url in the agent's entry.";
  if (code === 'card.unavailable') return "give the agent's own URL in agents.cards, or a file with its card.";
  if (code === 'card.invalid' || code === 'agent.no_interface')
    return 'correct the card; `a2at validate` checks a file.';

  const status = typeof details.httpStatus === 'number' ? details.httpStatus : Number(/\d{3}$/.exec(code)?.[0]);
  if (status === 429) return 'the peer limits the rate of requests; try again later.';
  if (status >= 500) return 'the service behind this address is down or broken; look at its log.';
  if (status >= 300 && status < 400) return `redirects are not followed; put the final address in ${address}.`;
  if (code === 'auth.login_failed') return loginFix(details.httpStatus, kind);
  if (status === 401) {
    if (kind === 'registry') return 'set registry.api-token to a token that the center accepts.';
    if (kind === 'orchestration')
      return 'set orchestration.username and password, or api-token, as the center expects.';
    return "the card must declare its security requirements, and the credentials file must match the agent's: see token_field and auth_header.";
  }
  if (status === 403) return "ask the peer's operator to allow this account or certificate.";
  if (status === 404 || status === 405 || code.endsWith('.invalid_response')) {
    return `something else answers at this address; check the path in ${address}, and the gateway's routes.`;
  }
  return undefined;
}

function tlsFix(reason: string, kind: PeerKind, address: string): string {
  if (reason === 'ERR_TLS_CERT_ALTNAME_INVALID') {
    return `use a name from the certificate in ${address}, or have the certificate issued for this host.`;
  }
  if (reason === 'CERT_REVOKED') return "the server's certificate is revoked; it needs a new one.";
  if (reason.includes('CRL')) return `${kind}.crl-path needs a current list from every CA of the server's chain.`;
  if (/^CERT_(HAS_EXPIRED|NOT_YET_VALID)$/.test(reason))
    return "renew the server's certificate, or correct this machine's clock.";
  if (reason.includes('ALERT')) return showClientCertificate(kind);
  if (/^ERR_SSL_|^EPROTO$/.test(reason))
    return `this port does not speak TLS 1.2 or later; check the scheme and port in ${address}.`;
  return `set ${kind}.ca-certs-path to the CA that issued the server's certificate.`;
}

/** grpc-js gives the cause of a failed handshake only in words. */
const GRPC_TLS_REASONS: readonly (readonly [RegExp, string])[] = [
  [/altnames/i, 'ERR_TLS_CERT_ALTNAME_INVALID'],
  [/alert/i, 'ALERT'],
  [/CRL/, 'CRL'],
  [/revoked/i, 'CERT_REVOKED'],
  [/expired|not yet valid/i, 'CERT_HAS_EXPIRED'],
];

function grpcTlsFix(message: string, address: string): string {
  if (/speaks plain text|packet length too long/i.test(message)) {
    return 'this gRPC port is plain text. Begin its URL on the card with http://, or set agents.preferred-protocol to another binding.';
  }
  return tlsFix(GRPC_TLS_REASONS.find(([words]) => words.test(message))?.[1] ?? '', 'agents', address);
}

function loginFix(status: unknown, kind: PeerKind): string {
  const isRefusal = status === 400 || status === 401 || status === 403;
  if (kind !== 'agents') {
    if (status === 403) return "sign in to the center: change the password if it asks, and check the account's role.";
    return isRefusal
      ? 'check orchestration.username and password by signing in to the center.'
      : 'check the path in orchestration.url, and that the center has account login turned on.';
  }
  if (isRefusal)
    return "check the agent's user name and password, or client and scopes, in the credentials file, and then its URL.";
  return status === undefined
    ? "set token_field to where the login's answer has the token; for OAuth2, check token_url."
    : "check the agent's login_url and method in the credentials file.";
}
