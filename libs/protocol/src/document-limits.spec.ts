import { SendMessageRequest } from '@a2a-js/sdk';
import { A2AService } from '@a2a-js/sdk/server/grpc';
import fc from 'fast-check';
import { parse, stringify } from 'yaml';
import { jsonOf, MAX_CONTAINERS, MAX_VALUES, measureJson, measureProtobuf } from './document-limits.js';
import { parseDocument } from './document.js';

const lines = (count, make) => Array.from({ length: count }, (_, index) => make(index)).join('\n');
const protobufOf = (part) =>
  A2AService.sendMessage.requestSerialize(SendMessageRequest.fromJSON({ message: { parts: [part] } }));

describe('the limits on a document', () => {
  it.each([
    ['objects', `[${'{},'.repeat(MAX_CONTAINERS)}{}]`, 'document.too_large'],
    ['values', `[${'0,'.repeat(MAX_VALUES + 1)}0]`, 'document.too_large'],
    ['levels', '['.repeat(200), 'document.too_deep'],
  ])('refuse JSON of too many %s', (_what, text, code) => {
    expect(() => jsonOf(text)).toThrow(expect.objectContaining({ code }));
  });

  it('count nothing inside a string', () => {
    const property = fc.property(fc.string({ unit: fc.constantFrom(...'\\"[{,:x') }), (text) => {
      expect(measureJson(JSON.stringify([text, [text]]), 'f')).toBe(measureJson('["",[""]]', 'f'));
    });
    fc.assert(property, { seed: 1 });
  });

  it('refuse protobuf of too many objects, and take text and bytes of any kind', () => {
    const dense = protobufOf({ data: Array(MAX_CONTAINERS + 1).fill({}) });
    expect(() => measureProtobuf(dense, 'f')).toThrow('f holds more than 500000 objects and arrays');
    for (const unit of ['x', '\n', '*', '2', 'z', '网', '{"a":1}\n']) {
      expect(measureProtobuf(protobufOf({ text: unit.repeat(500_000) }), 'f')).toBeLessThan(3_000_000);
    }
    const property = fc.property(fc.uint8Array({ maxLength: 200 }), (bytes) => measureProtobuf(bytes, 'f') >= 0);
    fc.assert(property, { seed: 1, numRuns: 1000 });
  });

  it.each([
    ['nested [', `name: ${'['.repeat(20_000)}`, 'nested deeper than 100 levels'],
    ['nested -', `${'- '.repeat(20_000)}x`, 'nested deeper than 100 levels'],
    ['nested ?', `${'? '.repeat(20_000)}x`, 'nested deeper than 100 levels'],
    ['lines', `a: |\n${' x\n'.repeat(2_100_000)}`, 'YAML tokens'],
    ['anchors', lines(3000, (n) => `a${n}: &a${n} 1`), 'more than 2000 YAML anchors and aliases'],
    ['merges', `a0: &a0 {x: 1}\n${lines(50, (n) => `a${n + 1}: &a${n + 1} {<<: [*a${n}, *a${n}]}`)}`, 'or too many'],
    ['copies of a text', `a: &a ${'x'.repeat(100_000)}\nb: [${'*a,'.repeat(99)}]`, 'or too many'],
    ['errors', `a: [${','.repeat(20_000)}]`, 'is not valid YAML'],
  ])('refuse YAML of too many %s', (_what, text, message) => {
    expect(() => parseDocument(text, 'f')).toThrow(message);
  });

  it('take YAML of 100 levels, and of 20,000 keys', () => {
    expect(() => parseDocument(`a: ${'['.repeat(99)}1${']'.repeat(99)}`, 'f')).not.toThrow();
    const keys = lines(20_000, (n) => `k${n}: 1`);
    expect(Object.keys(parseDocument(keys, 'f'))).toHaveLength(20_000);
  });

  it('leave what YAML means as the library reads it', () => {
    const property = fc.property(fc.jsonValue({ maxDepth: 4 }), (value) => {
      const text = stringify({ first: value, again: value });
      expect(parseDocument(text, 'f')).toEqual(parse(text));
    });
    fc.assert(property, { seed: 1, numRuns: 200 });
    expect(parseDocument('a: &a {x: 1}\nb: &b {y: 2}\nc: {<<: *a, <<: *b, x: 3}', 'f').c).toEqual({ x: 3, y: 2 });
  });
});
