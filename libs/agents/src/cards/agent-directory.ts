import type { AgentCard } from '@a2a-js/sdk';
import { LRUCache } from 'lru-cache';
import { httpUrlOf } from '../../../net/src/index.js';
import { abortable, log, withAbortScope } from '../../../platform/src/index.js';
import { receivedDocuments } from '../../../protocol/src/card-payloads.js';
import { A2atError, cameFrom, messageOf, parseAgentCard, parseAgentCards } from '../../../protocol/src/index.js';
import { cardFilesAt, readCardFile } from './card-locations.js';
import { CardUrl, type CardUrlOptions } from './card-url.js';
import { FetchedCards, type RefreshOptions } from './fetched-cards.js';

/** Gives cards from elsewhere, such as the registry center. */
export interface AgentCardSource {
  /** The card of that name, or undefined if there is none. It is asked for again after `card-refresh-seconds`. */
  get(name: string, options: { readonly signal: AbortSignal }): Promise<object | undefined>;
  /** Every card. `listAgentCards`, `tools` and the cleanup use it where the client has no other cards. */
  list?(options: { readonly signal: AbortSignal }): Promise<readonly object[]>;
}

interface DirectoryOptions extends CardUrlOptions, RefreshOptions {
  readonly locations: readonly string[];
  readonly perAgent: Readonly<Record<string, { readonly cardUrl?: string }>>;
  readonly source: AgentCardSource | undefined;
}

/** @limit The cards of a registry or another source that a client keeps. */
const MAX_SOURCED_CARDS = 10_000;
const MAX_NAMES_SHOWN = 20;
/** How long the card URLs get to answer before the source is asked too. */
const URL_HEAD_START_MS = 2_000;

/**
 * Finds cards by their agents' names. Files are read at once, while a URL or the source is asked only when a name needs
 * it.
 */
export class AgentDirectory {
  private readonly given = new Map<string, AgentCard>();
  private readonly urls: FetchedCards[] = [];
  /** Each agent's own `card-url`, by its name. No other URL and no source may give the card of such an agent. */
  private readonly ownUrls = new Map<string, FetchedCards>();
  private readonly sourced = new LRUCache<string, FetchedCards>({ max: MAX_SOURCED_CARDS });

  constructor(
    agentCards: readonly (object | string)[],
    private readonly options: DirectoryOptions,
  ) {
    const origins = new Map<string, string>();
    const register = (cards: readonly AgentCard[], origin: string) => {
      for (const card of cards) {
        const first = origins.get(card.name);
        if (first) throw duplicate(card.name, `: in ${first} and in ${origin}`);
        origins.set(card.name, origin);
        this.given.set(card.name, card);
      }
    };
    agentCards.forEach((input, index) =>
      register(parseAgentCards(input, `agentCards[${index}]`), `agentCards[${index}]`),
    );
    for (const location of new Set(options.locations)) {
      if (/^https?:\/\//i.test(location)) this.urls.push(this.cardsAtUrl(location));
      else for (const file of cardFilesAt(location)) register(this.cardsInFile(file), file);
    }
    for (const [name, { cardUrl }] of Object.entries(options.perAgent)) {
      // A card that the program itself gives replaces the URL, so that a test can stand in for the agent.
      if (cardUrl === undefined || origins.get(name)?.startsWith('agentCards[')) continue;
      if (origins.has(name)) throw duplicate(name, `: in ${origins.get(name)} and at its card-url`);
      const place = new CardUrl(urlOf(cardUrl), options, name);
      this.ownUrls.set(name, new FetchedCards(() => place.fetch(), options));
    }
  }

  /** Adds cards, each in place of an earlier one of its name. */
  add(inputs: readonly (object | string)[]): void {
    for (const card of inputs.flatMap((input) => parseAgentCards(input))) this.given.set(card.name, card);
  }

  async get(name: string, signal: AbortSignal): Promise<AgentCard> {
    return this.known(name) ?? (await abortable(this.discover(name), signal));
  }

  /**
   * The names of the configured cards, or those that the source lists if no cards are configured. `failures` has an
   * error for each URL that could not be fetched.
   */
  async names(signal: AbortSignal): Promise<{ names: string[]; failures: Error[] }> {
    const failures: Error[] = [];
    const unfetched = this.allUrls().filter((url) => url.cards.length === 0);
    await abortable(
      Promise.all(unfetched.map((url) => url.load().catch((error: Error) => failures.push(error)))),
      signal,
    );
    const { source } = this.options;
    const names = this.configuredNames();
    if (this.given.size + this.urls.length > 0 || !source?.list) return { names, failures };
    const listed = await abortable(source.list({ signal }), signal);
    return { names: [...new Set([...names, ...listed.map((card) => parseAgentCard(card).name)])], failures };
  }

  private known(name: string): AgentCard | undefined {
    const given = this.given.get(name);
    if (given) return given;
    if (this.ownUrls.has(name)) return this.ownUrls.get(name)?.find(name);
    for (const fetched of [...this.urls, this.sourced.get(name)]) {
      const card = fetched?.find(name);
      if (card) return card;
    }
    return undefined;
  }

  private async discover(name: string): Promise<AgentCard> {
    const failures: unknown[] = [];
    const ask = async (fetched: FetchedCards) => {
      await fetched.load().catch((error) => failures.push(error));
      return fetched.find(name) ?? Promise.reject(new Error('Another agent'));
    };
    // The first URL that has the name wins, so that one peer that hangs delays no other.
    const ownUrl = this.ownUrls.get(name);
    const unfetched = ownUrl ? [ownUrl] : this.urls.filter((url) => url.cards.length === 0);
    const { source, signal } = this.options;
    const fromUrls = Promise.any(unfetched.map(ask));
    const fromSource = async (asked: AgentCardSource) => {
      const urlsEnded = fromUrls.catch(() => undefined);
      const early = await withAbortScope({ parents: [signal], timeoutMs: URL_HEAD_START_MS }, (headStart) =>
        abortable(urlsEnded, headStart),
      ).catch(() => signal.throwIfAborted());
      return early ?? ask(this.cardInSource(asked, name));
    };
    const card = await Promise.any(source && !ownUrl ? [fromUrls, fromSource(source)] : [fromUrls]).catch(
      () => undefined,
    );
    if (card) return card;

    const missing = `No card names the agent ${JSON.stringify(name)}`;
    if (failures.length > 0) {
      throw new A2atError('card.unavailable', `${missing}. ${failures.map(messageOf).join('. ')}`, {
        cause: failures[0],
      });
    }
    const names = this.configuredNames().slice(0, MAX_NAMES_SHOWN);
    const known = names.map((other) => JSON.stringify(other)).join(', ');
    throw new A2atError('agent.unknown', known ? `${missing}. Known: ${known}` : missing);
  }

  private allUrls(): FetchedCards[] {
    return [...this.ownUrls.values(), ...this.urls];
  }

  private configuredNames(): string[] {
    return [
      ...new Set([...this.given.keys(), ...this.allUrls().flatMap(({ cards }) => cards.map(({ name }) => name))]),
    ];
  }

  private cardsInFile(file: string): AgentCard[] {
    const cards = readCardFile(file);
    if (cards.length === 0) log(this.options.logger, 'warn', 'CARD_FILE_EMPTY', { file });
    return cards;
  }

  private cardsAtUrl(location: string): FetchedCards {
    const url = urlOf(location);
    const place = new CardUrl(url, this.options);
    const fetched: FetchedCards = new FetchedCards(async () => {
      const { cards, freshMs } = await place.fetch();
      // Credentials are looked up by the agent's name, so a peer must not be able to take the name of another.
      const others = this.urls.filter((other) => other !== fetched).flatMap((other) => other.cards);
      const taken = cards.find(({ name }) => this.given.has(name) || others.some((card) => card.name === name));
      if (!taken) return { cards, freshMs };
      const second = `${url.origin}${url.pathname}`;
      log(this.options.logger, 'warn', 'CARD_NAME_TAKEN', { agent: taken.name, second });
      throw duplicate(taken.name, `, the second at ${second}`);
    }, this.options);
    return fetched;
  }

  private cardInSource(source: AgentCardSource, name: string): FetchedCards {
    const { timeoutMs, signal: closing } = this.options;
    const fetch = () =>
      withAbortScope({ parents: [closing], timeoutMs }, async (signal) => {
        const card = await abortable(source.get(name, { signal }), signal);
        if (!card) return { cards: [] };
        const verified = await this.options.verifier?.verified(receivedDocuments.get(card) ?? card, 'The agent card');
        return { cards: cameFrom('', [verified ?? parseAgentCard(card)]) };
      });
    const fetched = this.sourced.get(name) ?? new FetchedCards(fetch, this.options);
    this.sourced.set(name, fetched);
    return fetched;
  }
}

function urlOf(location: string): URL {
  const url = httpUrlOf(location);
  if (!url) throw new A2atError('config.invalid', 'A URL in cards is malformed, or holds a user name or password');
  return url;
}

function duplicate(name: string, where: string): A2atError {
  return new A2atError('card.invalid', `Two cards have the name ${JSON.stringify(name)}${where}`);
}
