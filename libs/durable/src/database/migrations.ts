import { A2atError } from '../../../protocol/src/index.js';
import type { OlderReplicas } from './older-replicas.js';
import type { Queryable } from './sql.js';

/** Rises only with a change that replicas of an earlier release could not run beside. */
export const FORMAT_VERSION = 2;

/** One feature's tables, in the schema `a2at`. A released step never changes: a later change is a further step. */
export interface Migrations {
  readonly feature: string;
  /** SQL scripts, applied once each and in order. */
  readonly steps: readonly string[];
}

const MIGRATION_LOCK = 0x61326174;

const BOOKKEEPING = `
  CREATE SCHEMA IF NOT EXISTS a2at;
  CREATE TABLE a2at.migrations (
    feature text NOT NULL,
    step integer NOT NULL,
    format_version integer NOT NULL,
    applied_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (feature, step)
  )`;

/**
 * Applies the missing migrations; run it in a transaction. Replicas that start together take a lock, and all but the
 * first find nothing to do. It resolves with false, and changes nothing, while a replica of an earlier format may still
 * be running.
 */
export async function migrate(
  transaction: Queryable,
  all: readonly Migrations[],
  older: OlderReplicas,
): Promise<boolean> {
  await transaction.query('SELECT pg_advisory_xact_lock($1)', [MIGRATION_LOCK]);
  const existing = await transaction.query(
    `SELECT FROM pg_tables WHERE schemaname = 'a2at' AND tablename = 'migrations'`,
  );
  if (existing.rowCount === 0) await transaction.query(BOOKKEEPING);
  const { rows: applied } = await transaction.query<{ feature: string; steps: number; format: number }>(
    'SELECT feature, max(step) AS steps, max(format_version) AS format FROM a2at.migrations GROUP BY feature',
  );
  const format = Math.max(0, ...applied.map((row) => row.format));
  if (format > FORMAT_VERSION) {
    const problem = `The database has format version ${format}, and this release reads up to ${FORMAT_VERSION}`;
    throw new A2atError('store.newer_format', `${problem}. Upgrade nestjs-a2at.`);
  }
  if (format > 0 && format < FORMAT_VERSION && !(await older.haveGone(transaction, format))) return false;
  for (const { feature, steps } of all) {
    const done = applied.find((row) => row.feature === feature)?.steps ?? 0;
    for (const [index, script] of steps.entries()) {
      if (index < done) continue;
      await transaction.query(script);
      await transaction.query('INSERT INTO a2at.migrations VALUES ($1, $2, $3)', [feature, index + 1, FORMAT_VERSION]);
    }
  }
  return true;
}
