import { printParseErrorCode, visit } from 'jsonc-parser';
import { documentTooLarge, malformed, ValueCount } from './document-limits.js';
import { MAX_JSON_DEPTH } from './json.js';
import { parseYaml } from './yaml-document.js';

/** @limit A PSOP, card or configuration that is given as JSON or YAML text. */
const MAX_DOCUMENT_CHARS = 16 * 1024 * 1024;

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
  if (text.length > MAX_DOCUMENT_CHARS) throw documentTooLarge(source, 'is larger than 16 MiB');
  const body = text.replace(/^\uFEFF/, '');
  return /^\s*([{[]|\/[/*])/.test(body) ? [parseJson(body, source)] : parseYaml(body, source, options.keepSpelling);
}

function parseJson(text: string, source: string): unknown {
  const root: unknown[] = [];
  const open: (unknown[] | Record<string, unknown>)[] = [root];
  const count = new ValueCount(source);
  let key = '';
  const add = (value: unknown) => {
    count.value();
    const parent = open.at(-1);
    if (Array.isArray(parent)) parent.push(value);
    else Object.defineProperty(parent, key, { value, enumerable: true, writable: true, configurable: true });
  };
  const begin = (container: unknown[] | Record<string, unknown>) => {
    if (open.length > MAX_JSON_DEPTH) throw malformed(source, `is nested deeper than ${MAX_JSON_DEPTH} levels`);
    count.container();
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
        count.key();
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
