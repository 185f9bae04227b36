import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { AGENT_CARD_PATH, type AgentCard } from '@a2a-js/sdk';
import type { Dispatcher } from 'undici';
import { requestText } from '../../../net/src/index.js';
import { readTextFile } from '../../../platform/src/index.js';
import { A2atError, abortErrorOf, messageOf, parseAgentCards } from '../../../protocol/src/index.js';

const CARD_FILE = /\.(json|ya?ml)$/i;
const MAX_CARD_BYTES = 4 * 1024 * 1024;

/** The file, or the JSON and YAML files directly in the folder. Hidden ones are an editor's or Kubernetes' own. */
export function cardFilesAt(path: string): string[] {
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) return [path];
  const names = readdirSync(path).filter((name) => CARD_FILE.test(name) && !name.startsWith('.'));
  return names.sort().map((name) => join(path, name));
}

export const readCardFile = (path: string): AgentCard[] => parseAgentCards(readTextFile(path), path);

/**
 * Fetches a card file, or looks for the well-known card under an agent's URL and then at its origin. Last comes the URL
 * itself, the only place where OpenAN's sample Java agents have theirs.
 */
export async function fetchCards(
  dispatcher: Dispatcher,
  agentUrl: URL,
  options: { timeoutMs: number; signal: AbortSignal },
): Promise<AgentCard[]> {
  const under = (path: string) => `${agentUrl.origin}${path.replace(/\/+$/, '')}/${AGENT_CARD_PATH}`;
  const wellKnown = CARD_FILE.test(agentUrl.pathname) ? [] : [under(agentUrl.pathname), under('')];
  const failures: string[] = [];
  let cause: unknown;
  for (const place of new Set([...wellKnown, agentUrl.href])) {
    const url = new URL(place);
    const shown = url.origin + url.pathname;
    const headers = { accept: 'application/json', 'a2a-version': '1.0' };
    try {
      const request = { ...options, peer: 'the agent', url, method: 'GET', headers, maxBytes: MAX_CARD_BYTES };
      const { status, text } = await requestText(dispatcher, request);
      if (status === 200) return parseAgentCards(text, 'The answer');
      failures.push(`${shown} (HTTP ${status})`);
    } catch (error) {
      if (options.signal.aborted) throw abortErrorOf(options.signal);
      cause ??= error;
      failures.push(`${shown} (${messageOf(error)})`);
    }
  }
  throw new A2atError('card.unavailable', `No agent card at ${failures.join(' or ')}`, { cause });
}
