import { CLAIM_SECONDS, type ProofClaims } from '../../../engine/src/index.js';
import type { Migrations, Queryable } from '../database/index.js';

export const dispatchMigrations: Migrations = {
  feature: 'dispatch',
  steps: [
    `CREATE TABLE a2at.dispatch_claims (
       execution_id text PRIMARY KEY,
       holder text NOT NULL,
       claimed_at timestamptz NOT NULL DEFAULT now()
     );
     CREATE INDEX dispatch_claims_age ON a2at.dispatch_claims (claimed_at)`,
  ],
};

/** The orchestration center's proofs that any replica has taken. */
export class PostgresProofClaims implements ProofClaims {
  constructor(private readonly database: Queryable) {}

  async claim(executionId: string, holder: string): Promise<boolean> {
    await this.database.query(
      `DELETE FROM a2at.dispatch_claims WHERE execution_id IN (
         SELECT execution_id FROM a2at.dispatch_claims WHERE claimed_at < now() - $1 * interval '1 s'
         FOR UPDATE SKIP LOCKED)`,
      [CLAIM_SECONDS],
    );
    const { rowCount } = await this.database.query(
      `INSERT INTO a2at.dispatch_claims AS claims (execution_id, holder) VALUES ($1, $2)
       ON CONFLICT (execution_id) DO UPDATE SET holder = $2 WHERE claims.holder = $2`,
      [executionId, holder],
    );
    return rowCount === 1;
  }
}
