import { hash } from 'node:crypto';
import type { NegotiationState, NegotiationStateStore } from '../../../content/src/index.js';
import type { Database } from '../database/index.js';

// Each update deletes more expired rows than it can add, which bounds the table without a timer.
const PURGED_PER_UPDATE = 20;

export interface PostgresNegotiationStoreOptions {
  /** Opened with `taskMigrations`. */
  readonly database: Database;
  /** How long a negotiation is kept after its last change. */
  readonly retentionSeconds: number;
}

/** The state of stateful negotiations, shared by all replicas. */
export class PostgresNegotiationStore implements NegotiationStateStore {
  constructor(private readonly options: PostgresNegotiationStoreOptions) {}

  async update(
    id: string,
    change: (current: NegotiationState | undefined) => NegotiationState,
  ): Promise<NegotiationState> {
    const { database, retentionSeconds } = this.options;
    // The id is hashed, since a peer chooses it and may use characters that a text column cannot hold.
    const key = hash('sha256', JSON.stringify(id), 'base64url');
    await database.query(
      `DELETE FROM a2at.negotiations WHERE key IN (
         SELECT key FROM a2at.negotiations WHERE changed_at < now() - make_interval(secs => $1)
         LIMIT ${PURGED_PER_UPDATE} FOR UPDATE SKIP LOCKED)`,
      [retentionSeconds],
    );
    return database.transaction(async (transaction) => {
      // An advisory lock, since there may be no row to lock yet.
      await transaction.query('SELECT pg_advisory_xact_lock(hashtextextended($1, 0))', [key]);
      const { rows } = await transaction.query<{ state: string }>(
        'SELECT state FROM a2at.negotiations WHERE key = $1',
        [key],
      );
      const next = change(rows[0] && (JSON.parse(rows[0].state) as NegotiationState));
      await transaction.query(
        `INSERT INTO a2at.negotiations VALUES ($1, $2, now())
         ON CONFLICT (key) DO UPDATE SET state = excluded.state, changed_at = excluded.changed_at`,
        [key, JSON.stringify(next)],
      );
      return next;
    });
  }
}
