import { A2A_ERROR_CODE, A2AError, restStatusFor, toRestErrorBody } from '@a2a-js/sdk/errors';
import { isSensitiveKey, redactText, redactValue } from '../../platform/src/index.js';
import {
  A2atError,
  causesOf,
  hasCode,
  isRecord,
  messageOf,
  TOO_DEEP,
  type JsonObject,
} from '../../protocol/src/index.js';

/** @internal A refusal as a binding saw it. */
export interface Refusal {
  readonly agent?: string;
  /** A `google.rpc.Status` or a JSON-RPC error object, where the answer had one. */
  readonly error?: Readonly<Record<string, unknown>>;
  readonly httpStatus?: number;
  /** The HTTP status that stands for a gRPC status. */
  readonly equivalentStatus?: number;
  readonly headers?: Readonly<Record<string, unknown>>;
  readonly secrets?: readonly string[];
}

const MAX_TEXT_CHARS = 2_000;
const MAX_NAME_CHARS = 100;

const RPC_REASONS = new Map<unknown, string>([
  ...Object.entries(A2A_ERROR_CODE).map(([reason, code]) => [code, reason] as const),
  [A2A_ERROR_CODE.EXTENDED_CARD_NOT_CONFIGURED, 'EXTENDED_AGENT_CARD_NOT_CONFIGURED'],
]);

const isErrorStatus = (value: unknown): value is number => typeof value === 'number' && value >= 400 && value <= 599;

/**
 * An agent, or a gateway before it, refused a request, which is also logged as `A2A_ERROR`. The code is `a2a.<reason>`,
 * or `a2a.http.<status>` where the answer gave no reason. `details` holds `httpStatus`, `code`, `status`, `reason`,
 * `domain`, `details` and `retryAfter`, each only where it was received.
 */
export class RemoteA2AError extends A2atError {
  override name = 'RemoteA2AError';
  /** The name on the agent's card. */
  readonly agent: string | undefined;
  /** The status that was observed, or the envelope's where an error came under HTTP 200. gRPC has none. */
  readonly httpStatus: number | undefined;
  /** Such as `INVALID_ARGUMENT`. */
  readonly status: string | undefined;
  /** The ErrorInfo's reason, such as `INVALID_PARAMS`. */
  readonly reason: string | undefined;
  /** The ErrorInfo's domain. */
  readonly domain: string | undefined;
  /** The `Retry-After` header. The client does not send a refused message again by itself. */
  readonly retryAfter: string | undefined;
  /** The answer's headers, without those that may hold a credential. */
  readonly headers: Readonly<Record<string, string>>;
  /** @internal The HTTP status of this kind of refusal on any binding. */
  readonly equivalentStatus: number | undefined;

  /** @internal */
  constructor({ agent, error = {}, headers = {}, secrets = [], ...observed }: Refusal) {
    const textOf = (value: unknown, limit = MAX_NAME_CHARS) =>
      typeof value === 'string' && value.trim() ? redactText(value, secrets).slice(0, limit) : undefined;
    const details = redactValue([error.details ?? error.data].flat().filter(isRecord), secrets);
    const info = details.find((detail) => typeof detail.reason === 'string');
    const reason = textOf(info?.reason) ?? RPC_REASONS.get(error.code);
    const ownStatus = isErrorStatus(error.code) && observed.httpStatus === 200 ? error.code : undefined;
    const httpStatus = ownStatus ?? observed.httpStatus;
    const equivalentStatus = observed.equivalentStatus ?? httpStatus;
    const facts = {
      httpStatus,
      code: typeof error.code === 'number' ? error.code : undefined,
      status: textOf(error.status),
      reason,
      domain: textOf(info?.domain),
      details: details.length > 0 ? details : undefined,
      retryAfter: textOf(headers['retry-after']),
    };
    const who = agent === undefined ? 'The agent' : JSON.stringify(agent);
    const answered = `${who} answered ${facts.status ?? `HTTP ${httpStatus}`}`;
    const target = textOf(redirectTargetOf(httpStatus, headers), MAX_TEXT_CHARS);
    const message = target
      ? `${answered}, a redirect to ${target}. None is followed, so its card must give the URL that answers`
      : (textOf(error.message, MAX_TEXT_CHARS) ?? answered);
    super(codeOf(reason, equivalentStatus), message, {
      details: Object.fromEntries(Object.entries(facts).filter(([, fact]) => fact !== undefined)) as JsonObject,
    });
    this.agent = agent;
    this.httpStatus = httpStatus;
    this.equivalentStatus = equivalentStatus;
    this.status = facts.status;
    this.reason = reason;
    this.domain = facts.domain;
    this.retryAfter = facts.retryAfter;
    const shown = Object.entries(headers).filter(([name]) => !isSensitiveKey(name) && !name.endsWith('-bin'));
    this.headers = Object.fromEntries(shown.map(([name, value]) => [name, redactText(String(value), secrets)]));
  }

  /** The first refusal in an error's chain of causes. An error of `@a2a-js/sdk` is given in this form too. */
  static findIn(error: unknown): RemoteA2AError | undefined {
    for (const link of causesOf(error)) {
      if (A2atError.is(link) && link.name === 'RemoteA2AError') return link as RemoteA2AError;
      if (link instanceof A2AError) {
        const httpStatus = restStatusFor(link);
        return new RemoteA2AError({ httpStatus, error: { ...toRestErrorBody(link, httpStatus).error } });
      }
    }
    return undefined;
  }
}

/** Where a redirect points, without the parts of a URL that may hold a credential. */
export function redirectTargetOf(status = 0, { location }: Readonly<Record<string, unknown>>): string | undefined {
  if (status < 300 || status > 399 || typeof location !== 'string') return undefined;
  return location.replace(/[?#].*/s, '').replace(/\/\/[^/]*@/, '//');
}

function codeOf(reason: string | undefined, status: number | undefined): string {
  const words = reason?.toLowerCase().match(/[a-z0-9]+/g);
  if (words) return `a2a.${words.join('_')}`;
  return status === undefined || status < 300 ? 'a2a.remote_error' : `a2a.http.${status}`;
}

/** The HTTP status that stands for an agent's refusal on any binding. Undefined for any other error. */
export const refusalStatusOf = (error: unknown) =>
  error instanceof RemoteA2AError ? error.equivalentStatus : undefined;

const TRANSIENT_CODES = ['net.failed', 'net.unreachable', 'net.timeout'];
const TRANSIENT_STATUSES = [408, 429, 502, 503, 504];

/** True for a failure of the network or a gateway, or an overload, which may have passed by the next try. */
export function isTransient(error: unknown): boolean {
  if (error instanceof RemoteA2AError) {
    const status = error.equivalentStatus ?? 0;
    return TRANSIENT_STATUSES.includes(status) || error.retryAfter !== undefined;
  }
  return A2atError.is(error) && TRANSIENT_CODES.includes(error.code);
}

export function invalidResponse(agent: string, problem: string): A2atError {
  return new A2atError('remote.invalid_response', `${JSON.stringify(agent)} ${problem}`);
}

/** The error of a call whose answer breaks the limits on a document's size or depth. */
export function pastLimits(agent: string, error: unknown): A2atError {
  if (hasCode(error, TOO_DEEP)) return invalidResponse(agent, 'sent an answer that is nested too deep');
  return new A2atError('remote.response_too_large', `${messageOf(error)} (agent ${JSON.stringify(agent)})`);
}

export function responseTooLarge(agent: string, maxBytes: number): A2atError {
  const message = `The answer of ${JSON.stringify(agent)} is over ${maxBytes} bytes; see max-response-bytes`;
  return new A2atError('remote.response_too_large', message);
}
