/** gRPC's statuses, each with its number and the HTTP status that stands for it. */
export const STATUSES = {
  INVALID_ARGUMENT: { grpc: 3, http: 400 },
  NOT_FOUND: { grpc: 5, http: 404 },
  PERMISSION_DENIED: { grpc: 7, http: 403 },
  RESOURCE_EXHAUSTED: { grpc: 8, http: 429 },
  FAILED_PRECONDITION: { grpc: 9, http: 400 },
  ABORTED: { grpc: 10, http: 409 },
  INTERNAL: { grpc: 13, http: 500 },
  UNAVAILABLE: { grpc: 14, http: 503 },
  UNAUTHENTICATED: { grpc: 16, http: 401 },
} as const;

export interface ErrorEntry {
  /** What happened, and what to do. */
  readonly meaning: string;
  /** The status of a request that fails with this code, at an agent or at the console. */
  readonly status?: keyof typeof STATUSES;
  /** The HTTP status, where it is not the usual one of `status`. */
  readonly http?: number;
  readonly jsonRpc?: number;
  /** How an agent's caller sees the code: its request is refused, or its task ends. Unset, the caller never does. */
  readonly caller?: 'refusal' | 'ending';
  /** The reason under which A2A refuses the request, for a code that is not itself `a2a.<reason>`. */
  readonly refusedAs?: 'RESOURCE_EXHAUSTED' | 'UNAVAILABLE';
  /** A handler may let this error pass. Its task then fails with the code and this text, not with `agent.failed`. */
  readonly toldAs?: string;
  /** An agent that `accepts` a scenario rejects the task with this error, since the sender's text is at fault. */
  readonly isSendersFault?: true;
}

/** Entries by code. A text alone is the meaning. A `<part>` in a code stands for many values. */
export const codes = <Code extends string>(entries: Record<Code, string | ErrorEntry>) => entries;

export const ending = (meaning: string, more?: Partial<ErrorEntry>): ErrorEntry => ({
  meaning,
  caller: 'ending',
  ...more,
});

export const answered = (status: ErrorEntry['status'], meaning: string): ErrorEntry => ({ meaning, status });
