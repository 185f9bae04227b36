import { readFileSync, statSync } from 'node:fs';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { A2atError, parseDocument, type DocumentOptions } from '../../protocol/src/index.js';

/** @limit A file of settings, credentials, certificates, cards or workflows. */
const MAX_FILE_BYTES = 16 * 1024 * 1024;

/** Throws `file.not_found`, `file.unreadable` or `file.too_large`, each naming the path. */
export function readFileBytes(path: string): Buffer {
  try {
    if (statSync(path).size <= MAX_FILE_BYTES) return readFileSync(path);
  } catch (cause) {
    const { code } = cause as NodeJS.ErrnoException;
    if (code === 'ENOENT') throw new A2atError('file.not_found', `${path} does not exist`, { cause });
    const problem = code === 'EISDIR' ? 'is a folder, not a file' : `cannot be read (${code})`;
    throw new A2atError('file.unreadable', `${path} ${problem}`, { cause });
  }
  throw new A2atError('file.too_large', `${path} is larger than ${MAX_FILE_BYTES / 1024 / 1024} MiB`);
}

/** The text of a UTF-8 or UTF-16 file, with LF line ends. */
export function readTextFile(path: string): string {
  const text = legacyHookDecode(readFileBytes(path));
  if (text.includes('\uFFFD') || text.includes('\0')) {
    throw new A2atError('file.unreadable', `${path} is not UTF-8 text; save it as UTF-8`);
  }
  return text.replace(/\r\n?/g, '\n');
}

/** The value in a JSON or YAML file; undefined for an empty one. */
export function readDocumentFile(path: string, options?: DocumentOptions): unknown {
  return parseDocument(readTextFile(path), path, options);
}
