import { inspect } from 'node:util';
import { rejectionOf } from '../spec-support/errors.js';
import { until } from '../spec-support/waiting.js';
import { cardAt, listen, startClient } from './spec-support/harness.js';

const WELL_KNOWN = '/.well-known/agent-card.json';
const cardOf = (name, version = '1') => JSON.stringify({ ...cardAt('http://127.0.0.1:1/a2a', { name }), version });

/** `answer` gives a status, headers and a body, or nothing for a 404. */
async function serve(answer) {
  const asked = [];
  const { url } = await listen((request, response) => {
    const [status, headers, body] = answer(request) ?? [404];
    asked.push({ path: request.url, headers: request.headers, status });
    response.writeHead(status, headers).end(body);
  });
  return { url, asked };
}

describe('a card at a URL', () => {
  it('is found under its older name, and then asked for there alone', async () => {
    const { url, asked } = await serve(({ url }) =>
      url === '/.well-known/agent.json' ? [200, {}, cardOf('A')] : null,
    );
    const { client } = startClient({ cards: [url], cardRefreshSeconds: 0.001 });
    await client.getAgentCard('A');
    await until(async () => (await client.getAgentCard('A')) && asked.length > 3);
    expect(asked.slice(0, 4).map(({ path }) => path)).toEqual([
      ...[WELL_KNOWN, '/'],
      ...['/.well-known/agent.json', '/.well-known/agent.json'],
    ]);
  });

  it.each([
    ['max-age', { 'cache-control': 'public, max-age=1' }],
    ['max-age less its age', { 'cache-control': 'max-age=600', age: '600' }],
    ['no-cache', { 'cache-control': 'no-cache' }],
    ['Expires', { expires: 'Sun, 06 Nov 1994 08:49:37 GMT' }],
  ])('is refreshed by %s', async (_, headers) => {
    let version = 0;
    const { url } = await serve(() => [200, headers, cardOf('A', `${++version}`)]);
    const { client } = startClient({ cards: [url] });
    await until(async () => (await client.getAgentCard('A')).version === '2');
    expect(version).toBe(2);
  });

  it.each([
    ['etag', 'if-none-match', '"v1"'],
    ['last-modified', 'if-modified-since', 'Sun, 06 Nov 1994 08:49:37 GMT'],
  ])('is kept on a 304 to its %s, and replaced once it has changed', async (validator, condition, value) => {
    let hasChanged = false;
    const { url, asked } = await serve(({ headers }) => {
      if (hasChanged) return [200, {}, cardOf('A', '2')];
      return headers[condition] === value ? [304] : [200, { [validator]: value }, cardOf('A')];
    });
    const { client, lines } = startClient({ cards: [url], cardRefreshSeconds: 0.001 });
    await until(async () => (await client.getAgentCard('A')).version === '1' && asked.length > 2);
    expect(asked.slice(0, 3).map(({ status }) => status)).toEqual([200, 304, 304]);
    hasChanged = true;
    await until(async () => (await client.getAgentCard('A')).version === '2');
    expect(lines).toEqual([]);
  });

  it("is not swapped for the origin's card while its own place fails", async () => {
    let isDown = false;
    const { url } = await serve(({ url }) => {
      if (url === WELL_KNOWN) return [200, {}, cardOf('Gateway')];
      return isDown ? [503] : [200, {}, cardOf('A')];
    });
    const { client, lines } = startClient({ cards: [`${url}/a`], cardRefreshSeconds: 0.001 });
    await client.getAgentCard('A');
    isDown = true;
    await until(async () => (await client.getAgentCard('A')) && lines.some((line) => line.includes('HTTP 503')));
  });

  it('is not taken to be an empty page', async () => {
    const { url } = await serve(() => [200, {}, '\n']);
    const error = await rejectionOf(startClient({ cards: [url] }).client.getAgentCard('A'));
    expect(error).toMatchObject({
      code: 'card.unavailable',
      message: expect.stringContaining('agent.json (The answer is empty)'),
    });
  });

  it('names where a redirect points, and does not follow it', async () => {
    const { url, asked } = await serve(() => [308, { location: '/new/card.json?key=1' }]);
    const error = await rejectionOf(startClient({ cards: [`${url}/card.json`] }).client.getAgentCard('A'));
    expect(error.message).toContain(`${url}/card.json (HTTP 308, a redirect to /new/card.json)`);
    expect(asked).toHaveLength(1);
  });
});

describe('card-url', () => {
  const guarded = (name, token) =>
    serve(({ headers }) => (headers.authorization === `Bearer ${token}` ? [200, {}, cardOf(name)] : [401]));
  const authProvider = { applyAuth: ({ agent, headers }) => void (headers.authorization = `Bearer token-of-${agent}`) };
  const tokensSentTo = ({ asked }) => asked.map(({ headers }) => headers.authorization);

  it("sends that agent's credentials, only after a 401 and only there", async () => {
    const [a, b, listed] = [
      await guarded('A', 'token-of-A'),
      await serve(() => [200, {}, cardOf('B')]),
      await guarded('C', ''),
    ];
    const perAgent = { A: { cardUrl: `${a.url}/card` }, B: { cardUrl: b.url } };
    const { client } = startClient({ cards: [`${listed.url}/c.json`], perAgent, authProvider });

    expect((await client.getAgentCard('A')).name).toBe('A');
    expect((await client.getAgentCard('B')).name).toBe('B');
    expect((await rejectionOf(client.getAgentCard('C'))).message).toContain('HTTP 401; to send credentials, give');
    expect([a, b, listed].map(tokensSentTo)).toEqual([[undefined, 'Bearer token-of-A'], [undefined], [undefined]]);
  });

  it('logs in by the credentials file', async () => {
    const login = await serve(() => [200, {}, '{"accessSession":"session-1"}']);
    const { url } = await guarded('A', 'session-1');
    const credentials = { A: { bearer: { login_url: login.url, username: 'u', password: 'hunter2hunter2' } } };
    const { client } = startClient({ perAgent: { A: { cardUrl: url } }, credentials });
    expect(await client.listAgentCards()).toMatchObject([{ name: 'A' }]);
  });

  it('gives no card of another name, and no other place speaks for its agent', async () => {
    const [own, other] = [await serve(() => [200, {}, cardOf('B')]), await serve(() => [200, {}, cardOf('A')])];
    const cardSource = { get: async (name) => name === 'A' && JSON.parse(cardOf(name)) };
    const { client } = startClient({
      cards: [other.url],
      cardSource,
      perAgent: { A: { cardUrl: `${own.url}/a.json` } },
    });
    await expect(client.getAgentCard('B')).rejects.toMatchObject({ code: 'agent.unknown' });
    await expect(client.getAgentCard('A')).rejects.toMatchObject({
      code: 'card.unavailable',
      message: expect.stringContaining('holds the cards ["B"], not one of "A"'),
    });
  });

  it('shows no token that the answer repeats', async () => {
    const { url } = await serve(({ headers }) => (headers.authorization ? [200, {}, cardOf('token-of-A')] : [401]));
    const { client } = startClient({ perAgent: { A: { cardUrl: `${url}/a.json` } }, authProvider });
    const shown = inspect(await rejectionOf(client.getAgentCard('A')), { depth: 9 });
    expect(shown).toContain('["***"]');
    expect(shown).not.toContain('token-of-A');
  });
});
