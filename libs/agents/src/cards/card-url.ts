import { AGENT_CARD_PATH, type AgentCard } from '@a2a-js/sdk';
import type { Dispatcher } from 'undici';
import { NO_AUTH, requestText, withAuthQuery, type AuthHeaders, type TextResponse } from '../../../net/src/index.js';
import { redactError, redactText, withAbortScope } from '../../../platform/src/index.js';
import {
  A2atError,
  abortErrorOf,
  cameFrom,
  hasCode,
  jsonOf,
  messageOf,
  parseAgentCards,
} from '../../../protocol/src/index.js';
import type { AgentAuthenticator } from '../credentials/index.js';
import { redirectTargetOf } from '../remote-error.js';
import { CARD_FILE } from './card-locations.js';
import type { CardVerifier } from './card-verifier.js';
import type { CardAnswer } from './fetched-cards.js';

export interface CardUrlOptions {
  readonly dispatcher: Dispatcher;
  readonly authenticator: AgentAuthenticator;
  readonly verifier?: CardVerifier;
  readonly timeoutMs: number;
  readonly signal: AbortSignal;
}

interface Found {
  readonly href: string;
  readonly cards: readonly AgentCard[];
  readonly headers: TextResponse['headers'];
}

/** @limit A card that is fetched from a URL. */
const MAX_CARD_BYTES = 4 * 1024 * 1024;
const MAX_NAMES_SHOWN = 5;
const CREDENTIALS_ADVICE = '; to send credentials, give this URL as agents.per-agent.<name>.card-url';
const OLDER_CARD_PATH = '.well-known/agent.json';

/**
 * Fetches the cards at one URL. It remembers at which path it found them, and later only asks there whether they have
 * changed.
 */
export class CardUrl {
  private found: Found | undefined;

  /**
   * With `agent`, the URL is that agent's `card-url`. Only such a URL is sent credentials, and it can give only that
   * agent's card.
   */
  constructor(
    private readonly url: URL,
    private readonly options: CardUrlOptions,
    private readonly agent?: string,
  ) {}

  async fetch(): Promise<CardAnswer> {
    const { signal, verifier } = this.options;
    // A 304 must not bring back a card whose key has been removed.
    if (this.found?.cards.some((card) => verifier?.isRevoked(card))) this.found = undefined;
    const failures: string[] = [];
    const secrets: string[] = [];
    let cause: unknown;
    for (const href of new Set([...(this.found ? [this.found.href] : []), ...this.places()])) {
      const url = new URL(href);
      const known = this.found?.href === href ? this.found : undefined;
      try {
        const { headers, cards } = (this.found = await this.foundIn(await this.ask(url, known, secrets), href, known));
        return { cards, freshMs: freshMsOf(headers) };
      } catch (error) {
        if (signal.aborted) throw abortErrorOf(signal);
        if (hasCode(error, 'card.untrusted')) throw error;
        cause ??= redactError(error, secrets);
        failures.push(`${url.origin}${url.pathname} (${redactText(messageOf(error), secrets)})`);
        // Another path may hold another agent's card, so the search goes on from the known path only if the card has
        // gone.
        const hasMoved = A2atError.is(error) && [404, 410].includes(error.details.httpStatus as number);
        const failsEverywhere =
          A2atError.is(error) && /^(auth\.|net\.(unreachable|tls|proxy_refused))/.test(error.code);
        if ((known && !hasMoved) || failsEverywhere) break;
      }
    }
    throw new A2atError('card.unavailable', `No agent card at ${failures.join(' or ')}`, { cause });
  }

  private async foundIn(
    { status, headers, text }: TextResponse,
    href: string,
    known: Found | undefined,
  ): Promise<Found> {
    if (status === 304 && known) return { ...known, headers: { ...known.headers, age: '0', ...headers } };
    if (status !== 200) {
      const target = redirectTargetOf(status, headers);
      const advice = status === 401 && this.agent === undefined ? CREDENTIALS_ADVICE : '';
      const message = `HTTP ${status}${target ? `, a redirect to ${target}` : advice}`;
      throw new A2atError('card.unavailable', message, { details: { httpStatus: status } });
    }
    if (!text.trim()) throw new A2atError('card.invalid', 'The answer is empty');
    const verified = await this.options.verifier?.cardsIn(jsonOf(text) ?? text, 'The answer');
    const served = cameFrom(this.url.origin, verified ?? parseAgentCards(text, 'The answer'));
    if (this.agent === undefined) return { href, headers, cards: served };
    const cards = served.filter(({ name }) => name === this.agent);
    if (cards.length === 1) return { href, headers, cards };
    const names = JSON.stringify(served.slice(0, MAX_NAMES_SHOWN).map(({ name }) => name));
    throw new A2atError(
      'card.invalid',
      `The answer holds the cards ${names}, not one of ${JSON.stringify(this.agent)}`,
    );
  }

  /**
   * The URLs to try, in order. The URL of a card file is tried alone. Otherwise the well-known card is tried under the
   * URL's path and then at its origin. Next comes the URL itself, the only place where OpenAN's sample Java agents have
   * their cards, and last the name that the well-known card had before A2A 0.3.
   */
  private places(): string[] {
    const { href, origin, pathname } = this.url;
    if (CARD_FILE.test(pathname)) return [href];
    const wellKnown = (name: string) => [`${origin}${pathname.replace(/\/+$/, '')}/${name}`, `${origin}/${name}`];
    // A URL that is given as the card's own comes first.
    const own = this.agent === undefined ? [] : [href];
    return [...own, ...wellKnown(AGENT_CARD_PATH), href, ...wellKnown(OLDER_CARD_PATH)];
  }

  /** Gets the URL, and again with credentials after a 401. The credentials that were sent are added to `secrets`. */
  private async ask(url: URL, known: Found | undefined, secrets: string[]): Promise<TextResponse> {
    const { dispatcher, authenticator, timeoutMs, signal } = this.options;
    const get = (auth: AuthHeaders) =>
      requestText(dispatcher, {
        peer: 'the agent',
        method: 'GET',
        url: withAuthQuery(url, auth),
        maxBytes: MAX_CARD_BYTES,
        timeoutMs,
        signal,
        headers: { accept: 'application/json', 'a2a-version': '1.0', ...conditionsOf(known), ...auth.headers },
      });
    const { agent } = this;
    const response = await get(NO_AUTH);
    if (response.status !== 401 || agent === undefined) return response;
    for (let isRepeat = false; ; isRepeat = true) {
      const auth = await withAbortScope({ parents: [signal], timeoutMs }, (login) =>
        authenticator.headersForCard(agent, login),
      );
      secrets.push(...auth.secrets);
      const answer = await get(auth);
      if (answer.status !== 401 || !authenticator.rejected(auth) || isRepeat) return answer;
    }
  }
}

function conditionsOf(known: Found | undefined): Record<string, string> {
  const { etag, 'last-modified': modified } = known?.headers ?? {};
  if (typeof etag === 'string') return { 'if-none-match': etag };
  return typeof modified === 'string' ? { 'if-modified-since': modified } : {};
}

function freshMsOf({ 'cache-control': control = '', age, expires, date }: Found['headers']): number | undefined {
  if (/\bno-(cache|store)\b/i.test(String(control))) return 0;
  const maxAge = /\bmax-age="?(\d+)/i.exec(String(control))?.[1];
  if (maxAge) return (Number(maxAge) - (Number(age) || 0)) * 1000;
  // An `Expires` that is no date means that the time has passed.
  return expires === undefined
    ? undefined
    : Date.parse(String(expires)) - (Date.parse(String(date)) || Date.now()) || 0;
}
