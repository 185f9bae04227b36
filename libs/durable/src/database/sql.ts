import { logError, type A2atLogger, type LogFields } from '../../../platform/src/index.js';
import { A2atError, hasCode, messageOf } from '../../../protocol/src/index.js';

export interface QueryResult<Row> {
  readonly rows: Row[];
  readonly rowCount: number;
}

/** The pool, or one transaction. */
export interface Queryable {
  /** Rejects with `server.unavailable` if the database cannot be reached, and otherwise with `store.failed`. */
  query<Row = Record<string, unknown>>(text: string, values?: readonly unknown[]): Promise<QueryResult<Row>>;
}

export const UNAVAILABLE = 'server.unavailable';

// Connection lost, out of resources, shutting down, timed out, or a standby that is not promoted yet.
const PASSING_SQL_STATE = /^(08|53|57|58|25006|25P03)/;

export function databaseError(cause: unknown): A2atError {
  if (A2atError.is(cause)) return cause;
  const { code, severity } = cause as { code?: string; severity?: string };
  // Only an answer from the server has a severity.
  if (!severity || !code || PASSING_SQL_STATE.test(code)) {
    return new A2atError(UNAVAILABLE, 'The database is unavailable', { cause });
  }
  return new A2atError('store.failed', `The database refused: ${messageOf(cause)}`, {
    cause,
    details: { sqlState: code },
  });
}

export function isUnavailable(error: unknown): boolean {
  return hasCode(error, UNAVAILABLE);
}

/** Logs an error of background work. An outage is left out, since the lease reports that once for all. */
export function logUnlessOutage(logger: A2atLogger, tag: string, error: unknown, fields?: LogFields): void {
  if (!isUnavailable(error)) logError(logger, tag, error, fields);
}

interface PgQueryable {
  query(text: string, values?: unknown[]): Promise<{ rows: unknown[]; rowCount: number | null }>;
}

/** The driver's pool or client, with coded errors. */
export function queryable(target: PgQueryable): Queryable {
  return {
    async query<Row>(text: string, values?: readonly unknown[]) {
      try {
        const { rows, rowCount } = await target.query(text, values as unknown[] | undefined);
        return { rows: rows as Row[], rowCount: rowCount ?? 0 };
      } catch (error) {
        throw databaseError(error);
      }
    },
  };
}
