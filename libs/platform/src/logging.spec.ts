import { log, logError } from './logging.js';
import { redactText, redactValue } from './redaction.js';

const linesOf = (work) => {
  const lines = [];
  const add = (line) => lines.push(line);
  work({ debug: add, info: add, warn: add, error: add });
  return lines;
};

describe('redaction', () => {
  it.each([
    ['Authorization: Bearer a.b-c==', 'Authorization: Bearer ***'],
    ['basic dXNlcg==', 'basic ***'],
    ['a=1&access_token=abc&b=2', 'a=1&access_token=***&b=2'],
    ['{"password": "two words"}', '{"password": ***}'],
    ['{\\"accessSession\\":\\"abc\\"}', '{\\"accessSession\\":***}'],
    ['postgres://ops:p@ss@db/x', 'postgres://***@db/x'],
  ])('masks %s', (text, masked) => expect(redactText(text)).toBe(masked));

  it("masks a sensitive key's whole value and known secrets, and leaves Authorization-T readable", () => {
    const value = {
      'X-Api-Key': 'k',
      'set-cookie': ['a'],
      list: [{ note: 'is hunter2' }],
      'https://x/Authorization-T/v1': 'text',
    };
    expect(redactValue(value, ['hunter2'])).toEqual({
      'X-Api-Key': '***',
      'set-cookie': '***',
      list: [{ note: 'is ***' }],
      'https://x/Authorization-T/v1': 'text',
    });
  });
});

describe('log lines', () => {
  it("keep a peer's text on one line", () => {
    const lines = linesOf((logger) =>
      log(logger, 'warn', 'TAG', { agent: 'a', error: 'x\nFORGED y=1', none: undefined }),
    );
    expect(lines).toEqual(['TAG agent=a error="x\\nFORGED y=1"']);
  });

  it('give the causes and frames of an error, but no frame that its message forged', () => {
    const error = new Error('outer\n    at forged (token=abc)', { cause: new Error('inner') });
    const [first, ...frames] = linesOf((logger) => logError(logger, 'TAG', error))[0].split('\n');
    expect(first).toBe('TAG error="outer\\n    at forged (token=*** inner"');
    expect(frames[0]).toContain('logging.spec.ts');
  });

  it('survive a logger that throws', () => {
    const broken = {
      warn() {
        throw new Error('disk full');
      },
    };
    expect(() => log(broken, 'warn', 'TAG')).not.toThrow();
  });
});
