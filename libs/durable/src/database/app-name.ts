import { A2atError } from '../../../protocol/src/index.js';
import type { Migrations } from './migrations.js';
import type { Queryable } from './sql.js';

export const appMigrations: Migrations = {
  feature: 'app',
  steps: ['CREATE TABLE a2at.app (name text PRIMARY KEY)'],
};

/**
 * Reserves the database for the first app that has a name, and refuses any other. Run it in the transaction that
 * migrates, whose lock keeps other replicas out.
 */
export async function claimDatabase(transaction: Queryable, appName: string | undefined): Promise<void> {
  const owner = (await transaction.query<{ name: string }>('SELECT name FROM a2at.app')).rows[0]?.name;
  if (owner === undefined) {
    if (appName) await transaction.query('INSERT INTO a2at.app VALUES ($1)', [appName]);
  } else if (owner !== appName) {
    const problem = `The database belongs to the app ${owner}, and a2at.store.app-name is ${appName || 'not set'}`;
    throw new A2atError('store.other_app', `${problem}. Give each app a database of its own.`);
  }
}
