import type { Client, ClientConfig } from 'pg';
import { A2atError, messageOf } from '../../../protocol/src/index.js';
import type { DatabaseUrl, Route } from './database-url.js';
import { databaseError } from './sql.js';

/** A server that takes writes, and how to reach it. */
export interface Server {
  readonly config: Route;
  readonly isPooled: boolean;
  /** True behind a pooler in transaction mode, where no setting, lock or LISTEN outlasts its transaction. */
  readonly sharesSessions: boolean;
}

type Connect = (config: ClientConfig) => Promise<Client>;

interface Session {
  readonly pid: number;
  readonly encoding: string;
  readonly isolation: string;
}

/** SQL_ASCII stores our UTF-8 as it comes. */
const ENCODINGS = ['UTF8', 'SQL_ASCII'];
const POOLER_ROUNDS = 3;
const WAYS_TO_TRUST =
  'Name its CA in sslrootcert and reach it by a name in its certificate, or add uselibpqcompat=true to check only what psql does for sslmode=require and verify-ca';

/** The first of the URL's hosts that can hold our data. Otherwise it throws, with each host's fault. */
export async function findServer({ hosts }: DatabaseUrl, connect: Connect): Promise<Server> {
  const faults: string[] = [];
  let code = 'store.failed';
  for (const choices of hosts) {
    for (const config of choices) {
      try {
        return await examine(config, connect);
      } catch (error) {
        const { message, code: errorCode } = error as NodeJS.ErrnoException;
        const isUntrusted = choices.length === 1 && /CERT|SIGNATURE/.test(errorCode ?? '');
        faults.push(`${config.host}:${config.port}: ${message || errorCode}${isUntrusted ? `. ${WAYS_TO_TRUST}` : ''}`);
        code = databaseError(error).code;
        // The host's other route is tried only after a disagreement over TLS. An outage must not turn TLS off.
        if (errorCode !== '28000' && !/SSL|TLS|certificate/.test(messageOf(error))) break;
      }
    }
  }
  throw new A2atError(code, `The database at a2at.store.url cannot be opened: ${faults.join('; ')}`);
}

/**
 * Rejects on a read-only server. It uses the SQL state of a server that is starting, since DBOS tries again after that.
 */
export async function requireWritable(client: Client): Promise<void> {
  const { rowCount } = await client.query(`SELECT WHERE current_setting('transaction_read_only') = 'on'`);
  if (rowCount) throw Object.assign(new Error('the server is read-only, as a standby is'), { code: '57P03' });
}

async function examine(config: ClientConfig, connect: Connect): Promise<Server> {
  const client = await connect(config);
  try {
    await requireWritable(client);
    const { pid, encoding, isolation } = await sessionOf(client);
    if (!ENCODINGS.includes(encoding)) throw unsuitable(`the database's encoding is ${encoding}; create one in UTF8`);
    // A pooler invents the process id that it gives a client at start-up.
    const isPooled = pid !== (client as Client & { processID: number }).processID;
    const sharesSessions = isPooled && (await areSessionsShared(client, await connect(config)));
    if (sharesSessions && isolation !== 'read committed') {
      const fix = `run ALTER ROLE … SET default_transaction_isolation = 'read committed', or pool in session mode`;
      throw unsuitable(`a pooler in transaction mode keeps us from changing the isolation from ${isolation}; ${fix}`);
    }
    return { config, isPooled, sharesSessions };
  } finally {
    await client.end();
  }
}

/** Whether one client reaches two server processes, or two clients reach the same one. It closes the second client. */
async function areSessionsShared(client: Client, second: Client): Promise<boolean> {
  try {
    const { pid } = await sessionOf(client);
    for (let round = 0; round < POOLER_ROUNDS; round++) {
      if ((await sessionOf(client)).pid !== pid || (await sessionOf(second)).pid === pid) return true;
    }
    return false;
  } finally {
    await second.end();
  }
}

async function sessionOf(client: Client): Promise<Session> {
  const { rows } = await client.query<Session>(
    `SELECT pg_backend_pid() AS pid, current_setting('server_encoding') AS encoding,
       current_setting('default_transaction_isolation') AS isolation`,
  );
  return rows[0]!;
}

const unsuitable = (problem: string) => new A2atError('store.unsuitable', problem);
