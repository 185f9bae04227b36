import type { AgentCard } from '@a2a-js/sdk';
import { checkedOptions } from '../../config/src/checked-options.js';
import { registrySection } from '../../config/src/sections/centers.js';
import { HttpAuthProvider, warnOfPlaintextLogin } from '../../net/src/index.js';
import { defaultLogger, log, type A2atLogger } from '../../platform/src/index.js';
import { receivedDocuments } from '../../protocol/src/card-payloads.js';
import {
  A2atError,
  agentCardJson,
  cameFrom,
  hasCode,
  isRecord,
  messageOf,
  parseAgentCard,
} from '../../protocol/src/index.js';
import { CenterConnection, type CenterRequest } from './center-connection.js';
import { invalidAnswer } from './center-errors.js';
import {
  checkLength,
  invalidArgument,
  CODE_OPTIONS,
  pathSegment,
  type CenterCallOptions,
  type CenterOptions,
} from './center-options.js';
import { changesOf, type RegistryChanges } from './registry-changes.js';
import { thirdPartyLogin } from './registry-login.js';

const CENTER = 'the registry center';
const MAIN_API = '/rest/v1/registry-center';
const THIRD_PARTY_API = '/integration/v1';
const SOURCE = "The registry center's card";

/** The `registry` settings in camelCase, and the options that only code can give. */
export interface RegistryClientOptions extends CenterOptions {
  /** `url` is the center's listener for third parties. True by default where there is a `clientId`. */
  readonly thirdParty?: boolean;
  /** A third party's OAuth2 client, in place of `apiToken`. */
  readonly clientId?: string;
  /** The secret of that client. */
  readonly clientSecret?: string;
  /** Such as `registry.vendor`, which may register. By default the center chooses. */
  readonly scope?: string;
}

/** Narrows a call to the registry center to one organization. */
export interface RegistryFilter extends CenterCallOptions {
  /** The exact `provider.organization`. */
  readonly organization?: string;
}

/**
 * Reads and publishes cards at an OpenAN registry center, where a card is known by its `provider.organization` and its
 * `name`. Only a request whose OAuth2 token was refused is sent again, once. A refusal has `details.httpStatus`, and
 * `details.retryAfter` where the center sent one.
 */
export class RegistryClient {
  /** @internal */
  readonly isThirdParty: boolean;
  private readonly cardsPath: string;
  private readonly logsIn: boolean;
  private readonly connection: CenterConnection;
  private readonly auth: HttpAuthProvider;
  private readonly timeoutMs: number;
  private readonly logger: A2atLogger;

  constructor(options: RegistryClientOptions) {
    const { timeoutSeconds } = checkedOptions(registrySection, options, CODE_OPTIONS);
    const { authProvider, apiToken, clientId, clientSecret, scope } = options;
    if (!clientId !== !clientSecret) throw invalidArgument('Give clientId and clientSecret together');
    if (clientId && apiToken) throw invalidArgument('Give apiToken or a clientId, not both');
    this.isThirdParty = options.thirdParty ?? !!clientId;
    this.cardsPath = `${this.isThirdParty ? THIRD_PARTY_API : MAIN_API}/agent-cards`;
    this.connection = new CenterConnection(CENTER, options);
    const login =
      clientId && clientSecret ? thirdPartyLogin(this.connection, { clientId, clientSecret }, scope) : undefined;
    const fixed = apiToken === undefined ? HttpAuthProvider.none() : HttpAuthProvider.bearer(apiToken);
    this.auth = authProvider ?? login ?? fixed;
    this.logsIn = this.auth === login;
    this.timeoutMs = Math.ceil(timeoutSeconds * 1000);
    this.logger = options.logger ?? defaultLogger;
    const url = new URL(this.connection.baseUrl);
    if (this.logsIn) warnOfPlaintextLogin(this.logger, url, { center: url.origin });
  }

  /**
   * The published cards. `name` matches any part of a name, in any letter case. A card that cannot be used is left out,
   * and logged as `REGISTRY_CARD_SKIPPED`.
   */
  async list(filter: RegistryFilter & { readonly name?: string } = {}): Promise<AgentCard[]> {
    const { name = '', organization } = filter;
    // Given both filters, the center would match only the whole name.
    const cards = this.usable(await this.filtered({ ...filter, name: organization ? undefined : name }));
    return cards.filter((card) => card.name.toLowerCase().includes(name.toLowerCase()));
  }

  /** The card of exactly this name, or undefined. Rejects with `center.ambiguous` if several organizations have one. */
  async get(name: string, filter: RegistryFilter = {}): Promise<AgentCard | undefined> {
    checkLength(name, "The agent's name", 100);
    const entries = (await this.filtered({ ...filter, name })).filter((entry) => entry.name === name);
    const cards = entries.map(cardOf);
    if (cards.length <= 1) return cards[0];
    const organizations = cards.map((card) => card.provider?.organization ?? '');
    throw new A2atError(
      'center.ambiguous',
      `${cards.length} organizations have an agent ${JSON.stringify(name)}; give one of ${JSON.stringify(organizations)}`,
      { details: { organizations } },
    );
  }

  /**
   * The cards that the center's language model finds fit for a task of up to 10,000 characters. `topN` is 10 by
   * default.
   */
  async search(task: string, options: CenterCallOptions & { readonly topN?: number } = {}): Promise<AgentCard[]> {
    const { topN = 10, signal } = options;
    checkLength(task, 'The task', 10_000);
    if (!Number.isInteger(topN) || topN < 1) throw invalidArgument('topN must be a whole number from 1');
    const path = `${this.cardsPath}/semantic-query${this.isThirdParty ? '' : `?top_n=${topN}`}`;
    const body = this.isThirdParty ? { task, topN } : { task };
    return this.usable(await this.entries({ action: 'search for agents', method: 'POST', path, body, signal }));
  }

  /**
   * Adds a card, and never updates one. It may be in any form that `parseAgentCard` reads, and is sent as plain A2A
   * 1.0. Rejects with `center.conflict` if it is there already or the center is full.
   */
  async register(card: AgentCard | object | string, { signal }: CenterCallOptions = {}): Promise<void> {
    const { name, body, explain } = submissionOf(card);
    const path = this.cardsPath;
    await this.send({ action: `register ${JSON.stringify(name)}`, method: 'POST', path, body, signal }).catch(explain);
  }

  /** Replaces the card of the same organization and name. Rejects with `center.not_found` if there is none. */
  async replace(card: AgentCard | object | string, { signal }: CenterCallOptions = {}): Promise<void> {
    const { name, organization, body, explain } = submissionOf(card);
    const path = this.cardPath(name, organization);
    await this.send({ action: `replace ${JSON.stringify(name)}`, method: 'PUT', path, body, signal }).catch(explain);
  }

  /** Removes a card. Rejects with `center.not_found` if there is none. */
  async remove(
    name: string,
    { organization, signal }: RegistryFilter & { readonly organization: string },
  ): Promise<void> {
    const path = this.cardPath(name, organization);
    await this.send({ action: `remove ${JSON.stringify(name)}`, method: 'DELETE', path, signal });
  }

  /**
   * Tells the center that an agent is alive, and resolves with the time until it wants to hear again, if it does.
   * Rejects with `center.not_found` if the agent is not registered, or the center is from before heartbeats.
   */
  async heartbeat(
    name: string,
    { organization, signal }: RegistryFilter & { readonly organization: string },
  ): Promise<{ readonly intervalSeconds?: number }> {
    const action = `send the heartbeat of ${JSON.stringify(name)}`;
    this.assertMainApi(action);
    const path = `${this.cardPath(name, organization)}/heartbeat`;
    const answer = await this.send({ action, method: 'POST', path, signal });
    const { heartbeat_enabled: enabled, interval } = isRecord(answer) ? answer : {};
    if (enabled === false) return {};
    if (enabled === true && typeof interval === 'number' && interval > 0) return { intervalSeconds: interval };
    throw invalidAnswer(CENTER, action, 'heartbeat_enabled and an interval');
  }

  /**
   * One page of what changed after the version `since`, which is 0 by default. `limit` is 1 to 1,000, and 100 by
   * default. A center from before the feed answers with `center.not_found`.
   */
  async changes(
    options: CenterCallOptions & { readonly since?: number; readonly limit?: number } = {},
  ): Promise<RegistryChanges> {
    const { since = 0, limit = 100, signal } = options;
    const action = 'list changes';
    this.assertMainApi(action);
    if (!Number.isSafeInteger(since) || since < 0) throw invalidArgument('since must be a whole number from 0');
    if (!Number.isInteger(limit) || limit < 1 || limit > 1000)
      throw invalidArgument('limit must be a whole number from 1 to 1000');
    const path = `${MAIN_API}/changes?since=${since}&limit=${limit}`;
    const page = changesOf(await this.send({ action, method: 'GET', path, signal }));
    if (!page) throw invalidAnswer(CENTER, action, 'a page of changes');
    return page;
  }

  /** @internal Registers a card, or replaces the one that an earlier start registered. */
  async publish(card: AgentCard, options: CenterCallOptions = {}): Promise<void> {
    try {
      await this.register(card, options);
    } catch (conflict) {
      if (!hasCode(conflict, 'center.conflict')) throw conflict;
      // A full registry also answers 409, and then has nothing to replace.
      await this.replace(card, options).catch((error: unknown) => {
        throw hasCode(error, 'center.not_found') ? conflict : error;
      });
    }
  }

  /** Fails open requests and closes the connections. */
  close(): Promise<void> {
    return this.connection.close();
  }

  private filtered({ name, organization, signal }: RegistryFilter & { readonly name?: string }) {
    const query = new URLSearchParams({ ...(name && { name }), ...(organization && { organization }) }).toString();
    return this.entries({
      action: 'list agents',
      method: 'GET',
      path: this.cardsPath + (query && `?${query}`),
      signal,
    });
  }

  private async entries(request: Omit<CenterRequest, 'timeoutMs'>): Promise<Record<string, unknown>[]> {
    const answer = await this.send(request);
    const list = isRecord(answer) ? (answer.agentCards ?? answer.data) : undefined;
    if (!Array.isArray(list)) throw invalidAnswer(CENTER, request.action, 'a list of agentCards');
    return list.filter(isRecord);
  }

  // One team's broken card must not hide everyone else's.
  private usable(entries: readonly Record<string, unknown>[]): AgentCard[] {
    return entries.flatMap((entry) => {
      try {
        return cardOf(entry);
      } catch (error) {
        log(this.logger, 'warn', 'REGISTRY_CARD_SKIPPED', { reason: messageOf(error) });
        return [];
      }
    });
  }

  private send(request: Omit<CenterRequest, 'timeoutMs'>): Promise<unknown> {
    const onUnauthorized = this.logsIn ? 'retry' : undefined;
    return this.connection.request(this.auth, { ...request, timeoutMs: this.timeoutMs, onUnauthorized });
  }

  private cardPath(name: string, organization: string): string {
    return `${this.cardsPath}/${pathSegment(organization, 'The organization')}/${pathSegment(name, "The agent's name")}`;
  }

  private assertMainApi(action: string): void {
    if (this.isThirdParty) throw invalidArgument(`Cannot ${action}: ${CENTER} does not offer that to third parties`);
  }
}

/**
 * The card as it is sent to the center, in protobuf JSON. The center's parser is strict, and answers 500 to any other
 * spelling.
 */
function submissionOf(input: object | string) {
  const card = parseAgentCard(input);
  const organization = card.provider?.organization;
  if (!organization?.trim()) {
    throw invalidArgument(`The card ${JSON.stringify(card.name)} needs provider.organization to be registered`);
  }
  const explain = (error: unknown): never => {
    if (!A2atError.is(error) || error.code !== 'center.unauthorized') throw error;
    throw new A2atError(error.code, `${error.message}. ${causeOf401(card, error.message)}`, { details: error.details });
  };
  return { name: card.name, organization, explain, body: { agentCards: [agentCardJson(card)] } };
}

/** Advice for a 401, which the center gives both for a caller and for a card signature that it does not accept. */
function causeOf401({ name, provider, signatures }: AgentCard, said: string): string {
  const keys = `etc/sign_verify/jwks/${provider?.organization}/${name}.json`;
  const signing =
    signatures.length > 0
      ? `The center likely lacks the card's signing key: its JWKS, with the same key id, belongs in the center's ${keys}`
      : 'By default the center wants a signed card: set server.signing, with a key from `a2at keygen --signing`';
  return /signature/i.test(said) ? signing : `Check the token, client or certificate that we call it with. ${signing}`;
}

function cardOf(entry: Record<string, unknown>): AgentCard {
  const card = parseAgentCard(entry, SOURCE);
  cameFrom('', [card]);
  receivedDocuments.set(card, entry);
  return card;
}
