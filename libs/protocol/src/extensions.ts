export const EXTENSION_BASE = 'https://projects.tmforum.org/a2aproject/telecommunication/extensions/';

/**
 * The URIs of the A2A-T extensions. Each but Negotiation-T also has a name that ends in `/NL/v1`, as in OpenAN's
 * samples. A call sends the name that the agent's card declares. The server takes either, also in the header alone, and
 * its response repeats the caller's. Received content has the standard name beside the one that was sent.
 */
export const A2atExtension = {
  /** Task-T: a task as a structured text. */
  task: `${EXTENSION_BASE}Task-T/v1`,
  /** Negotiation-T: the agent's Proposes, and the answers to them. */
  negotiation: `${EXTENSION_BASE}Negotiation-T/v1`,
  /** Authorization-T: what an agent may do. */
  authorization: `${EXTENSION_BASE}Authorization-T/v1`,
  /** Notification-T: a subscription to an agent's events. */
  notification: `${EXTENSION_BASE}Notification-T/v1`,
} as const;

// OpenAN's samples also name these three extensions with `/NL/v1`. Negotiation-T is not among them, because
// Negotiation-T/NL/v1 is a different dialect.
const STANDARD_NAMES = new Map<string, string>(
  [A2atExtension.task, A2atExtension.authorization, A2atExtension.notification].map((uri) => [
    uri.replace(/v1$/, 'NL/v1'),
    uri,
  ]),
);

/** @internal */
export const standardExtensionName = (uri: string) => STANDARD_NAMES.get(uri) ?? uri;

/** @internal The URIs, and the standard name of each. */
export const withStandardNames = (uris: readonly string[]) => [
  ...new Set([...uris, ...uris.map(standardExtensionName)]),
];

/** @internal The metadata, with each extension's content under its standard name too. */
export function withStandardKeys<M extends object>(given: M | undefined): M {
  const metadata = given ?? ({} as M);
  const added = [...STANDARD_NAMES].filter(([other]) => other in metadata);
  if (added.length === 0) return metadata;
  return { ...Object.fromEntries(added.map(([other, uri]) => [uri, metadata[other as keyof M]])), ...metadata };
}

/** @internal */
export interface DeclaredExtension {
  readonly uri: string;
  readonly required?: boolean;
}

/**
 * @internal The URI under which a card declares an extension. Where it declares several, the required one wins, and
 * then the given one.
 */
export function declaredName(uri: string, declared: readonly DeclaredExtension[] = []): string {
  const same = declared.filter((each) => standardExtensionName(each.uri) === standardExtensionName(uri));
  return (same.find(({ required }) => required) ?? same.find((each) => each.uri === uri) ?? same[0])?.uri ?? uri;
}
