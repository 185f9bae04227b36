import { type TextResponse } from '../../net/src/index.js';
import { redactText } from '../../platform/src/index.js';
import { A2atError, isRecord, jsonOf, type JsonValue } from '../../protocol/src/index.js';

const MAX_REASON_CHARS = 500;

const CODES: Readonly<Record<number, string>> = {
  401: 'center.unauthorized',
  403: 'center.forbidden',
  404: 'center.not_found',
  409: 'center.conflict',
  429: 'center.rate_limited',
};

/** The error for a center's refusal. The HTTP status decides the code, and the body only adds to the message. */
export function refusalOf(
  center: string,
  action: string,
  response: TextResponse,
  secrets: readonly string[],
): A2atError {
  const { status, headers, text } = response;
  const body = jsonOf(text);
  const fields = isRecord(body) ? body : {};
  const isRedirect = status >= 300 && status < 400;
  const code =
    CODES[status] ?? (isRedirect ? 'center.redirected' : status < 500 ? 'center.rejected' : 'center.unavailable');
  const words = isRedirect ? 'redirects are not followed; set url to the final address' : reasonIn(body, text);
  const safe = (value: string) =>
    redactText(value, secrets)
      .replace(/\p{Cc}+/gu, ' ')
      .slice(0, MAX_REASON_CHARS)
      .trim();

  const details: Record<string, JsonValue> = { httpStatus: status };
  if (typeof fields.code === 'string') details.reason = safe(fields.code);
  if (typeof fields.event_index === 'number') details.eventIndex = fields.event_index;
  if (typeof headers['retry-after'] === 'string') details.retryAfter = safe(headers['retry-after']);
  const reason = safe(words);
  return new A2atError(code, `Cannot ${action}: ${center} answered HTTP ${status}${reason && ` (${reason})`}`, {
    details,
  });
}

export function invalidAnswer(center: string, action: string, expected: string): A2atError {
  return new A2atError('center.invalid_response', `Cannot ${action}: ${center} did not answer with ${expected}`);
}

/**
 * The reason that a refusal's body gives: the registry's `errors`, the orchestration center's `message`, FastAPI's
 * `detail`, or a problem's `title`.
 */
function reasonIn(body: unknown, text: string): string {
  if (!isRecord(body)) return text.trimStart().startsWith('<') ? '' : text;
  const listed = isRecord(body.errors) ? body.errors.error : undefined;
  return [listed ?? body.message ?? body.detail ?? body.title]
    .flat()
    .map((item) => (isRecord(item) ? (item.errorMessage ?? item.msg ?? item.message) : item))
    .filter((item) => typeof item === 'string')
    .join('; ');
}
