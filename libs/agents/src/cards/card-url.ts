import { AGENT_CARD_PATH, type AgentCard } from '@a2a-js/sdk';
import type { Dispatcher } from 'undici';
import { requestText, type TextResponse } from '../../../net/src/index.js';
import { A2atError, abortErrorOf, hasCode, messageOf, parseAgentCards } from '../../../protocol/src/index.js';
import { redirectTargetOf } from '../remote-error.js';
import { CARD_FILE } from './card-locations.js';
import type { CardAnswer } from './fetched-cards.js';

export interface CardUrlOptions {
  readonly dispatcher: Dispatcher;
  readonly timeoutMs: number;
  readonly signal: AbortSignal;
}

interface Found {
  readonly href: string;
  readonly cards: readonly AgentCard[];
  readonly headers: TextResponse['headers'];
}

const MAX_CARD_BYTES = 4 * 1024 * 1024;
const OLDER_CARD_PATH = '.well-known/agent.json';

/** The cards at one URL. It remembers where it found them, and asks there only whether they have changed. */
export class CardUrl {
  private found: Found | undefined;

  constructor(
    private readonly url: URL,
    private readonly options: CardUrlOptions,
  ) {}

  async fetch(): Promise<CardAnswer> {
    const { signal } = this.options;
    const failures: string[] = [];
    let cause: unknown;
    for (const href of new Set([...(this.found ? [this.found.href] : []), ...this.places()])) {
      const url = new URL(href);
      const shown = url.origin + url.pathname;
      const known = this.found?.href === href ? this.found : undefined;
      try {
        const { status, headers, text } = await this.get(url, conditionsOf(known));
        if (status === 200) this.found = { href, headers, cards: parseAgentCards(text, 'The answer') };
        else if (status === 304 && known)
          this.found = { ...known, headers: { ...known.headers, age: '0', ...headers } };
        else {
          const target = redirectTargetOf(status, headers);
          failures.push(`${shown} (HTTP ${status}${target ? `, a redirect to ${target}` : ''})`);
          // Another place may hold another agent's card, so a passing fault here is no reason to look there.
          if (known && status !== 404 && status !== 410) break;
          continue;
        }
        return { cards: this.found.cards, freshMs: freshMsOf(this.found.headers) };
      } catch (error) {
        if (signal.aborted) throw abortErrorOf(signal);
        cause ??= error;
        failures.push(`${shown} (${messageOf(error)})`);
        if (known || hasCode(error, 'net.unreachable', 'net.tls')) break;
      }
    }
    throw new A2atError('card.unavailable', `No agent card at ${failures.join(' or ')}`, { cause });
  }

  /**
   * A card file, or the well-known card under the agent's URL and then at its origin. Next comes the URL itself, the
   * only place where OpenAN's sample Java agents have theirs, and last the name that the card had before A2A 0.3.
   */
  private places(): string[] {
    const { href, origin, pathname } = this.url;
    if (CARD_FILE.test(pathname)) return [href];
    const wellKnown = (name: string) => [`${origin}${pathname.replace(/\/+$/, '')}/${name}`, `${origin}/${name}`];
    return [...wellKnown(AGENT_CARD_PATH), href, ...wellKnown(OLDER_CARD_PATH)];
  }

  private get(url: URL, conditions: Record<string, string>): Promise<TextResponse> {
    const { dispatcher, timeoutMs, signal } = this.options;
    const headers = { accept: 'application/json', 'a2a-version': '1.0', ...conditions };
    const request = { peer: 'the agent', method: 'GET', maxBytes: MAX_CARD_BYTES, timeoutMs, signal };
    return requestText(dispatcher, { ...request, url, headers });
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
