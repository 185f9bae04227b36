import { Composer, isAlias, isMap, isScalar, isSeq, Lexer, LineCounter, Parser, type CST, type Document } from 'yaml';
import { documentTooLarge, HEAP_BYTES, malformed } from './document-limits.js';
import { MAX_JSON_DEPTH } from './json.js';

/**
 * @limit The tokens of a YAML text: words, signs, gaps and lines, of which `key: value` has about 8. A small heap allows
 * only one for each 600 of its bytes.
 */
const MAX_TOKENS_ON_ANY_HEAP = 2_000_000;
/** The yaml library keeps about 200 bytes for each token. */
const MAX_TOKENS = Math.min(MAX_TOKENS_ON_ANY_HEAP, Math.floor(HEAP_BYTES / 600));
/** The library builds a double-quoted string one character at a time, so such a string counts as many tokens. */
const QUOTED_CHARS_PER_TOKEN = 4;
/**
 * For each alias, the library searches through all anchors and aliases, which takes quadratic time.
 * @limit The anchors and aliases of a YAML text.
 */
const MAX_ANCHORS_AND_ALIASES = 2000;
/** @limit The values that those aliases stand for. */
const MAX_ALIASED_VALUES = 100_000;
const CHARS_PER_ALIASED_VALUE = 64;
const MAX_PROBLEMS = 100;
const TOO_DEEP = `is circular or nested deeper than ${MAX_JSON_DEPTH} levels`;

type Fault = (problem: string, offset: number | undefined) => Error;

/** The values of the documents in a YAML text, in time and memory that are linear in its length. */
export function parseYaml(text: string, source: string, keepSpelling = false): unknown[] {
  checkTokens(text, source);
  const lines = new LineCounter();
  const fault: Fault = (problem, offset = 0) => {
    const { line, col } = lines.linePos(offset);
    return malformed(source, problem, line, col);
  };
  const tree = new TreeCheck(source, fault, keepSpelling);
  return Array.from(composer().compose(syntaxOf(text, source, lines)), (document) => {
    // An unknown tag would silently empty a value such as `!secret`.
    const problem = document.errors[0] ?? document.warnings.find(({ code }) => code === 'TAG_RESOLVE_FAILED');
    if (problem) {
      const { line } = lines.linePos(problem.pos[0]);
      const nearby = text.slice(lines.lineStarts[Math.max(0, line - 2)], lines.lineStarts[line + 1]);
      const hint = PASTE_HINTS.find(([sign]) => sign.test(nearby))?.[1] ?? YAML_HINTS[problem.code];
      throw fault(`is not valid YAML (${hint ?? words(problem.code)})`, problem.pos[0]);
    }
    tree.sizeOf(document.contents);
    return valueOf(document, source);
  }).filter((value) => value != null);
}

function checkTokens(text: string, source: string): void {
  let tokens = 0;
  for (const token of new Lexer().lex(text)) {
    tokens += token.startsWith('"') ? token.length / QUOTED_CHARS_PER_TOKEN : 1;
    for (let at = token.indexOf('\n', 1); at >= 0; at = token.indexOf('\n', at + 1)) tokens++;
    if (tokens > MAX_TOKENS) throw documentTooLarge(source, `holds more than ${MAX_TOKENS} YAML tokens; use JSON`);
  }
}

/**
 * Parses the text to syntax tokens. It stops at the first error, and at a depth that would overflow the stack of the
 * recursive composer.
 */
function* syntaxOf(text: string, source: string, lines: LineCounter): Generator<CST.Token> {
  const parser = new Parser(lines.addNewLine);
  lines.addNewLine(0);
  for (const lexeme of new Lexer().lex(text)) {
    for (const token of parser.next(lexeme)) {
      yield token;
      if (token.type === 'error') return yield* parser.end();
    }
    // The stack also holds the document and a scalar.
    if (parser.stack.length > MAX_JSON_DEPTH + 2) throw malformed(source, TOO_DEEP);
  }
  yield* parser.end();
}

/**
 * A Composer without its check for repeated keys, which is quadratic, and with a limit on the errors that it keeps.
 * `TreeCheck` finds repeated keys instead.
 */
function composer(): Composer {
  const made = new Composer({ merge: true, logLevel: 'silent', uniqueKeys: false });
  const { onError } = made as unknown as { onError: (...problem: unknown[]) => void };
  const counts = new Map<unknown, number>();
  return Object.assign(made, {
    onError(place: unknown, code: string, ...rest: unknown[]) {
      const count = counts.get(code) ?? 0;
      counts.set(code, count + 1);
      if (count < MAX_PROBLEMS) onError(place, code, ...rest);
    },
  } as object);
}

/**
 * Checks a document's keys, and the size that its aliases would expand to, in one pass before any alias is followed.
 */
class TreeCheck {
  /** The size of what each anchor names; undefined while it is being read. */
  private readonly anchors = new Map<string, number | undefined>();
  private names = 0;
  private aliased = 0;

  constructor(
    private readonly source: string,
    private readonly fault: Fault,
    private readonly keepSpelling: boolean,
  ) {}

  /** The number of values in the node, with its aliases written out. */
  sizeOf(node: unknown): number {
    if (isAlias(node)) return this.follow(node.source);
    const anchor = (node as { anchor?: string } | null)?.anchor;
    if (!anchor) return this.contentSize(node);
    this.countName();
    this.anchors.set(anchor, undefined);
    const size = this.contentSize(node);
    this.anchors.set(anchor, size);
    return size;
  }

  private contentSize(node: unknown): number {
    if (isScalar(node)) {
      const isTyped = typeof node.value === 'number' || typeof node.value === 'boolean';
      if (this.keepSpelling && isTyped && String(node.value) !== node.source) node.value = node.source;
      return 1 + (node.source?.length ?? 0) / CHARS_PER_ALIASED_VALUE;
    }
    if (isSeq(node)) return node.items.reduce<number>((size, item) => size + this.sizeOf(item), 1);
    if (!isMap(node)) return 1;
    const keys = new Set<unknown>();
    let size = 1;
    for (const { key, value } of node.items) {
      size += this.sizeOf(key);
      if (isScalar(key)) {
        // In `{ password:x }` and `{ password: a,b }` a secret becomes a key, which a later error would quote.
        if (value === null) throw this.fault(`has a key without a value (${BARE_KEY_HINT})`, key.range?.[0]);
        if (keys.has(key.value)) throw this.fault('is not valid YAML (duplicate key)', key.range?.[0]);
        keys.add(key.value);
      }
      size += this.sizeOf(value);
      if (isMap(key) || isSeq(key)) throw this.fault(`has a key that is not text (${BARE_KEY_HINT})`, key.range?.[0]);
    }
    return size;
  }

  private follow(anchor: string): number {
    this.countName();
    const size = this.anchors.get(anchor);
    if (size === undefined) throw malformed(this.source, this.anchors.has(anchor) ? TOO_DEEP : BAD_ALIAS);
    if ((this.aliased += size) > MAX_ALIASED_VALUES) throw malformed(this.source, BAD_ALIAS);
    return size;
  }

  private countName(): void {
    if (++this.names <= MAX_ANCHORS_AND_ALIASES) return;
    throw documentTooLarge(this.source, `holds more than ${MAX_ANCHORS_AND_ALIASES} YAML anchors and aliases`);
  }
}

function valueOf(document: Document, source: string): unknown {
  let value: unknown;
  try {
    value = document.toJS({ maxAliasCount: -1 });
  } catch {
    throw malformed(source, BAD_ALIAS);
  }
  if (!isShallow(value, MAX_JSON_DEPTH)) throw malformed(source, TOO_DEEP);
  return value;
}

function isShallow(value: unknown, levels: number): boolean {
  if (typeof value !== 'object' || value === null) return true;
  return levels > 0 && Object.values(value).every((item) => isShallow(item, levels - 1));
}

const BAD_ALIAS = 'has an unknown YAML alias or too many; quote a value that starts with *';
const BARE_KEY_HINT = 'put a space after a colon, and quote a value that holds a comma or starts with {';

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
