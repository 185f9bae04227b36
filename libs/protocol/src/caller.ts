/** Who asked for a task or a run. `id` and `tenant` together scope what the caller can see. */
export interface Caller {
  readonly id: string;
  readonly tenant?: string;
  readonly claims: Readonly<Record<string, unknown>>;
}

/** The caller of a server with no guard. All such requests share one scope. */
export const ANONYMOUS_CALLER: Caller = Object.freeze({ id: '', claims: Object.freeze({}) });
