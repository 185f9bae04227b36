import type { ExecutionEvent, ReportQueue } from '../../../centers/src/reporting/index.js';
import type { Database, Migrations } from '../database/index.js';

export const reportingMigrations: Migrations = {
  feature: 'reporting',
  steps: [
    `CREATE TABLE a2at.report_events (
       execution_id text NOT NULL,
       seq integer NOT NULL,
       replica_id text NOT NULL,
       position bigint GENERATED ALWAYS AS IDENTITY UNIQUE,
       event text NOT NULL,
       PRIMARY KEY (execution_id, seq)
     )`,
  ],
};

/**
 * A queue of report events that outlives the process. A replica sends its own events and those of dead replicas. It
 * always begins at a run's lowest number, so two replicas that send for the same run can only repeat events, which the
 * center ignores.
 */
export class PostgresReportQueue implements ReportQueue {
  readonly isDurable = true;

  constructor(private readonly database: Database) {}

  async append(events: readonly ExecutionEvent[]): Promise<void> {
    await this.database.query(
      `INSERT INTO a2at.report_events (replica_id, execution_id, seq, event)
       SELECT $1, * FROM unnest($2::text[], $3::integer[], $4::text[])
       ON CONFLICT (execution_id, seq) DO NOTHING`,
      [
        this.database.replicaId,
        events.map(({ subject }) => subject),
        events.map(({ seq }) => seq),
        events.map((event) => JSON.stringify(event)),
      ],
    );
  }

  async peek(limit: number): Promise<ExecutionEvent[]> {
    const { rows } = await this.database.query<{ event: string }>(
      `SELECT event FROM a2at.report_events
       WHERE execution_id = (
         SELECT execution_id FROM a2at.report_events queued
         WHERE replica_id = $1 OR NOT EXISTS (SELECT FROM a2at.replicas WHERE id = queued.replica_id)
         ORDER BY position LIMIT 1)
       ORDER BY seq LIMIT $2`,
      [this.database.replicaId, limit],
    );
    return rows.map(({ event }) => JSON.parse(event) as ExecutionEvent);
  }

  async remove(executionId: string, throughSeq?: number): Promise<void> {
    await this.database.query('DELETE FROM a2at.report_events WHERE execution_id = $1 AND seq <= coalesce($2, seq)', [
      executionId,
      throughSeq,
    ]);
  }

  async size(): Promise<number> {
    const { rows } = await this.database.query<{ size: number }>(
      'SELECT count(*)::integer AS size FROM a2at.report_events',
    );
    return rows[0]?.size ?? 0;
  }
}
