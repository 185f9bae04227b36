import type { Client } from 'pg';
import { A2atError } from '../../../protocol/src/index.js';

const BOUND = 'SCRAM-SHA-256-PLUS';

/**
 * The `pg` driver only prefers channel binding. This cuts a connection that would go without it, before a password is
 * sent. Call it before `connect`, so that its listeners come before the driver's.
 */
export function requireChannelBinding(client: Client & { saslSession?: { mechanism: string } | null }): void {
  const { connection } = client;
  let mechanism: string | undefined;
  const refuse = () => {
    // The server's next messages may have been read already, and must not complete the connection.
    connection.removeAllListeners('readyForQuery');
    const problem = 'channel_binding is require, but the server does not authenticate with channel binding';
    connection.stream.destroy(new A2atError('store.failed', problem));
  };
  // The driver clears its session once the server has proved itself.
  const refuseUnlessBound = () => (mechanism === BOUND && !client.saslSession) || refuse();
  connection
    .on('authenticationCleartextPassword', refuse)
    .on('authenticationMD5Password', refuse)
    .on('authenticationSASLContinue', () => (mechanism = client.saslSession?.mechanism) === BOUND || refuse())
    .on('authenticationOk', refuseUnlessBound)
    .once('readyForQuery', refuseUnlessBound);
}
