import { printParseErrorCode, visit } from 'jsonc-parser';
import { isScalar, LineCounter, parseAllDocuments, visit as visitYaml } from 'yaml';
import { A2atError } from './errors.js';
import { MAX_JSON_DEPTH } from './json.js';

export interface DocumentOptions {
  /** Read a YAML `1.10`, `007` or `True` as the text that was typed, for files whose values are versions and passwords. */
  readonly keepSpelling?: boolean;
}

/**
 * Reads JSON (comments and trailing commas allowed) or one YAML document. An error gives the place and the cause,
 * and never quotes the text, which may hold secrets.
 */
export function parseDocument(text: string, source: string, options?: DocumentOptions): unknown {
  const documents = parseDocuments(text, source, options);
  if (documents.length > 1) throw malformed(source, 'holds several YAML documents; keep one per file');
  return documents[0];
}

/** Like parseDocument, for text that may hold several YAML documents. Empty ones are left out. */
export function parseDocuments(text: string, source: string, options: DocumentOptions = {}): unknown[] {
  const body = text.replace(/^\uFEFF/, '');
  return /^\s*([{[]|\/[/*])/.test(body) ? [parseJson(body, source)] : parseYaml(body, source, options);
}

function parseJson(text: string, source: string): unknown {
  const root: unknown[] = [];
  const open: (unknown[] | Record<string, unknown>)[] = [root];
  let key = '';
  const add = (value: unknown) => {
    const parent = open.at(-1);
    if (Array.isArray(parent)) parent.push(value);
    else Object.defineProperty(parent, key, { value, enumerable: true, writable: true, configurable: true });
  };
  const begin = (container: unknown[] | Record<string, unknown>) => {
    if (open.length > MAX_JSON_DEPTH) throw malformed(source, `is nested deeper than ${MAX_JSON_DEPTH} levels`);
    add(container);
    open.push(container);
  };
  const end = () => void open.pop();
  visit(
    text,
    {
      onObjectBegin: () => begin({}),
      onArrayBegin: () => begin([]),
      onObjectEnd: end,
      onArrayEnd: end,
      onLiteralValue: add,
      onObjectProperty(name, _offset, _length, line, column) {
        if (Object.hasOwn(open.at(-1) ?? {}, name)) {
          throw malformed(source, `repeats the key ${JSON.stringify(name)}`, line + 1, column + 1);
        }
        key = name;
      },
      onError(code, _offset, _length, line, column) {
        const cause = printParseErrorCode(code).replace(/\B[A-Z]/g, ' $&');
        throw malformed(source, `is not valid JSON (${cause.toLowerCase()})`, line + 1, column + 1);
      },
    },
    { allowTrailingComma: true },
  );
  return root[0];
}

function parseYaml(text: string, source: string, { keepSpelling }: DocumentOptions): unknown[] {
  const lineCounter = new LineCounter();
  const documents = parseAllDocuments(text, { lineCounter, prettyErrors: false, merge: true, logLevel: 'silent' });
  return documents.flatMap((document) => {
    // An unknown tag would silently empty a value such as `!secret`.
    const problem = document.errors[0] ?? document.warnings.find(({ code }) => code === 'TAG_RESOLVE_FAILED');
    if (problem) {
      const { line, col } = lineCounter.linePos(problem.pos[0]);
      const nearby = text.slice(lineCounter.lineStarts[Math.max(0, line - 2)], lineCounter.lineStarts[line + 1]);
      const hint = PASTE_HINTS.find(([sign]) => sign.test(nearby))?.[1] ?? YAML_HINTS[problem.code];
      throw malformed(source, `is not valid YAML (${hint ?? words(problem.code)})`, line, col);
    }
    // In `{ password:x }` and `{ password: a,b }` a secret becomes a key, which a later error would quote.
    visitYaml(document, {
      Pair(_key, { key, value }) {
        if (value !== null || !isScalar(key)) return;
        const { line, col } = lineCounter.linePos(key.range?.[0] ?? 0);
        const hint = 'put a space after a colon, and quote a value that holds a comma or starts with {';
        throw malformed(source, `has a key without a value (${hint})`, line, col);
      },
    });
    if (keepSpelling) {
      visitYaml(document, {
        Scalar(_key, node) {
          const isTyped = typeof node.value === 'number' || typeof node.value === 'boolean';
          if (isTyped && String(node.value) !== node.source) node.value = node.source;
        },
      });
    }
    let value: unknown;
    try {
      value = document.toJS();
    } catch {
      throw malformed(source, 'has an unknown YAML alias or too many; quote a value that starts with *');
    }
    if (!isShallow(value, MAX_JSON_DEPTH))
      throw malformed(source, `is circular or nested deeper than ${MAX_JSON_DEPTH} levels`);
    return value == null ? [] : [value];
  });
}

function isShallow(value: unknown, levels: number): boolean {
  if (typeof value !== 'object' || value === null) return true;
  return levels > 0 && Object.values(value).every((item) => isShallow(item, levels - 1));
}

const YAML_HINTS: Record<string, string> = {
  TAB_AS_INDENT: 'indent with spaces, not tabs',
  TAG_RESOLVE_FAILED: 'quote a value that starts with !',
  BAD_DQ_ESCAPE: 'a backslash in double quotes starts an escape; use single quotes for a Windows path',
  BLOCK_AS_IMPLICIT_KEY: 'check the indentation, and quote a value that holds ": "',
};

const PASTE_HINTS = [
  [/^```/m, 'remove the ``` lines around it'],
  [/(^ *|:)[\u00a0\u3000]/m, 'replace the no-break or full-width space with a plain one'],
] as const;

const words = (code: string) => code.toLowerCase().replaceAll('_', ' ');

function malformed(source: string, problem: string, line?: number, column?: number): A2atError {
  if (line === undefined || column === undefined) return new A2atError('document.malformed', `${source} ${problem}`);
  return new A2atError('document.malformed', `${source} ${problem} at line ${line}, column ${column}`, {
    details: { line, column },
  });
}
