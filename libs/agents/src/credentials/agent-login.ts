import { DEFAULT_TTL_SECONDS, issued, type IssuedToken, type LoginAttempt } from '../../../net/src/index.js';
import { isRecord, jsonOf } from '../../../protocol/src/index.js';
import type { LoginEntry } from './credential-entries.js';

const USUAL_TOKEN_FIELDS = ['accessSession', 'access_session', 'access_token', 'token'];

/**
 * Logs in at a `login_url`. No error quotes the body of the request or the response, since any field may hold a
 * password.
 */
export async function logIn(attempt: LoginAttempt, entry: LoginEntry): Promise<IssuedToken> {
  const { status, text } = await attempt.send({
    url: new URL(entry.loginUrl),
    method: entry.method,
    headers: { 'content-type': entry.contentType, accept: 'application/json' },
    body: bodyOf(entry),
  });
  if (status < 200 || status > 299) throw attempt.failure(`HTTP ${status}`, { details: { httpStatus: status } });

  const answer = jsonOf(text);
  const token = [entry.tokenField, ...USUAL_TOKEN_FIELDS]
    .map((path) => valueAt(answer, path))
    .find((value): value is string => typeof value === 'string' && value.trim() !== '');
  if (!token) throw attempt.failure(`the answer is not JSON with a token at "${entry.tokenField}"; check token_field`);
  const besideToken = entry.tokenField.replace(/[^.]*$/, 'expires_in');
  const expiresIn = Number(valueAt(answer, besideToken) ?? valueAt(answer, 'expires_in'));
  // No standard defines this response, so a large `expires_in` may be milliseconds or a date, and is not believed.
  return issued(token.trim(), entry.tokenTtlSeconds, Math.min(expiresIn, DEFAULT_TTL_SECONDS));
}

function bodyOf({ contentType, fields }: LoginEntry): string {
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
