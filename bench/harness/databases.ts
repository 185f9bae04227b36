import pg from 'pg';
import { findPrograms, LocalPostgres } from '../../apps/rigs/local-servers/src/index.js';

/** Why a row cannot run on this machine. */
export class Skipped extends Error {}

export interface DatabaseCost {
  readonly walKiB: number;
  readonly ms: number;
}

/** A PostgreSQL server with the default settings, so each commit waits for the disk. */
export class Databases {
  private readonly server: LocalPostgres;
  private count = 0;

  constructor() {
    try {
      this.server = new LocalPostgres(findPrograms(['initdb']).initdb);
    } catch (cause) {
      throw new Skipped((cause as Error).message, { cause });
    }
  }

  async start(): Promise<void> {
    await this.server.start();
  }

  /** Restarts the server with what `costOf` reads. */
  async countStatements(): Promise<void> {
    await this.server.query(`ALTER SYSTEM SET shared_preload_libraries = 'pg_stat_statements'`);
    await this.server.crash();
    await this.server.resume();
    await this.server.query('CREATE EXTENSION pg_stat_statements');
    await this.server.query('ALTER ROLE postgres SET pg_stat_statements.track_planning = on');
  }

  /** The URL of a new database. */
  async create(): Promise<string> {
    const name = `bench_${this.count++}`;
    await this.server.query(`CREATE DATABASE ${name}`);
    return new URL(name, this.server.url).href;
  }

  /** The whole server's WAL, and its time to plan and execute the statements about tasks. */
  async costOf(work: () => Promise<unknown>): Promise<DatabaseCost> {
    const [before] = await this.server.query<{ lsn: string }>(
      'SELECT pg_stat_statements_reset(), pg_current_wal_insert_lsn() AS lsn',
    );
    await work();
    const [cost] = await this.server.query<DatabaseCost>(
      `SELECT (pg_current_wal_insert_lsn() - '${before!.lsn}')::float8 / 1024 AS "walKiB",
         sum(total_plan_time + total_exec_time) AS ms FROM pg_stat_statements WHERE query LIKE '%task%'`,
    );
    return cost!;
  }

  close(): Promise<void> {
    return this.server.close();
  }
}

export async function runSql(url: string, text: string): Promise<unknown[]> {
  const client = new pg.Client(url);
  await client.connect();
  return (await client.query<object>(text).finally(() => client.end())).rows;
}
