import fc from 'fast-check';
import { thrownBy } from '../../../test/spec-support/errors.js';
import { parseDocument } from './document.js';

describe('parseDocument', () => {
  it('reads any JSON object as JSON.parse does', () => {
    const sameAsJson = (value) =>
      expect(JSON.stringify(parseDocument(JSON.stringify({ value }), 'f'))).toBe(JSON.stringify({ value }));
    fc.assert(fc.property(fc.jsonValue(), sameAsJson), { seed: 1 });
  });

  it('reads JSON with a BOM, comments and trailing commas', () => {
    expect(parseDocument('\uFEFF// note\r\n{"a": [1,], /* b */}', 'f')).toEqual({ a: [1] });
  });

  it('keeps __proto__ as a key', () => {
    const value = parseDocument('{"__proto__": {"admin": true}}', 'f');
    expect([Object.keys(value), value.admin]).toEqual([['__proto__'], undefined]);
  });

  it.each([
    ['{"a": 1\n "b": 2}', 'f is not valid JSON (comma expected) at line 2, column 2'],
    ['{"a": 1, "a": 2}', 'f repeats the key "a" at line 1, column 10'],
    ['a: 1\na: 2', 'f is not valid YAML (duplicate key) at line 2, column 1'],
    ['a: 1\n---\nb: 2', 'f holds several YAML documents; keep one per file'],
    ['['.repeat(100_000), 'f is nested deeper than 100 levels'],
    ['a: &a [*a]', 'f is circular or nested deeper than 100 levels'],
  ])('names the cause in case %#', (text, message) => {
    expect(thrownBy(() => parseDocument(text, 'f'))).toMatchObject({ code: 'document.malformed', message });
  });
});
