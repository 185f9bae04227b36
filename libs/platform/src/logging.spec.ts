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
    [
      'upstream said {"cookie":"sid=a","Authorization": "b","secret_key":"c","name":"d"}',
      'upstream said {"cookie":***,"Authorization": ***,"secret_key":***,"name":"d"}',
    ],
    ["sent {'x-token-id': 'a'}", "sent {'x-token-id': ***}"],
    ['postgres://ops:p@ss@db/x', 'postgres://***@db/x'],
    ['postgres://ops:pa/s#s@db/x', 'postgres://***@db/x'],
    ['Authorization: Token abc\nnext', 'Authorization: ***\nnext'],
    ['Authorization: bearer abc', 'Authorization: ***'],
    ['Set-Cookie: sid=abc; Path=/', 'Set-Cookie: ***'],
    ['token="a\\"b\\\\" next', 'token=*** next'],
    ['password="cut in the mid', 'password=***'],
  ])('masks %s', (text, masked) => expect(redactText(text)).toBe(masked));

  it.each([
    'The bearer service is down',
    'Basic information is missing',
    'Authorization: allow a reroute of line 17',
    'http://gateway:8080/users/ops@example.com',
  ])('leaves "%s" as it is', (text) => expect(redactText(text)).toBe(text));

  it('masks a quoted value of any length', () => {
    expect(redactText(`token="${'a'.repeat(16_000_000)}" next`)).toBe('token=*** next');
  });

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
