import { existsSync } from 'node:fs';
import type { AgentCard } from '@a2a-js/sdk';
import { cardFilesAt, readCardFile } from '../../../libs/agents/src/cards/card-locations.js';
import { EngineClient, type EngineClientOptions } from '../../../libs/agents/src/index.js';
import type { Settings } from '../../../libs/config/src/index.js';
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

export const NO_CREDENTIALS = { credentials: undefined, credentialsPath: undefined };

/** The client of the app's settings, with the command line's options on top. */
export function clientOptionsOf(
  session: Session,
  { agents, protocolLog }: Settings,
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

/** The cards at a URL, or in a file or folder. */
export function cardsAt(location: string, options: EngineClientOptions, signal: AbortSignal): Promise<AgentCard[]> {
  if (/^[\w.-]+:\d+(\/|$)/.test(location) && !existsSync(location)) {
    throw usageError(`Write the address with http:// or https://, as in https://${location}`);
  }
  return withClient({ ...options, ...NO_CREDENTIALS, cards: [location] }, (client) =>
    client.listAgentCards({ signal }),
  );
}

/** Runs work with a client for the one agent that the command line names. */
export async function withAgent<T>(
  session: Session,
  location: string,
  flags: CallFlags,
  work: (client: EngineClient, agent: string) => Promise<T>,
): Promise<T> {
  const options = clientOptionsOf(session, settingsOf(session), flags);
  const [card, ...others] = await cardsAt(location, options, session.signal);
  if (!card || others.length > 0) throw usageError('Name the URL or the file of exactly one card');
  const mayLogIn = !!flags.credentials || isKnown(location, card, options.cards ?? []);
  const own = { ...options, ...(!mayLogIn && NO_CREDENTIALS), cards: [], agentCards: [card] };
  try {
    return await withClient(own, (client) => work(client, card.name));
  } catch (cause) {
    if (mayLogIn || !A2atError.is(cause) || cause.code !== 'auth.missing_credentials') throw cause;
    const message = `${JSON.stringify(card.name)} needs a login, and this URL is not among the configured agents. If you trust it, give --credentials <file>`;
    throw new A2atError(cause.code, message, { cause });
  }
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
