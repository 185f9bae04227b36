import { existsSync } from 'node:fs';
import type { AgentCard } from '@a2a-js/sdk';
import { cardFilesAt, readCardFile } from '../../../libs/agents/src/cards/card-locations.js';
import { EngineClient, type EngineClientOptions } from '../../../libs/agents/src/index.js';
import type { Settings } from '../../../libs/config/src/index.js';
import { httpUrlOf } from '../../../libs/net/src/index.js';
import { A2atError } from '../../../libs/protocol/src/index.js';
import { usageError, type Session } from './session.js';
import { settingsOf } from './settings.js';

/** The options of every command that calls agents. */
export interface CallFlags {
  readonly ca?: string;
  readonly credentials?: string;
  readonly sslVerify?: boolean;
  readonly protocol?: EngineClientOptions['preferredProtocol'];
  readonly slash?: boolean;
  readonly timeout?: number;
}

export const isUrl = (location: string) => /^https?:\/\//i.test(location);

const NO_CREDENTIALS = { credentials: undefined, credentialsPath: undefined };

/** The client of the app's settings, with the command line's options on top. */
export function clientOptionsOf(
  session: Session,
  { agents, protocolLog, proxy }: Settings,
  flags: CallFlags,
): EngineClientOptions {
  const { ca, credentials, sslVerify, protocol, slash, timeout } = flags;
  const routing = { ...(protocol && { preferredProtocol: protocol }), ...(slash && { actionStyle: 'slash' as const }) };
  return {
    ...agents,
    ...(ca && { caCertsPath: ca }),
    ...(credentials && { ...NO_CREDENTIALS, credentialsPath: credentials }),
    ...(sslVerify === false && { sslVerify }),
    ...routing,
    perAgent: Object.fromEntries(Object.entries(agents.perAgent).map(([name, own]) => [name, { ...own, ...routing }])),
    ...(timeout && { sendTimeoutSeconds: timeout, requestTimeoutSeconds: timeout }),
    protocolLog: { ...protocolLog, enabled: session.options.verbose },
    proxy,
    env: session.terminal.env,
    logger: session.logger,
  };
}

export async function withClient<T>(
  options: EngineClientOptions,
  work: (client: EngineClient) => Promise<T>,
): Promise<T> {
  const client = new EngineClient(options);
  try {
    return await work(client);
  } finally {
    await client.close();
  }
}

/** The URLs that the settings tie to single agents. */
export const cardUrlsOf = ({ perAgent = {} }: Pick<EngineClientOptions, 'perAgent'>): string[] =>
  Object.values(perAgent).flatMap(({ cardUrl }) => cardUrl ?? []);

/** The options with no `card-url` but that one, for a client that is to know only the agents that it is told of. */
function onlyCardUrl(options: EngineClientOptions, kept?: string): EngineClientOptions {
  const perAgent = Object.entries(options.perAgent ?? {}).map(
    ([name, own]) => [name, { ...own, cardUrl: own.cardUrl === kept ? kept : undefined }] as const,
  );
  return { ...options, perAgent: Object.fromEntries(perAgent) };
}

/** The cards at a URL, or in a file or folder. */
export function cardsAt(location: string, options: EngineClientOptions, signal: AbortSignal): Promise<AgentCard[]> {
  if (/^[\w.-]+:\d+(\/|$)/.test(location) && !existsSync(location)) {
    throw usageError(`Write the address with http:// or https://, as in https://${location}`);
  }
  if (isUrl(location) && !httpUrlOf(location))
    throw usageError('The URL is malformed, or holds a user name or password');
  const isTied = cardUrlsOf(options).includes(location);
  const own = isTied ? onlyCardUrl(options, location) : { ...onlyCardUrl(options), ...NO_CREDENTIALS };
  return withClient({ ...own, cards: isTied ? [] : [location] }, (client) => client.listAgentCards({ signal }));
}

/** Runs work with a client for the agents that the command line names, in place of the configured ones. */
export async function withNamedAgents<T>(
  session: Session,
  locations: readonly string[],
  flags: CallFlags,
  work: (client: EngineClient, cards: readonly AgentCard[]) => Promise<T>,
): Promise<T> {
  const options = clientOptionsOf(session, settingsOf(session), flags);
  const agentCards: AgentCard[] = [];
  const configured = [...(options.cards ?? []), ...cardUrlsOf(options)];
  let stranger: string | undefined;
  for (const location of new Set(locations)) {
    const cards = await cardsAt(location, options, session.signal);
    if (!flags.credentials && !cards.every((card) => isKnown(location, card, configured))) stranger = location;
    agentCards.push(...cards);
  }
  const own = { ...onlyCardUrl(options), ...(stranger && NO_CREDENTIALS), cards: [], agentCards };
  try {
    return await withClient(own, (client) => work(client, agentCards));
  } catch (cause) {
    if (!stranger || !A2atError.is(cause) || cause.code !== 'auth.missing_credentials') throw cause;
    const message = `A login is needed, and ${stranger} is not among the configured agents. If you trust it, give --credentials <file>`;
    throw new A2atError(cause.code, message, { cause });
  }
}

/** Runs work with a client for the one agent that the command line names. */
export function withAgent<T>(
  session: Session,
  location: string,
  flags: CallFlags,
  work: (client: EngineClient, agent: string) => Promise<T>,
): Promise<T> {
  return withNamedAgents(session, [location], flags, (client, [card, ...others]) => {
    if (!card || others.length > 0) throw usageError('Name the URL or the file of exactly one card');
    return work(client, card.name);
  });
}

/** Credentials go by card name, and any URL can claim any name, so the configured ones go only to configured agents. */
function isKnown(location: string, card: AgentCard, configured: readonly string[]): boolean {
  const bare = (url: string) => url.replace(/\/+$/, '');
  if (!isUrl(location) || configured.map(bare).includes(bare(location))) return true;
  const known = configured
    .filter((each) => !isUrl(each))
    .flatMap(cardFilesAt)
    .flatMap(readCardFile);
  const endpoints = known.find(({ name }) => name === card.name)?.supportedInterfaces.map(({ url }) => url) ?? [];
  return card.supportedInterfaces.every(({ url }) => endpoints.includes(url));
}
