import { randomBytes } from 'node:crypto';
import pg from 'pg';
import { describeIf } from './skipping.js';

export { DatabaseProxy } from '../../apps/rigs/local-servers/src/database-proxy.js';

/** A PostgreSQL server on which the tests may create and drop databases. */
export const serverUrl = process.env.A2AT_TEST_DATABASE_URL;

/** `describe`, skipped visibly where no server is given. */
export const describeWithPostgres = describeIf(serverUrl, 'A2AT_TEST_DATABASE_URL');

/** The rows of one statement, on a connection of its own. */
export async function sql(url, text, values?) {
  const client = new pg.Client(url);
  await client.connect();
  try {
    return (await client.query(text, values)).rows;
  } finally {
    await client.end();
  }
}

/** A new, empty database. */
export async function createDatabase() {
  const name = `a2at_test_${randomBytes(8).toString('hex')}`;
  await sql(serverUrl, `CREATE DATABASE ${name}`);
  const url = Object.assign(new URL(serverUrl), { pathname: `/${name}` }).href;
  return { url, drop: () => sql(serverUrl, `DROP DATABASE IF EXISTS ${name} WITH (FORCE)`) };
}

/** Call it in a `describe`. The function that it returns gives the URL of a new database, dropped after the suite. */
export function freshDatabases() {
  const made = [];
  afterAll(() => Promise.all(made.map(({ drop }) => drop())));
  return async () => {
    const database = await createDatabase();
    made.push(database);
    return database.url;
  };
}
