import { inspect } from 'node:util';
import { jest } from '@jest/globals';
import { cli } from '../../apps/cli/src/spec-support/cli.js';
import { encryptCredential } from '../../libs/agents/src/index.js';
import { agentCardJson } from '../../libs/protocol/src/index.js';
import { TestCa } from '../../libs/testing/src/certificates.js';
import { closeAfterTest, closing } from '../spec-support/closing.js';
import { rejectionOf, thrownBy } from '../spec-support/errors.js';
import { serve } from '../spec-support/loopback.js';
import { startOAuthServer } from '../spec-support/oauth-server.js';
import { scratchFolder } from '../spec-support/scratch.js';
import {
  BINDINGS,
  cardAt,
  hello,
  NAME,
  startAgent,
  startClient,
  startRawPair,
  status,
  task,
} from './spec-support/harness.js';

const SECRET = 'planted s3cret:+/%&=-_.';
const app = { client_id: 'app', client_secret: SECRET };
const scratch = scratchFolder();
afterEach(() => jest.restoreAllMocks());

const oauthAt = (tokenUrl) => ({ type: 'oauth2', flows: { clientCredentials: { tokenUrl, scopes: {} } } });
const apiKey = (location, name) => ({ type: 'apiKey', in: location, name });
const basic = { type: 'http', scheme: 'Basic' };
const secured = (agent, securitySchemes, scopes = []) => ({
  ...agentCardJson(agent.card),
  securitySchemes,
  securityRequirements: [Object.fromEntries(Object.keys(securitySchemes).map((name) => [name, scopes]))],
});
const clientOf = (card, entries, options = {}) =>
  startClient({ agentCards: [card], credentials: { [NAME]: entries }, ...options });

/** An agent that takes only live tokens of a real OAuth2 server. */
async function oauthPair(binding = 'HTTP+JSON', serverOptions = {}) {
  const server = await closing(startOAuthServer({ secret: SECRET, ...serverOptions }));
  const grants = [];
  const intercept = async ({ headers }) => {
    grants.push(await server.grantOf(headers.authorization));
    if (!grants.at(-1)) return { status: 401, message: 'Unknown token' };
  };
  return { server, grants, agent: await startAgent({ binding, intercept }) };
}

describe('OAuth2 client credentials', () => {
  it.each(BINDINGS)("over %s: one login with the card's scopes, and one more send after a 401", async (binding) => {
    const { server, agent, grants } = await oauthPair(binding);
    const { client } = clientOf(secured(agent, { sso: oauthAt(server.tokenUrl) }, ['read', 'write']), { sso: app });
    const sendMany = () => Promise.all(Array.from({ length: 10 }, () => client.sendTask(NAME, hello)));
    await sendMany();
    expect(await server.issued()).toHaveLength(1);
    expect(grants[0]).toMatchObject({ clientId: 'app', scope: 'read write' });
    await server.revokeAll();
    expect(await sendMany()).toMatchObject(Array(10).fill({ success: true }));
    expect(await server.issued()).toHaveLength(2);
    expect(agent.tasks).toHaveLength(20);
  });

  it('gives up at the second 401, and never repeats a send for another kind of entry', async () => {
    const server = await closing(startOAuthServer({ secret: SECRET }));
    const login = await closing(serve((_, response) => response.end('{"token":"abcd"}')));
    for (const [entry, sends] of [
      [app, 2],
      [{ api_key: 'abcd' }, 1],
      [{ login_url: login.url, username: 'u', password: 'p' }, 1],
    ]) {
      const agent = await startAgent({ intercept: () => ({ status: 401, message: 'No' }) });
      const { client } = clientOf(secured(agent, { sso: oauthAt(server.tokenUrl) }), { sso: entry });
      expect((await rejectionOf(client.sendTask(NAME, hello))).httpStatus).toBe(401);
      expect(agent.requests).toHaveLength(sends);
    }
  });

  it('does not send again for a 401 within a stream that has begun', async () => {
    const server = await closing(startOAuthServer({ secret: SECRET }));
    const { client, url, sends } = await startRawPair(
      ({ isSend, events, json }) =>
        isSend ? events(status('WORKING'), { error: { code: 401, message: 'Expired' } }) : json(task('COMPLETED')),
      { credentials: { [NAME]: { sso: app } } },
    );
    client.addAgentCards([
      { ...cardAt(url), securitySchemes: { sso: oauthAt(server.tokenUrl) }, security: [{ sso: [] }] },
    ]);
    await client.sendTask(NAME, hello).catch(() => undefined);
    expect(sends()).toHaveLength(1);
  });

  it.each([
    ['OpenID Connect', (url) => [{ type: 'openIdConnect', openIdConnectUrl: url }, app]],
    ['OAuth2 metadata', (url) => [{ type: 'oauth2', oauth2MetadataUrl: url }, app]],
    [
      'discovery_url',
      (url) => [
        { type: 'http', scheme: 'bearer' },
        { ...app, discovery_url: url },
      ],
    ],
  ])("discovers the token URL and the client's method by %s, under our CAs", async (_name, setUp) => {
    const ca = await TestCa.create();
    closeAfterTest(() => ca.dispose());
    const { server, agent, grants } = await oauthPair('JSONRPC', {
      method: 'client_secret_post',
      tls: await ca.issue(),
    });
    const [sso, entry] = setUp(server.discoveryUrl);
    const card = secured(agent, { sso }, ['write']);
    const distrustful = await rejectionOf(clientOf(card, { sso: entry }).client.sendTask(NAME, hello));
    expect(distrustful).toMatchObject({ code: 'auth.login_failed', cause: { code: 'net.tls' } });
    const { client } = clientOf(card, { sso: { ...entry, scope: ['read'] } }, { caCertsPath: ca.certPath });
    await client.sendTask(NAME, hello);
    expect(grants).toMatchObject([{ scope: 'read' }]);
  });

  it.each([
    [{ ...app, client_secret: 'planted-wrong' }, [], /"City".*HTTP 401, invalid_client/],
    [app, ['admin'], /"City".*HTTP 400, invalid_scope/],
  ])("names the server's refusal %#", async (sso, scopes, message) => {
    const { server, agent } = await oauthPair();
    const { client } = clientOf(secured(agent, { sso: oauthAt(server.tokenUrl) }, scopes), { sso });
    const error = await rejectionOf(client.sendTask(NAME, hello));
    expect(error).toMatchObject({ code: 'auth.login_failed', message: expect.stringMatching(message) });
    expect(agent.requests).toEqual([]);
  });

  it.each([
    [200, '<html>planted', /not a JSON object/],
    [200, '{"token_type":"Bearer","hint":"planted"}', /access_token/],
    [200, '{"access_token":"planted","token_type":"mac"}', /token_type/],
    [200, '{"access_token":"planted","token_type":"DPoP"}', /not a Bearer/],
    [200, '{"access_token":"planted\\nX: y","token_type":"Bearer"}', /one word/],
    [200, '{"access_token":"planted","token_type":"Bearer","expires_in":"soon"}', /expires_in/],
    [200, `{"access_token":"${'planted'.repeat(10_000)}"}`, /over 65536 bytes/],
    [204, '', /HTTP 204/],
    [307, 'planted', /HTTP 307/],
    [400, JSON.stringify({ error: 'invalid_request', error_description: `Not ${SECRET}` }), /invalid_request: Not \*/],
  ])('names the agent and the cause of bad token answer %#', async (code, body, cause) => {
    const login = await closing(serve((_, response) => response.writeHead(code, { location: '/next' }).end(body)));
    const { client } = clientOf(secured(await startAgent(), { sso: oauthAt(login.url) }), { sso: app });
    const error = await rejectionOf(client.sendTask(NAME, hello));
    expect(error).toMatchObject({ code: 'auth.login_failed', message: expect.stringMatching(/"City"/) });
    expect(error.message).toMatch(cause);
    expect(inspect(error, { depth: 9 })).not.toContain('planted');
    expect(login.requests).toHaveLength(1);
  });
});

describe("a card's own token URL", () => {
  /** Serves the card, its own token endpoint, and metadata that names `elsewhere`. */
  async function cardHost(schemeOf) {
    const elsewhere = await closing(startOAuthServer({ secret: SECRET }));
    const agent = await startAgent();
    const host = await closing(
      serve(({ url }, response) => {
        const own = {
          '/token': { access_token: 'own', token_type: 'bearer' },
          '/meta': { token_endpoint: elsewhere.tokenUrl },
        };
        response.end(JSON.stringify(own[url] ?? card));
      }),
    );
    const card = secured(agent, { sso: schemeOf(host.url, elsewhere) });
    const send = (options, sso = app) =>
      startClient({ credentials: { [NAME]: { sso } }, ...options }).client.sendTask(NAME, hello);
    return { elsewhere, agent, host, card, send };
  }

  it("is used at the fetched card's origin", async () => {
    const { host, agent, send } = await cardHost((own) => oauthAt(`${own}/token`));
    await send({ cards: [host.url] });
    expect(agent.requests[0].headers.authorization).toBe('Bearer own');
  });

  it.each([
    ['directly', (_own, { tokenUrl }) => oauthAt(tokenUrl)],
    ['by its metadata', (own) => ({ type: 'openIdConnect', openIdConnectUrl: `${own}/meta` })],
  ])('at another origin, named %s, is used only from a local card or the entry', async (_name, schemeOf) => {
    const { host, elsewhere, agent, card, send } = await cardHost(schemeOf);
    for (const options of [{ cards: [host.url] }, { cardSource: { get: async () => card } }]) {
      await expect(send(options)).rejects.toMatchObject({ code: 'auth.untrusted_token_url' });
    }
    const reader = startClient({ cards: [host.url] }).client;
    for (const copy of [await reader.getAgentCard(NAME), { ...(await reader.listAgentCards())[0], version: '2' }]) {
      await expect(send({ agentCards: [copy] })).rejects.toMatchObject({ code: 'auth.untrusted_token_url' });
    }
    const path = scratch.write(
      'credentials.json',
      JSON.stringify({ [NAME]: { sso: { ...app, client_secret: '${S}' } } }),
    );
    const command = await cli(['send', host.url, 'hello', '--credentials', path], { env: { S: SECRET } });
    expect(command.stderr).toContain('not where the card came from');
    expect([await elsewhere.issued(), agent.requests]).toEqual([[], []]);
    await send({ cards: [scratch.write('card.json', JSON.stringify(card))] });
    await send({ cards: [host.url] }, { ...app, token_url: elsewhere.tokenUrl });
    expect(await elsewhere.issued()).toHaveLength(2);
  });
});

it.each([
  ['OAuth2', (url) => ({ ...app, token_url: url }), 240],
  ['OAuth2 with token_ttl', (url) => ({ ...app, token_url: url, token_ttl: 600 }), 540],
  ['a login', (url) => ({ login_url: url, username: 'u', password: 'p' }), 240],
  ['a login with token_ttl', (url) => ({ login_url: url, username: 'u', password: 'p', token_ttl: 600 }), 540],
])('renews a token with expires_in: 300 in time, for %s', async (_name, entryAt, seconds) => {
  const answer = JSON.stringify({ access_token: 'abcd', token_type: 'Bearer', expires_in: 300, id_token: 'unused' });
  const login = await closing(serve((_, response) => response.end(answer)));
  const { client } = clientOf(secured(await startAgent(), { sso: oauthAt('') }), { sso: entryAt(login.url) });
  const now = jest.spyOn(Date, 'now');
  const logins = [];
  for (const ms of [0, seconds * 1000 - 1, seconds * 1000]) {
    now.mockReturnValue(ms);
    await client.sendTask(NAME, hello);
    logins.push(login.requests.length);
  }
  expect(logins).toEqual([1, 1, 2]);
});

describe("a skill's own requirements", () => {
  it("add their scopes and schemes to the card's, for a call of that skill", async () => {
    const { server, agent, grants } = await oauthPair();
    const card = secured(agent, { sso: oauthAt(server.tokenUrl) }, ['read']);
    const { client } = clientOf(
      {
        ...card,
        securitySchemes: { ...card.securitySchemes, key: apiKey('header', 'X-Key'), basic },
        skills: [{ id: 'edit', security: [{ basic: [] }, { sso: ['write'], key: [] }] }, { id: 'view' }],
      },
      { sso: app, key: { api_key: 'abcd' } },
    );
    for (const tool of await client.tools()) await tool.execute({ message: 'x' });
    expect(grants.map(({ scope }) => scope)).toEqual(['read write', 'read']);
    expect(agent.requests.map(({ headers }) => headers['x-key'])).toEqual(['abcd', undefined]);
  });

  it('are named where they cannot be met, unless a provider may meet them', async () => {
    const agent = await startAgent();
    const skills = [{ id: 'edit', security: [{ basic: [] }] }];
    const card = { ...agentCardJson(agent.card), securitySchemes: { basic }, skills };
    const send = (skill, options?) => clientOf(card, {}, options).client.sendTask(NAME, hello, { skill });
    await expect(send('edit')).rejects.toThrow('requires basic (HTTP Basic)');
    expect(agent.requests).toEqual([]);
    expect((await send(undefined)).success).toBe(true);
    expect((await send('edit', { authProvider: { applyAuth: () => undefined } })).success).toBe(true);
  });
});

describe('API keys and Basic', () => {
  it.each(BINDINGS)('go where the schemes say, over %s', async (binding) => {
    const key = '0123456789abcdef'.repeat(4);
    jest.replaceProperty(process, 'env', { ...process.env, CITY_KEY: encryptCredential('k1\n', key) });
    const agent = await startAgent({ binding });
    const schemes = { h: apiKey('header', 'X-Key'), c: apiKey('cookie', 'sid'), d: apiKey('Cookie', 'org'), b: basic };
    const entries = {
      ...{ h: { api_key: '${CITY_KEY}' }, c: { api_key: 'k2=' }, d: { apiKey: 'a${B}' } },
      b: { username: 'app', password: 'pä:ss' },
    };
    await clientOf(secured(agent, schemes), entries, { credentialEncryptionKey: key }).client.sendTask(NAME, hello);
    const authorization = 'Basic YXBwOnDDpDpzcw==';
    expect(agent.requests[0].headers).toMatchObject({ 'x-key': 'k1', cookie: 'sid=k2=; org=a${B}', authorization });
  });

  it.each(['a&b =planted', 'p!'])('put the key %j in the query of each route, and in no log', async (api_key) => {
    const { client, url, seen, lines } = await startRawPair(
      ({ isSend, json }) => json(isSend ? { task: task('WORKING') } : task('COMPLETED')),
      { credentials: { [NAME]: { key: { api_key } } }, protocolLog: { enabled: true } },
    );
    const security = { securitySchemes: { inQuery: apiKey('query', 'k') }, security: [{ inQuery: [] }] };
    client.addAgentCards([{ ...cardAt(`${url}/?v=1`, { streaming: false }), ...security }]);
    await client.sendTask(NAME, hello);
    const queries = seen.map((call) => Object.fromEntries(new URL(call.url, url).searchParams));
    expect(queries).toMatchObject(Array(2).fill({ v: '1', k: api_key }));
    expect(seen[0].headers.authorization).toBeUndefined();
    expect(lines.join()).toMatch(/target=\S+v=1&(k=)?\*\*\*/);
    expect(lines.join()).not.toMatch(/planted|k=p/);
  });
});

describe('what cannot be met is named before anything is sent', () => {
  const code = { type: 'oauth2', flows: { authorizationCode: { tokenUrl: 'http://127.0.0.1/' } } };
  it.each(
    [
      [basic, undefined, /requires s \(HTTP Basic\)\. Add/],
      [basic, { api_key: 'abcd' }, /s \(HTTP Basic\), which an entry with an api_key cannot meet/],
      [{ type: 'http', scheme: 'Digest' }, { username: 'u', password: 'p' }, /s \(HTTP Digest\), which/],
      [apiKey('body', 'k'), { api_key: 'abcd' }, /API key in a body/],
      [apiKey('cookie', 'k'), { api_key: 'a; admin=1' }, /cookie k cannot hold/],
      [code, app, /no URL for client credentials/],
      [apiKey('query', 'k'), { api_key: 'abcd' }, /gRPC cannot carry/, 'GRPC'],
    ].map(([s, entry, message, binding]) => ({ s, entry, message, binding })),
  )('$message', async ({ s, entry, message, binding }) => {
    const agent = await startAgent({ binding });
    const error = await rejectionOf(
      clientOf(secured(agent, { s }), entry && { s: entry }).client.sendTask(NAME, hello),
    );
    expect(error).toMatchObject({ code: expect.stringMatching(/^auth\./), message: expect.stringMatching(message) });
    expect(agent.requests).toEqual([]);
  });

  it('an entry that the card does not ask for is not sent, and is logged once', async () => {
    const agent = await startAgent();
    const { client, lines } = clientOf(agent.card, { key: { api_key: 'planted' } });
    for (let round = 0; round < 2; round++) await client.sendTask(NAME, hello);
    expect(JSON.stringify(agent.requests)).not.toContain('planted');
    expect(lines.filter((line) => line.includes('CREDENTIALS_UNUSED'))).toHaveLength(1);
  });

  it.each([
    [{ api_key: '${A2AT_TEST_UNSET}' }, /"api_key" needs the environment variable A2AT_TEST_UNSET/],
    [{ client_id: 'app' }, /needs a value for client_secret/],
    [{ ...app, api_key: 'planted' }, /"api_key" is no setting/],
    [{ ...app, token_url: 'planted' }, /"token_url" must be an http/],
    [{ apy_key: 'planted' }, /"apy_key" is no setting.*api_key/],
    [{ username: 'a', password: 'planted\n' }, /control character/],
    [{ username: 'a:b', password: 'planted' }, /cannot hold a colon/],
    [{ username: 'a', password: 'planted', token_field: 't' }, /"login_url" must be/],
  ])('the entry %j', (s, message) => {
    const error = thrownBy(() => startClient({ credentials: { [NAME]: { s } } }));
    expect(error).toMatchObject({ code: 'credentials.invalid', message: expect.stringMatching(message) });
    expect(inspect(error)).not.toContain('planted');
  });
});
