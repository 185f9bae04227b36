import { generateKeyPairSync, randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { createInterface } from 'node:readline/promises';
import { encryptCredential } from '../../../../libs/agents/src/credentials/index.js';
import { abortable } from '../../../../libs/platform/src/index.js';
import { A2atError, AbortCode, messageOf } from '../../../../libs/protocol/src/index.js';
import { CardSigner } from '../../../../libs/server/src/card/card-signer.js';
import { usageError, type Session } from '../session.js';
import { encryptionKeyOf } from '../settings.js';

export async function keygen(
  session: Session,
  { signing, keyId }: { signing?: string; keyId?: string },
): Promise<boolean> {
  if (signing !== undefined) return signingKeygen(session, signing, keyId?.trim() || undefined);
  if (keyId !== undefined) throw usageError('--key-id goes with --signing');
  const key = randomBytes(32).toString('hex');
  session.print(key);
  session.emit({ key });
  return true;
}

/** Only the JWKS goes to stdout, so that it can be piped into the file that verifiers get. */
async function signingKeygen(session: Session, keyPath: string, keyId: string | undefined): Promise<boolean> {
  const isNew = !existsSync(keyPath);
  if (isNew) writeSigningKey(keyPath);
  const keyPassword = session.terminal.env.A2AT_SERVER_SIGNING_KEY_PASSWORD;
  const jwks = { keys: [await new CardSigner({ keyPath, keyId, keyPassword }).publicJwk()] };
  session.progress(isNew ? `Wrote a new key to ${keyPath}` : `Kept the key in ${keyPath}`);
  session.progress("OpenAN's registry center takes this JWKS as etc/sign_verify/jwks/<organization>/<agent name>.json");
  session.print(JSON.stringify(jwks, undefined, 2));
  session.emit(jwks);
  return true;
}

function writeSigningKey(path: string): void {
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  try {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, privateKey.export({ type: 'pkcs8', format: 'pem' }), { flag: 'wx', mode: 0o600 });
  } catch (cause) {
    throw new A2atError('file.unwritable', `Cannot write the key to ${path}: ${messageOf(cause)}`, { cause });
  }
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
