import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

/** A temporary folder for one test file. `write` returns the file's path. */
export function scratchFolder() {
  const root = mkdtempSync(join(tmpdir(), 'a2at-'));
  afterAll(() => rmSync(root, { recursive: true, force: true }));
  return {
    root,
    write(name, content) {
      const path = join(root, name);
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, content);
      return path;
    },
  };
}

/** The ways in which editors on any system save the same text. */
export const savedForms = {
  plain: (text) => text,
  'with a BOM': (text) => `\uFEFF${text}`,
  'with CRLF': (text) => text.replaceAll('\n', '\r\n'),
  'as UTF-16': (text) => Buffer.from(`\uFEFF${text.replaceAll('\n', '\r\n')}`, 'utf16le'),
  'with empty rows': (text) => `\n\n${text.replaceAll('\n', '  \n\n')}`,
};
