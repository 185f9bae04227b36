import type { Dispatcher } from 'undici';
import { jsonOf, requestText, type IssuedToken } from '../../../net/src/index.js';
import { A2atError, isRecord } from '../../../protocol/src/index.js';
import type { LoginSettings } from './credentials-file.js';

const LOGIN_TIMEOUT_MS = 30_000;
const MAX_LOGIN_ANSWER_BYTES = 64 * 1024;
const RENEW_EARLY_SECONDS = 60;
const USUAL_TOKEN_FIELDS = ['accessSession', 'access_session', 'access_token', 'token'];

/** Logs in to an agent. Neither body reaches an error: a password may travel under any name. */
export async function logIn(
  dispatcher: Dispatcher,
  agent: string,
  settings: LoginSettings,
  signal: AbortSignal,
): Promise<IssuedToken> {
  const failure = (problem: string, options?: ConstructorParameters<typeof A2atError>[2]) =>
    new A2atError('auth.login_failed', `The login to ${JSON.stringify(agent)} failed: ${problem}`, options);
  const { status, text } = await requestText(dispatcher, {
    peer: 'its login service',
    url: new URL(settings.loginUrl),
    method: settings.method,
    headers: { 'content-type': settings.contentType, accept: 'application/json' },
    body: bodyOf(settings),
    signal,
    timeoutMs: LOGIN_TIMEOUT_MS,
    maxBytes: MAX_LOGIN_ANSWER_BYTES,
  }).catch((cause: A2atError) => {
    throw failure(cause.message, { cause, details: cause.details });
  });
  if (status < 200 || status > 299) throw failure(`HTTP ${status}`, { details: { httpStatus: status } });

  const answer = jsonOf(text);
  const token = [settings.tokenField, ...USUAL_TOKEN_FIELDS]
    .map((path) => valueAt(answer, path))
    .find((value): value is string => typeof value === 'string' && value.trim() !== '');
  if (!token) throw failure(`the answer is not JSON with a token at "${settings.tokenField}"; check token_field`);
  // A lifetime of a minute or less would otherwise mean a login for every request.
  const { tokenTtlSeconds } = settings;
  const usableSeconds = tokenTtlSeconds - Math.min(RENEW_EARLY_SECONDS, tokenTtlSeconds / 2);
  return { token: token.trim(), usableMs: usableSeconds * 1000 };
}

function bodyOf({ contentType, fields }: LoginSettings): string {
  if (/^application\/json/i.test(contentType)) return JSON.stringify(fields);
  const pairs = Object.entries(fields).map(([name, value]): [string, string] => [
    name,
    typeof value === 'string' ? value : value === null ? '' : JSON.stringify(value),
  ]);
  return new URLSearchParams(pairs).toString();
}

function valueAt(answer: unknown, path: string): unknown {
  const step = (value: unknown, key: string): unknown =>
    isRecord(value) ? value[key] : Array.isArray(value) ? value[Number(key)] : undefined;
  return step(answer, path) ?? path.split('.').reduce(step, answer);
}
