import { createScanner, type SyntaxKind } from 'jsonc-parser';
import { isSensitiveKey, MASK, redactText } from '../../platform/src/index.js';

// jsonc-parser's kinds are a const enum, which cannot be imported under isolatedModules.
const kind = (value: number) => value as SyntaxKind;
const OPENERS = [kind(1), kind(3)];
const CLOSERS = [kind(2), kind(4)];
const COLON = kind(6);
const STRING = kind(10);
const END = kind(17);

const MAX_NESTED_DOCUMENTS = 4;
// A leading bracket alone does not make JSON: prose such as `[note] password="x"` must be masked as text.
const LOOKS_LIKE_JSON = /^\s*[{[](?:[\s\d[\]{},.+-]|null|true|false){0,1000}"/;

/**
 * A body with its credentials masked and everything else as it was sent. JSON is scanned rather than parsed, so that
 * a cut or malformed text is masked too, and so is JSON held in a string.
 */
export function redactBody(text: string, secrets: readonly string[], depth = 0): string {
  if (!LOOKS_LIKE_JSON.test(text)) return redactText(text, secrets);
  if (depth > MAX_NESTED_DOCUMENTS) return MASK;
  const scanner = createScanner(text, true);
  let result = '';
  let copied = 0;
  const replace = (from: number, replacement: string) => {
    result += redactText(text.slice(copied, from), secrets) + replacement;
    copied = scanner.getPosition();
  };
  let key = '';
  for (let token = scanner.scan(); token !== END; token = scanner.scan()) {
    if (token === COLON && isSensitiveKey(key)) {
      let next = scanner.scan();
      const from = scanner.getTokenOffset();
      for (let open = 0; next !== END; next = scanner.scan()) {
        open += OPENERS.includes(next) ? 1 : CLOSERS.includes(next) ? -1 : 0;
        if (open <= 0) break;
      }
      replace(from, `"${MASK}"`);
    }
    key = token === STRING ? scanner.getTokenValue() : '';
    if (token === STRING) {
      const masked = redactBody(key, secrets, depth + 1);
      const from = scanner.getTokenOffset();
      replace(from, masked === key ? text.slice(from, scanner.getPosition()) : JSON.stringify(masked));
    }
  }
  return result + redactText(text.slice(copied), secrets);
}

/** An SSE frame with its `data` lines masked as the one body that they make up. */
export function redactFrame(frame: string, secrets: readonly string[]): string {
  const lines = frame.split(/\r\n?|\n/).filter(Boolean);
  const isData = (line: string) => line.startsWith('data:');
  // Some peers answer a stream's request with a plain JSON error, and still call it an event stream.
  if (!lines.some(isData)) return redactBody(lines.join('\n'), secrets);
  const data = lines.filter(isData).map((line) => line.slice('data:'.length));
  const masked = redactBody(data.join('\n'), secrets).split('\n');
  return lines
    .flatMap((line) => (isData(line) ? masked.splice(0, 1).map((rest) => `data:${rest}`) : redactText(line, secrets)))
    .join('\n');
}

/**
 * Cutting a text may leave the first part of a secret at its end, where masking would miss it. This removes that part.
 */
export function withoutCutSecret(text: string, secrets: readonly string[]): string {
  let longest = 0;
  for (const secret of secrets) {
    for (let length = Math.min(secret.length, text.length); length > longest; length--) {
      if (text.endsWith(secret.slice(0, length))) longest = length;
    }
  }
  return text.slice(0, text.length - longest);
}
