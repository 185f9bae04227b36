import { AgentCard, SecurityScheme } from '@a2a-js/sdk';
import { cameFrom, originOf } from './card-origin.js';
import { parseDocument, parseDocuments } from './document.js';
import { A2atError } from './errors.js';
import { isRecord, type JsonObject } from './json.js';
import { bareKey, listOf, respell, type Fields } from './loose-fields.js';
import { withCurrentFields } from './older-cards.js';
import { snapshot } from './snapshot.js';

/**
 * Reads one card from an object, or from JSON or YAML text. It needs a `name`, `capabilities`, and
 * `supportedInterfaces` or a `url`, and each security scheme needs a type that A2A knows; otherwise this throws
 * `card.invalid`. Unknown fields are passed over. The fields of A2A 0.3 and earlier are read as those of 1.0, and a
 * bare `url` means JSON-RPC in 0.3.
 */
export function parseAgentCard(input: string | object, source = 'The agent card'): AgentCard {
  const [card, ...others] = parseAgentCards(input, source);
  if (!card || others.length > 0) throw invalid(source, `holds ${card ? others.length + 1 : 0} cards, not one`);
  return card;
}

/** Reads one card, a list, or a list under `agentCards`, `agents` or `data`. */
export function parseAgentCards(input: string | object, source = 'The agent card'): AgentCard[] {
  return cardDocumentsOf(input, source).map((entry) => {
    const card = typeof entry === 'string' ? parseDocument(entry, source, { keepSpelling: true }) : entry;
    if (!isRecord(card)) throw invalid(source, 'is not an object');
    const parsed = checked(normaliseAgentCard(withCurrentFields(snapshot<JsonObject>(card, source)), source), source);
    cameFrom(originOf(entry), [parsed]);
    return parsed;
  });
}

/** The cards that `parseAgentCards` would read, in the same order, but unchanged from how they were written. */
export function cardDocumentsOf(input: string | object, source: string): unknown[] {
  const documents = typeof input === 'string' ? parseDocuments(input, source, { keepSpelling: true }) : [input];
  return documents.flatMap(entriesOf);
}

/** Converts a whole or partial card to the SDK's form, without requiring any field. */
export function normaliseAgentCard(input: unknown, source: string): AgentCard {
  try {
    return inSdkForm(input, source);
  } catch (error) {
    // The SDK's codec throws a TypeError for some wrong types: it calls `String` on any value, and reads fields of
    // null.
    throw error instanceof TypeError ? invalid(source, 'has a field of the wrong type') : error;
  }
}

function inSdkForm(input: unknown, source: string): AgentCard {
  const value = typeof input === 'string' ? parseDocument(input, source, { keepSpelling: true }) : input;
  if (!isRecord(value)) throw invalid(source, 'is not an object');
  const card = respell(snapshot(value, source), CARD_KEYS);
  const schemes = Object.entries(isRecord(card.securitySchemes) ? card.securitySchemes : {});
  return AgentCard.fromJSON({
    ...card,
    provider:
      card.provider == null ? undefined : respell(named(card.provider, 'organization'), ['organization', 'url']),
    capabilities: card.capabilities == null ? undefined : capabilitiesOf(card.capabilities, source),
    supportedInterfaces: listOf(card.supportedInterfaces).map(interfaceOf),
    defaultInputModes: listOf(card.defaultInputModes),
    defaultOutputModes: listOf(card.defaultOutputModes),
    skills: listOf(card.skills).map(skillOf),
    securitySchemes: Object.fromEntries(schemes.map(([name, scheme]) => [name, schemeOf(scheme, name, source)])),
    securityRequirements: listOf(card.securityRequirements ?? card.security).map(requirementOf),
  });
}

/** The card as A2A's protobuf JSON, which is all that strict peers accept. */
export function agentCardJson(card: AgentCard): Fields {
  return AgentCard.toJSON(card) as Fields;
}

const CARD_KEYS = [
  ...['name', 'description', 'version', 'provider', 'documentationUrl', 'iconUrl', 'capabilities', 'skills'],
  ...['supportedInterfaces', 'defaultInputModes', 'defaultOutputModes', 'securitySchemes', 'securityRequirements'],
];

const SCHEME_WRAPPERS: Record<string, string> = {
  http: 'httpAuthSecurityScheme',
  apikey: 'apiKeySecurityScheme',
  oauth2: 'oauth2SecurityScheme',
  openidconnect: 'openIdConnectSecurityScheme',
  mutualtls: 'mtlsSecurityScheme',
};

const BINDING_SPELLINGS = Object.entries({
  'HTTP+JSON': /^(HTTPS?JSON(REST)?|(HTTPS?)?REST(JSON)?)$/,
  JSONRPC: /^(HTTPS?)?JSONRPC(HTTPS?)?$/,
  GRPC: /^GRPC$/,
});

/** A binding's standard name from any letter case or punctuation; an unknown one stays as it is. */
function bindingName(name: string): string {
  const letters = name
    .normalize('NFKC')
    .toUpperCase()
    .replace(/[^A-Z]/g, '');
  return BINDING_SPELLINGS.find(([, spelling]) => spelling.test(letters))?.[0] ?? name;
}

/** A bare string stands for an object with that one field. */
const named = (value: unknown, key: string) => (typeof value === 'string' ? { [key]: value } : value);

function entriesOf(document: unknown): unknown[] {
  if (Array.isArray(document)) return listOf(document);
  const { name, agentCards, agents, data } = respell(document, ['name', 'agentCards', 'agents', 'data']);
  const list = agentCards ?? agents ?? data;
  return name === undefined && list !== undefined ? listOf(list) : [document];
}

// The SDK's codec reads the string "false" as true.
function flagOf(value: unknown, name: string, source: string): boolean | undefined {
  if (value == null || typeof value === 'boolean') return value ?? undefined;
  const word = typeof value === 'string' ? value.trim().toLowerCase() : value;
  if (word === 'true' || word === 'yes' || word === 'on' || word === 1) return true;
  if (word === 'false' || word === 'no' || word === 'off' || word === 0) return false;
  throw invalid(source, `must give ${name} as true or false`);
}

function capabilitiesOf(value: unknown, source: string): Fields {
  const flags = ['streaming', 'pushNotifications', 'extendedAgentCard'];
  const capabilities = respell(value, [...flags, 'extensions']);
  const extensions = listOf(capabilities.extensions).map((item) => {
    const extension = respell(named(item, 'uri'), ['uri', 'description', 'required', 'params']);
    return { ...extension, required: flagOf(extension.required, "an extension's required", source) };
  });
  return { ...Object.fromEntries(flags.map((name) => [name, flagOf(capabilities[name], name, source)])), extensions };
}

function interfaceOf(value: unknown): Fields {
  const entry = respell(value, ['url', 'protocolBinding', 'protocolVersion', 'tenant']);
  const { url, protocolBinding, protocolVersion } = entry;
  // An unquoted 1.0 arrives as the number 1; the patch level is no part of the protocol version.
  const version = typeof protocolVersion === 'number' ? protocolVersion.toFixed(1) : protocolVersion;
  return {
    ...entry,
    url: typeof url === 'string' ? url.trim() : url,
    protocolBinding: typeof protocolBinding === 'string' ? bindingName(protocolBinding) : protocolBinding,
    protocolVersion: typeof version === 'string' ? version.trim().replace(/^(\d+\.\d+)\.\d+$/, '$1') : version,
  };
}

function skillOf(value: unknown): Fields {
  const lists = ['tags', 'examples', 'inputModes', 'outputModes'];
  const skill = respell(named(value, 'name'), ['id', 'name', 'description', 'securityRequirements', ...lists]);
  return {
    ...skill,
    ...Object.fromEntries(lists.map((name) => [name, listOf(skill[name])])),
    securityRequirements: listOf(skill.securityRequirements ?? skill.security).map(requirementOf),
  };
}

function schemeOf(value: unknown, name: string, source: string): Fields {
  const wrappers = Object.values(SCHEME_WRAPPERS);
  const isSdkForm = isRecord(value) && isRecord(value.scheme) && '$case' in value.scheme;
  const scheme = respell(isSdkForm ? SecurityScheme.toJSON(value) : value, [...wrappers, 'type', 'scheme']);
  if (typeof scheme.type === 'string' && /^(bearer|basic)$/i.test(scheme.type)) {
    Object.assign(scheme, { type: 'http', scheme: scheme.type });
  }
  const wrapped = wrappers.find((wrapper) => isRecord(scheme[wrapper]));
  const type = typeof scheme.type === 'string' ? bareKey(scheme.type) : typeof scheme.scheme === 'string' ? 'http' : '';
  const wrapper = wrapped ?? (Object.hasOwn(SCHEME_WRAPPERS, type) ? SCHEME_WRAPPERS[type] : undefined);
  if (!wrapper) throw invalid(source, `has a security scheme ${JSON.stringify(name)} of no known type`);
  const body = respell(wrapped ? scheme[wrapped] : scheme, [
    'scheme',
    'description',
    'bearerFormat',
    'name',
    'in',
    'location',
  ]);
  return { [wrapper]: { ...body, location: body.location ?? body.in } };
}

function requirementOf(value: unknown): Fields {
  const schemes = respell(value, ['schemes']).schemes ?? value;
  const entries = isRecord(schemes) ? Object.entries(schemes) : listOf(schemes).map((name) => [name, []] as const);
  const scopesOf = (scopes: unknown) => ({ list: listOf(isRecord(scopes) ? scopes.list : scopes) });
  return { schemes: Object.fromEntries(entries.map(([name, scopes]) => [String(name), scopesOf(scopes)])) };
}

function checked(card: AgentCard, source: string): AgentCard {
  if (!card.name.trim()) throw invalid(source, 'has no name');
  const which = `${source} (${JSON.stringify(card.name)})`;
  if (!card.capabilities) throw invalid(which, 'has no capabilities; write "capabilities": {} for none');
  if (card.supportedInterfaces.length === 0) throw invalid(which, 'has no supportedInterfaces and no url');
  for (const { url, protocolBinding } of card.supportedInterfaces) {
    if (!url || !protocolBinding) throw invalid(which, 'has an interface without a url or a protocolBinding');
  }
  return card;
}

function invalid(source: string, problem: string): A2atError {
  return new A2atError('card.invalid', `${source} ${problem}`);
}
