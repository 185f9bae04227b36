import { randomBytes } from 'node:crypto';
import { createInterface } from 'node:readline/promises';
import { encryptCredential } from '../../../../libs/agents/src/credentials/index.js';
import { abortable } from '../../../../libs/platform/src/index.js';
import { A2atError, AbortCode } from '../../../../libs/protocol/src/index.js';
import { usageError, type Session } from '../session.js';
import { encryptionKeyOf } from '../settings.js';

export function keygen(session: Session): boolean {
  const key = randomBytes(32).toString('hex');
  session.print(key);
  session.emit({ key });
  return true;
}

/** The secret is never an argument, which would reach the shell's history and the process list. */
export async function encrypt(session: Session): Promise<boolean> {
  const { stdin } = session.terminal;
  const key = encryptionKeyOf(session);
  if (!key) throw usageError('There is no key. Set A2AT_CRED_KEY, for example to what `a2at keygen` prints');
  const secret = stdin.isTTY ? await askUnseen(session) : await session.readInput();
  if (!secret) throw usageError('The secret is empty');
  const value = encryptCredential(secret, key);
  session.print(value);
  session.emit({ value });
  return true;
}

async function askUnseen({ terminal, signal }: Session): Promise<string> {
  // In terminal mode readline turns the echo off, and without an output it adds none.
  const reader = createInterface({ input: terminal.stdin, terminal: true, historySize: 0 });
  terminal.stderr.write('Secret: ');
  const typed = new Promise<string>((resolve, reject) =>
    reader.once('line', resolve).once('close', () => reject(new A2atError(AbortCode.cancelled, 'Cancelled'))),
  );
  try {
    return await abortable(typed, signal);
  } finally {
    reader.close();
    terminal.stderr.write('\n');
  }
}
