// The SDK's database store, on the tables that its own command makes.
import { execFileSync } from 'node:child_process';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { DatabaseTaskStore } from '@a2a-js/sdk/server/database';
import { Kysely, PostgresDialect } from 'kysely';
import pg from 'pg';

export function databaseStore(url: string): DatabaseTaskStore {
  const command = join(dirname(createRequire(import.meta.url).resolve('@a2a-js/sdk')), 'cli', 'a2a_db.js');
  execFileSync(process.execPath, [command, 'upgrade'], { env: { DATABASE_URL: url } });
  // Ten connections, as in our pool.
  const pool = new pg.Pool({ connectionString: url });
  return new DatabaseTaskStore(new Kysely({ dialect: new PostgresDialect({ pool }) }));
}
