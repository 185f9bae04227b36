import { log, type A2atLogger } from '../../../platform/src/index.js';
import type { Database } from '../database/index.js';

/** Which versions of control points the live replicas have, so that a run that waits for one can say so. */
export class RunVersions {
  constructor(private readonly database: Database) {}

  /** Publishes this replica's versions. They are deleted with its lease, so offer them again after losing that. */
  async offer(versions: readonly string[]): Promise<void> {
    if (versions.length === 0) return;
    await this.database.query(
      'INSERT INTO a2at.replica_versions SELECT id, unnest($2::text[]) FROM a2at.replicas WHERE id = $1 ON CONFLICT DO NOTHING',
      [this.database.replicaId, versions],
    );
  }

  async isMissing(version: string): Promise<boolean> {
    return (
      (await this.database.query('SELECT FROM a2at.replica_versions WHERE version = $1', [version])).rowCount === 0
    );
  }

  async warnOfMissing(logger: A2atLogger): Promise<void> {
    const { rows } = await this.database.query<{ controlPoint: string; count: number }>(
      `SELECT version AS "controlPoint", count(*)::integer FROM a2at.runs WHERE ended_at IS NULL AND version IS NOT NULL
       GROUP BY 1 HAVING version NOT IN (SELECT version FROM a2at.replica_versions)`,
    );
    /** @log Runs wait for a version of a control point that no replica has. It is logged once a minute. */
    for (const fields of rows) log(logger, 'warn', 'CONTROL_POINT_MISSING', fields);
  }
}
