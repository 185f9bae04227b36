import { Part } from '@a2a-js/sdk';
import { thrownBy } from '../../../test/spec-support/errors.js';
import { MessageContent } from './message-content.js';
import { toSdkParts, valuesOf } from './parts.js';

describe('MessageContent', () => {
  it('is a frozen copy of what it was given', () => {
    const data = { ports: ['a'], at: new Date(0), gone: undefined };
    const content = MessageContent.data(data);
    data.ports.push('b');
    expect(content.parts).toEqual([{ data: { ports: ['a'], at: '1970-01-01T00:00:00.000Z' } }]);
    expect(Object.isFrozen(content.parts[0].data.ports)).toBe(true);
  });

  it("takes the SDK's parts, and survives JSON", () => {
    const parts = [{ text: '' }, { data: false }, { raw: 'AQI=', filename: 'a.bin' }, { url: 'https://files.test/a' }];
    const content = MessageContent.of({
      parts: parts.map((part) => Part.fromJSON(part)),
      extensions: new Set(['urn:a']),
    });
    expect(content.parts).toEqual(parts);
    expect(MessageContent.of(JSON.parse(JSON.stringify(content)))).toEqual(content);
    expect(toSdkParts(content.parts).map((part) => Part.toJSON(part))).toEqual(parts);
    expect(valuesOf(content.parts)).toEqual(['', false]);
  });

  it('activates an extension once', () => {
    expect(MessageContent.text('a').withExtension('urn:a').withExtension('urn:a').extensions).toEqual(['urn:a']);
  });

  const circular = {};
  circular.self = circular;
  it.each([
    ['no payload', { parts: [{}] }, 'content.invalid_part'],
    ['two payloads', { parts: [{ text: 'a', url: 'b' }] }, 'content.invalid_part'],
    ['text that is no string', { parts: [{ text: 1 }] }, 'content.invalid_part'],
    ['a cycle', { parts: [{ data: circular }] }, 'json.invalid'],
    ['a Map, which JSON would empty', { parts: [{ data: new Map([['a', 1]]) }] }, 'json.invalid'],
    ['a URI that would split the header', { parts: [], extensions: ['urn:a\r\nX: y'] }, 'content.invalid_extension'],
  ])('refuses %s', (_name, init, code) => expect(thrownBy(() => MessageContent.of(init)).code).toBe(code));
});
