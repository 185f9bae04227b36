import { createCipheriv, createDecipheriv, randomBytes } from 'node:crypto';
import { A2atError } from '../../../protocol/src/index.js';

const CIPHER = 'aes-256-gcm';
const IV_BYTES = 12;
const TAG_BYTES = 16;
const ENCRYPTED = /^enc:([A-Za-z\d+/]{16}):([A-Za-z\d+/]{22,}={0,2})$/;

const isEncrypted = (text: string) => text.trimStart().startsWith('enc:');

/**
 * Encrypts a text with AES-256-GCM as `enc:<iv>:<ciphertext>`, the format of OpenAN's engines. The key is 64 hex
 * digits, by default `A2AT_CRED_KEY`.
 */
export function encryptCredential(text: string, keyHex = process.env.A2AT_CRED_KEY): string {
  const iv = randomBytes(IV_BYTES);
  const cipher = createCipheriv(CIPHER, keyOf(keyHex), iv);
  const sealed = Buffer.concat([cipher.update(text, 'utf8'), cipher.final(), cipher.getAuthTag()]);
  return `enc:${iv.toString('base64')}:${sealed.toString('base64')}`;
}

/** The text of an `enc:` value. Any other value is returned as it is. */
export function decryptCredential(text: string, keyHex = process.env.A2AT_CRED_KEY): string {
  if (!isEncrypted(text)) return text;
  const [, iv, body] = ENCRYPTED.exec(text.trim()) ?? [];
  if (!iv || !body) {
    throw new A2atError(
      'credentials.undecryptable',
      'The value is not of the form enc:<base64 IV>:<base64 ciphertext>',
    );
  }
  const sealed = Buffer.from(body, 'base64');
  const decipher = createDecipheriv(CIPHER, keyOf(keyHex), Buffer.from(iv, 'base64'), { authTagLength: TAG_BYTES });
  try {
    decipher.setAuthTag(sealed.subarray(-TAG_BYTES));
    return Buffer.concat([decipher.update(sealed.subarray(0, -TAG_BYTES)), decipher.final()]).toString('utf8');
  } catch (cause) {
    throw new A2atError('credentials.undecryptable', 'The value was encrypted with another key, or is damaged', {
      cause,
    });
  }
}

function keyOf(keyHex: string | undefined): Buffer {
  const digits = keyHex?.trim() ?? '';
  if (/^[\da-f]{64}$/i.test(digits)) return Buffer.from(digits, 'hex');
  if (!digits) throw new A2atError('credentials.invalid_key', 'There is no encryption key; set A2AT_CRED_KEY');
  const found = digits.length === 64 ? 'other characters' : `${digits.length} characters`;
  throw new A2atError('credentials.invalid_key', `The encryption key must be 64 hex digits, and has ${found}`);
}
