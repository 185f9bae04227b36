import { snapshot } from './snapshot.js';

describe('snapshot', () => {
  it("keeps keys that Object's prototype also has as plain keys, in their order", () => {
    const text = '{"a":1,"__proto__":{"admin":true},"toString":"x","constructor":null,"z":2}';
    const copy = snapshot(JSON.parse(text), 'A value');
    expect(JSON.stringify(copy)).toBe(text);
    expect(Object.getPrototypeOf(copy)).toBe(Object.prototype);
    expect(Object.isFrozen(copy)).toBe(true);
  });
});
