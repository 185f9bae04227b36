import { isRecord } from './json.js';
import { listOf, respell, type Fields } from './loose-fields.js';

const OLDER_KEYS = [
  ...['url', 'preferredTransport', 'additionalInterfaces', 'protocolVersion', 'authentication'],
  ...['supportsAuthenticatedExtendedCard', 'supportsExtendedAgentCard'],
];
const CURRENT_KEYS = ['supportedInterfaces', 'capabilities', 'securitySchemes', 'securityRequirements', 'security'];

/**
 * Moves the fields of a card of A2A 0.3 or earlier to where 1.0 has them. The SDK's own conversion refuses a card that
 * lacks any of its lists, as many published cards do.
 */
export function withCurrentFields(document: Fields): Fields {
  const card = respell(document, [...OLDER_KEYS, ...CURRENT_KEYS]);
  const extendedAgentCard = card.supportsAuthenticatedExtendedCard ?? card.supportsExtendedAgentCard;
  return {
    ...card,
    ...securityOf(card),
    supportedInterfaces: interfacesOf(card),
    capabilities: isRecord(card.capabilities) ? { extendedAgentCard, ...card.capabilities } : card.capabilities,
  };
}

function interfacesOf(card: Fields): unknown[] {
  const current = listOf(card.supportedInterfaces);
  const main = card.url ? [{ url: card.url, transport: card.preferredTransport || 'JSONRPC' }] : [];
  const offered = current.length > 0 ? current : [...main, ...listOf(card.additionalInterfaces)];
  return offered.map((value) => {
    const entry = respell(value, ['transport', 'protocolBinding']);
    if (offered === current && (entry.protocolBinding || !entry.transport)) return entry;
    return { protocolBinding: entry.transport, protocolVersion: card.protocolVersion || '0.3', ...entry };
  });
}

function securityOf({ securitySchemes, securityRequirements, security, authentication }: Fields): Fields {
  if (isRecord(securitySchemes)) {
    const schemes = Object.entries(securitySchemes).map(([name, scheme]) => [name, withOneFlow(scheme)] as const);
    const required = listOf(securityRequirements).length > 0 ? securityRequirements : security;
    return { securitySchemes: Object.fromEntries(schemes), securityRequirements: required };
  }
  // Before 0.2, a card only named the kinds of credential that its agent takes.
  const names = listOf(isRecord(authentication) ? authentication.schemes : []).filter(
    (name): name is string => typeof name === 'string' && !/^(none|public|)$/i.test(name),
  );
  if (names.length === 0) return {};
  return {
    securitySchemes: Object.fromEntries(names.map((name) => [name, schemeNamed(name)])),
    securityRequirements: names.map((name) => ({ schemes: [name] })),
  };
}

function schemeNamed(name: string): Fields {
  if (/^oauth/i.test(name)) return { type: 'oauth2' };
  return /^api.?key$/i.test(name) ? { type: 'apiKey', in: 'header', name: 'X-API-Key' } : { scheme: name };
}

/**
 * A scheme of A2A 1.0 holds only one OAuth2 flow. Of several, this keeps client credentials, which a program can use.
 */
function withOneFlow(scheme: unknown): unknown {
  if (!isRecord(scheme)) return scheme;
  const { clientCredentials } = respell(scheme.flows, ['clientCredentials']);
  return clientCredentials ? { ...scheme, flows: { clientCredentials } } : scheme;
}
