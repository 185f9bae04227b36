import { A2A_ERROR_DOMAIN, A2AError, ERROR_INFO_TYPE } from '@a2a-js/sdk/errors';
import { logError, type A2atLogger } from '../../../platform/src/index.js';
import { A2atError } from '../../../protocol/src/index.js';

const GRPC_CODES = {
  INVALID_ARGUMENT: 3,
  NOT_FOUND: 5,
  PERMISSION_DENIED: 7,
  RESOURCE_EXHAUSTED: 8,
  FAILED_PRECONDITION: 9,
  INTERNAL: 13,
  UNAVAILABLE: 14,
  UNAUTHENTICATED: 16,
} as const;

interface Row {
  readonly http: number;
  readonly status: keyof typeof GRPC_CODES;
  readonly jsonRpc: number;
  /** Gateways and retry logic act on these, so JSON-RPC gives the HTTP status too, in place of 200. */
  readonly atHttpLevel?: true;
}

/** Every way of saying no, by its `ErrorInfo` reason, for all bindings. */
const REFUSALS = {
  TASK_NOT_FOUND: { http: 404, status: 'NOT_FOUND', jsonRpc: -32001 },
  TASK_NOT_CANCELABLE: { http: 400, status: 'FAILED_PRECONDITION', jsonRpc: -32002 },
  PUSH_NOTIFICATION_NOT_SUPPORTED: { http: 400, status: 'FAILED_PRECONDITION', jsonRpc: -32003 },
  UNSUPPORTED_OPERATION: { http: 400, status: 'FAILED_PRECONDITION', jsonRpc: -32004 },
  CONTENT_TYPE_NOT_SUPPORTED: { http: 400, status: 'INVALID_ARGUMENT', jsonRpc: -32005 },
  INVALID_AGENT_RESPONSE: { http: 500, status: 'INTERNAL', jsonRpc: -32006 },
  EXTENDED_AGENT_CARD_NOT_CONFIGURED: { http: 400, status: 'FAILED_PRECONDITION', jsonRpc: -32007 },
  EXTENSION_SUPPORT_REQUIRED: { http: 400, status: 'FAILED_PRECONDITION', jsonRpc: -32008 },
  VERSION_NOT_SUPPORTED: { http: 400, status: 'FAILED_PRECONDITION', jsonRpc: -32009 },
  JSON_PARSE: { http: 400, status: 'INVALID_ARGUMENT', jsonRpc: -32700 },
  INVALID_REQUEST: { http: 400, status: 'INVALID_ARGUMENT', jsonRpc: -32600 },
  METHOD_NOT_FOUND: { http: 404, status: 'NOT_FOUND', jsonRpc: -32601 },
  INVALID_PARAMS: { http: 400, status: 'INVALID_ARGUMENT', jsonRpc: -32602 },
  INTERNAL_ERROR: { http: 500, status: 'INTERNAL', jsonRpc: -32603 },
  UNAUTHENTICATED: { http: 401, status: 'UNAUTHENTICATED', jsonRpc: -32000, atHttpLevel: true },
  PERMISSION_DENIED: { http: 403, status: 'PERMISSION_DENIED', jsonRpc: -32000, atHttpLevel: true },
  PAYLOAD_TOO_LARGE: { http: 413, status: 'RESOURCE_EXHAUSTED', jsonRpc: -32600, atHttpLevel: true },
  RESOURCE_EXHAUSTED: { http: 429, status: 'RESOURCE_EXHAUSTED', jsonRpc: -32603, atHttpLevel: true },
  UNAVAILABLE: { http: 503, status: 'UNAVAILABLE', jsonRpc: -32603, atHttpLevel: true },
} as const satisfies Record<string, Row>;

export type Reason = keyof typeof REFUSALS;

const REASON_BY_CODE: Record<string, Reason> = {
  'server.busy': 'RESOURCE_EXHAUSTED',
  'server.unavailable': 'UNAVAILABLE',
};

const REASON_BY_HTTP_STATUS: Record<number, Reason> = {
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
  private readonly row: Row;
  readonly metadata: RefusalOptions['metadata'];
  readonly httpStatus: number;
  readonly retryAfterSeconds: number | undefined;

  constructor(
    readonly reason: Reason,
    message: string,
    options: RefusalOptions = {},
  ) {
    super(`a2a.${reason.toLowerCase()}`, message, options);
    this.row = REFUSALS[reason];
    this.metadata = options.metadata;
    this.httpStatus = options.httpStatus ?? this.row.http;
    this.retryAfterSeconds = options.retryAfterSeconds;
  }

  /** What a guard's or a middleware's HTTP status means. */
  static ofHttpStatus(httpStatus: number, message: string, retryAfterSeconds?: number): Refusal {
    const reason = REASON_BY_HTTP_STATUS[httpStatus] ?? (httpStatus < 500 ? 'INVALID_REQUEST' : 'INTERNAL_ERROR');
    return new Refusal(reason, message, { httpStatus, retryAfterSeconds });
  }

  get grpcCode(): number {
    return GRPC_CODES[this.row.status];
  }

  get jsonRpcHttpStatus(): number {
    return this.row.atHttpLevel || this.httpStatus !== this.row.http ? this.httpStatus : 200;
  }

  /** The `google.rpc.Status` envelope of HTTP+JSON. */
  toStatus(): object {
    const { httpStatus: code, message } = this;
    return { error: { code, status: this.row.status, message, details: [this.errorInfo()] } };
  }

  /** The `error` member of a JSON-RPC response. A2A 0.3 has no list of details. */
  toJsonRpc({ legacy = false } = {}): object {
    return { code: this.row.jsonRpc, message: this.message, data: legacy ? undefined : [this.errorInfo()] };
  }

  private errorInfo(): object {
    return { '@type': ERROR_INFO_TYPE, reason: this.reason, domain: A2A_ERROR_DOMAIN, metadata: this.metadata };
  }
}

/** What a caller is told of an error. An unexpected one is logged, and its text stays here. */
export function refusalOf(error: unknown, logger: A2atLogger): Refusal {
  if (error instanceof Refusal) return error;
  if (error instanceof A2AError && error.reason !== 'INTERNAL_ERROR' && Object.hasOwn(REFUSALS, error.reason)) {
    return new Refusal(error.reason as Reason, error.message, { metadata: error.metadata, cause: error });
  }
  const reason = A2atError.is(error) ? REASON_BY_CODE[error.code] : undefined;
  if (reason) {
    const { message, details } = error as A2atError;
    const retryAfterSeconds = typeof details.retryAfterSeconds === 'number' ? details.retryAfterSeconds : 1;
    return new Refusal(reason, message, { retryAfterSeconds, cause: error });
  }
  logError(logger, 'REQUEST_FAILED', error);
  return new Refusal('INTERNAL_ERROR', 'Internal error', { cause: error });
}
