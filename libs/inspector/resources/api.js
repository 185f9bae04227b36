import { createContext } from 'preact';
import { useContext, useEffect, useState } from 'preact/hooks';

const API = new URL('../api/', import.meta.url);
const TIMEOUT_MS = 15_000;
const RETRY_MS = 1_500;
const changes = new EventTarget();

/** @typedef {Record<string, string | number | undefined>} Query */

/**
 * The function to call with the reason why a part of the page is out of date, or with an empty text once it has
 * recovered.
 */
export const Trouble = createContext(/** @type {(part: string, problem: string) => void} */ (() => undefined));

class Refusal extends Error {}

/** @param {Query} query */
export function searchOf(query) {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== '');
  return `?${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}`;
}

/** @param {string} path @param {RequestInit} [init] */
async function request(path, init) {
  const url = Object.assign(new URL(path, API), { username: '', password: '' });
  const response = await fetch(url, { ...init, signal: AbortSignal.timeout(TIMEOUT_MS) }).catch(() => {
    throw new Error('The app does not answer');
  });
  const text = await response.text();
  if (response.ok) return text;
  const isJson = response.headers.get('content-type')?.includes('json');
  const message = (isJson && JSON.parse(text).message) || `The app answered ${response.status}`;
  throw [400, 404, 409].includes(response.status) ? new Refusal(message) : new Error(message);
}

/** @param {string} action @param {string} id @param {object} body */
export async function act(action, id, body) {
  const init = { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) };
  await request(`run/${action}${searchOf({ id })}`, init).finally(() => changes.dispatchEvent(new Event('change')));
}

/**
 * The API's answer, kept up to date while the tab is visible. An answer that has not changed draws nothing.
 * @template T
 * @param {string} route
 * @param {Query} query
 * @param {number} everyMs With 0, it is asked again only when `version` changes.
 * @param {unknown} [version]
 * @returns {{ data?: T, refusal?: string }}
 */
export function useApi(route, query, everyMs, version) {
  const path = route + searchOf(query);
  const report = useContext(Trouble);
  const [answer, setAnswer] = useState(/** @type {{ data?: T, refusal?: string, text?: string }} */ ({}));
  useEffect(() => {
    let timer = 0;
    let latest = 0;
    const ask = async () => {
      clearTimeout(timer);
      const turn = ++latest;
      if (document.hidden) return;
      const outcome = await request(path)
        .then((text) => ({ text, data: JSON.parse(text) }))
        .catch((/** @type {Error} */ error) => error);
      if (turn !== latest) return;
      const isLost = outcome instanceof Error && !(outcome instanceof Refusal);
      report(path, isLost ? outcome.message : '');
      if (outcome instanceof Refusal) setAnswer({ refusal: outcome.message });
      else if (!(outcome instanceof Error)) setAnswer((old) => (old.text === outcome.text ? old : outcome));
      if (isLost || everyMs > 0) timer = setTimeout(ask, isLost ? RETRY_MS : everyMs);
    };
    void ask();
    changes.addEventListener('change', ask);
    document.addEventListener('visibilitychange', ask);
    return () => {
      latest++;
      clearTimeout(timer);
      report(path, '');
      changes.removeEventListener('change', ask);
      document.removeEventListener('visibilitychange', ask);
    };
  }, [path, everyMs, version]);
  return answer;
}
