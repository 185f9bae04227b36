import { A2A_ERROR_DOMAIN, A2AError, ERROR_INFO_TYPE } from '@a2a-js/sdk/errors';
import { logError, type A2atLogger } from '../../../platform/src/index.js';
import { A2atError, ERROR_CODES, statusesOf, type RefusalReason, type Statuses } from '../../../protocol/src/index.js';

const codeOf = (reason: string) => `a2a.${reason.toLowerCase()}`;
const isReason = (reason: string): reason is RefusalReason => !!ERROR_CODES.get(codeOf(reason))?.jsonRpc;

/** Gateways and retry logic act on these HTTP statuses, so JSON-RPC gives them too, in place of 200. */
const HTTP_LEVEL_STATUSES = [401, 403, 413, 429, 503];

const REASON_BY_HTTP_STATUS: Record<number, RefusalReason> = {
  401: 'UNAUTHENTICATED',
  403: 'PERMISSION_DENIED',
  404: 'METHOD_NOT_FOUND',
  413: 'PAYLOAD_TOO_LARGE',
  429: 'RESOURCE_EXHAUSTED',
  503: 'UNAVAILABLE',
};

interface RefusalOptions {
  readonly metadata?: Readonly<Record<string, string>>;
  readonly httpStatus?: number;
  readonly retryAfterSeconds?: number;
  readonly cause?: unknown;
}

/** An error whose message a caller may see. */
export class Refusal extends A2atError {
  private readonly status: Statuses;
  readonly metadata: RefusalOptions['metadata'];
  readonly httpStatus: number;
  readonly retryAfterSeconds: number | undefined;

  constructor(
    readonly reason: RefusalReason,
    message: string,
    options: RefusalOptions = {},
  ) {
    super(codeOf(reason), message, options);
    this.status = statusesOf(this.code)!;
    this.metadata = options.metadata;
    this.httpStatus = options.httpStatus ?? this.status.http;
    this.retryAfterSeconds = options.retryAfterSeconds;
  }

  /** What a guard's or a middleware's HTTP status means. */
  static ofHttpStatus(httpStatus: number, message: string, retryAfterSeconds?: number): Refusal {
    const reason = REASON_BY_HTTP_STATUS[httpStatus] ?? (httpStatus < 500 ? 'INVALID_REQUEST' : 'INTERNAL_ERROR');
    return new Refusal(reason, message, { httpStatus, retryAfterSeconds });
  }

  get grpcCode(): number {
    return this.status.grpc;
  }

  get jsonRpcHttpStatus(): number {
    const { httpStatus } = this;
    return HTTP_LEVEL_STATUSES.includes(httpStatus) || httpStatus !== this.status.http ? httpStatus : 200;
  }

  /** The `google.rpc.Status` envelope of HTTP+JSON. */
  toStatus(): object {
    const { httpStatus: code, message } = this;
    return { error: { code, status: this.status.name, message, details: [this.errorInfo()] } };
  }

  /** The `error` member of a JSON-RPC response. A2A 0.3 has no list of details. */
  toJsonRpc({ legacy = false } = {}): object {
    const code = ERROR_CODES.get(this.code)?.jsonRpc;
    return { code, message: this.message, data: legacy ? undefined : [this.errorInfo()] };
  }

  private errorInfo(): object {
    return { '@type': ERROR_INFO_TYPE, reason: this.reason, domain: A2A_ERROR_DOMAIN, metadata: this.metadata };
  }
}

/** What a caller is told of an error. An unexpected one is logged, and its text stays here. */
export function refusalOf(error: unknown, logger: A2atLogger): Refusal {
  if (error instanceof Refusal) return error;
  if (error instanceof A2AError && error.reason !== 'INTERNAL_ERROR' && isReason(error.reason)) {
    return new Refusal(error.reason, error.message, { metadata: error.metadata, cause: error });
  }
  const reason = A2atError.is(error) ? ERROR_CODES.get(error.code)?.refusedAs : undefined;
  if (reason) {
    const { message, details } = error as A2atError;
    const retryAfterSeconds = typeof details.retryAfterSeconds === 'number' ? details.retryAfterSeconds : 1;
    return new Refusal(reason, message, { retryAfterSeconds, cause: error });
  }
  logError(logger, 'REQUEST_FAILED', error);
  return new Refusal('INTERNAL_ERROR', 'Internal error', { cause: error });
}
