import type { AgentCard } from '@a2a-js/sdk';
import { checkedOptions } from '../../config/src/checked-options.js';
import { registrySection } from '../../config/src/sections/centers.js';
import { HttpAuthProvider } from '../../net/src/index.js';
import { defaultLogger, log, type A2atLogger } from '../../platform/src/index.js';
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

const CENTER = 'the registry center';
const CARDS = '/rest/v1/registry-center/agent-cards';
const SOURCE = "The registry center's card";

export type RegistryClientOptions = CenterOptions;

export interface RegistryFilter extends CenterCallOptions {
  /** The exact `provider.organization`. */
  readonly organization?: string;
}

/** Reads and publishes AgentCards at an OpenAN registry center. No request is retried. */
export class RegistryClient {
  private readonly connection: CenterConnection;
  private readonly auth: HttpAuthProvider;
  private readonly timeoutMs: number;
  private readonly logger: A2atLogger;

  constructor(options: RegistryClientOptions) {
    const { timeoutSeconds } = checkedOptions(registrySection, options, CODE_OPTIONS);
    const { authProvider, apiToken } = options;
    this.connection = new CenterConnection(CENTER, options);
    this.auth = authProvider ?? (apiToken === undefined ? HttpAuthProvider.none() : HttpAuthProvider.bearer(apiToken));
    this.timeoutMs = Math.ceil(timeoutSeconds * 1000);
    this.logger = options.logger ?? defaultLogger;
  }

  /** The published cards. `name` matches any part of a name, in any letter case. An unusable card is logged and left out. */
  async list(filter: RegistryFilter & { readonly name?: string } = {}): Promise<AgentCard[]> {
    const { name = '', organization } = filter;
    // Given both filters, the center would match only the whole name.
    const cards = this.usable(await this.filtered({ ...filter, name: organization ? undefined : name }));
    return cards.filter((card) => card.name.toLowerCase().includes(name.toLowerCase()));
  }

  /** The card of exactly this name. Rejects with `center.ambiguous` if several organizations have one. */
  async get(name: string, filter: RegistryFilter = {}): Promise<AgentCard | undefined> {
    checkLength(name, "The agent's name", 100);
    const entries = (await this.filtered({ ...filter, name })).filter((entry) => entry.name === name);
    const cards = cameFrom(
      '',
      entries.map((entry) => parseAgentCard(entry, SOURCE)),
    );
    if (cards.length <= 1) return cards[0];
    const organizations = cards.map((card) => card.provider?.organization ?? '');
    throw new A2atError(
      'center.ambiguous',
      `${cards.length} organizations have an agent ${JSON.stringify(name)}; give one of ${JSON.stringify(organizations)}`,
      { details: { organizations } },
    );
  }

  /** The cards that the center's language model finds fit for a task. */
  async search(task: string, options: CenterCallOptions & { readonly topN?: number } = {}): Promise<AgentCard[]> {
    const { topN = 10, signal } = options;
    checkLength(task, 'The task', 10_000);
    if (!Number.isInteger(topN) || topN < 1) throw invalidArgument('topN must be a whole number from 1');
    const path = `${CARDS}/semantic-query?top_n=${topN}`;
    return this.usable(
      await this.entries({ action: 'search for agents', method: 'POST', path, body: { task }, signal }),
    );
  }

  /** Adds a card, given in any spelling. Rejects with `center.conflict` if it is there already or the center is full. */
  async register(card: AgentCard | object | string, { signal }: CenterCallOptions = {}): Promise<void> {
    const { name, body } = submissionOf(card);
    await this.send({ action: `register ${JSON.stringify(name)}`, method: 'POST', path: CARDS, body, signal });
  }

  /** Replaces the card of the same organization and name. Rejects with `center.not_found` if there is none. */
  async replace(card: AgentCard | object | string, { signal }: CenterCallOptions = {}): Promise<void> {
    const { name, organization, body } = submissionOf(card);
    const path = cardPath(name, organization);
    await this.send({ action: `replace ${JSON.stringify(name)}`, method: 'PUT', path, body, signal });
  }

  /** Rejects with `center.not_found` if there is no such card. */
  async remove(
    name: string,
    { organization, signal }: RegistryFilter & { readonly organization: string },
  ): Promise<void> {
    const path = cardPath(name, organization);
    await this.send({ action: `remove ${JSON.stringify(name)}`, method: 'DELETE', path, signal });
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
    return this.entries({ action: 'list agents', method: 'GET', path: CARDS + (query && `?${query}`), signal });
  }

  private async entries(request: Omit<CenterRequest, 'timeoutMs'>): Promise<Record<string, unknown>[]> {
    const answer = await this.send(request);
    const list = isRecord(answer) ? (answer.agentCards ?? answer.data) : undefined;
    if (!Array.isArray(list)) throw invalidAnswer(CENTER, request.action, 'a list of agentCards');
    return list.filter(isRecord);
  }

  // One team's broken card must not hide everyone else's.
  private usable(entries: readonly object[]): AgentCard[] {
    return entries.flatMap((entry) => {
      try {
        return cameFrom('', [parseAgentCard(entry, SOURCE)]);
      } catch (error) {
        log(this.logger, 'warn', 'REGISTRY_CARD_SKIPPED', { reason: messageOf(error) });
        return [];
      }
    });
  }

  private send(request: Omit<CenterRequest, 'timeoutMs'>): Promise<unknown> {
    return this.connection.request(this.auth, { ...request, timeoutMs: this.timeoutMs });
  }
}

/** The center reads cards with a strict protobuf parser, and answers 500 to any other spelling. */
function submissionOf(input: object | string) {
  const card = parseAgentCard(input);
  const organization = card.provider?.organization;
  if (!organization?.trim()) {
    throw invalidArgument(`The card ${JSON.stringify(card.name)} needs provider.organization to be registered`);
  }
  return { name: card.name, organization, body: { agentCards: [agentCardJson(card)] } };
}

function cardPath(name: string, organization: string): string {
  return `${CARDS}/${pathSegment(organization, 'The organization')}/${pathSegment(name, "The agent's name")}`;
}
