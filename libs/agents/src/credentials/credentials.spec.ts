import { writeFileSync } from 'node:fs';
import { inspect } from 'node:util';
import { jest } from '@jest/globals';
import { Agent, MockAgent } from 'undici';
import { stringify } from 'yaml';
import { closing } from '../../../../test/spec-support/closing.js';
import { rejectionOf, thrownBy } from '../../../../test/spec-support/errors.js';
import { recordingLogger } from '../../../../test/spec-support/logger.js';
import { serve } from '../../../../test/spec-support/loopback.js';
import { savedForms, scratchFolder } from '../../../../test/spec-support/scratch.js';
import { describeWithSharedData, sharedData } from '../../../../test/spec-support/shared-data.js';
import { eventually, gate } from '../../../../test/spec-support/waiting.js';
import { readDocumentFile } from '../../../platform/src/index.js';
import { parseAgentCard } from '../../../protocol/src/index.js';
import { parseCredentials } from './credentials-file.js';
import { AgentAuthenticator, decryptCredential, encryptCredential } from './index.js';

const KEY = '0123456789abcdef'.repeat(4);
const scratch = scratchFolder();
afterEach(() => jest.restoreAllMocks());

const bearer = { type: 'http', scheme: 'bearer' };
const cardWith = (securitySchemes = { bearerAuth: bearer }, requirements = [['bearerAuth']]) =>
  parseAgentCard({
    name: 'City',
    capabilities: {},
    supportedInterfaces: [{ url: 'http://127.0.0.1/', protocolBinding: 'JSONRPC' }],
    securitySchemes,
    securityRequirements: requirements.map((schemes) => ({ schemes })),
  });

async function loginService(respond) {
  const issue = (_request, response) =>
    response.end(JSON.stringify({ accessSession: `session-${server.requests.length}` }));
  const server = closing(await serve(respond ? (request, response) => respond(request, response, issue) : issue));
  const account = { login_url: `${server.url}/login`, username: 'admin', password: 'planted-password' };
  return { requests: server.requests, account };
}

function authenticatorOf(options) {
  const dispatcher = new Agent();
  closing({ close: () => dispatcher.destroy() });
  const logger = recordingLogger();
  const authenticator = new AgentAuthenticator({ credentialEncryptionKey: KEY, ...options }, dispatcher, logger);
  const auth = (request) =>
    authenticator.headersFor({ agent: 'City', card: cardWith(), signal: new AbortController().signal, ...request });
  return { authenticator, auth, logger, headers: async (request) => (await auth(request)).headers };
}

const withSettings = (bearerAuth, options) => authenticatorOf({ credentials: { City: { bearerAuth } }, ...options });

it.each([
  ['login_url', { username: 'admin', password: 'planted' }],
  ['token_url', { client_id: 'app', client_secret: 'planted' }],
])('warns of a %s with plain HTTP beyond loopback', async (key, account) => {
  const logger = recordingLogger();
  const network = closing(new MockAgent());
  network.disableNetConnect();
  for (const origin of ['http://127.0.0.1', 'https://login.invalid', 'http://login.invalid']) {
    network
      .get(origin)
      .intercept({ path: '/', method: 'POST' })
      .reply(200, { access_token: 't', token_type: 'Bearer' });
    const credentials = { City: { bearerAuth: { [key]: origin, ...account } } };
    const request = { agent: 'City', card: cardWith(), signal: new AbortController().signal };
    await new AgentAuthenticator({ credentials }, network, logger).headersFor(request);
  }
  expect(logger.lines).toEqual([expect.stringContaining('PLAINTEXT_LOGIN agent=City server=http://login.invalid')]);
});

describe('enc: values', () => {
  it("reads the ciphertext in OpenAN's guide, and its own", () => {
    expect(decryptCredential('enc:uHQcTeKZMVNRM9Ga:o5vm4weRozBXBs04phrLq7j7+/yRVyDsrw==', KEY)).toBe('Admin@123');
    for (const text of ['', '口令 😀'])
      expect(decryptCredential(encryptCredential(text, KEY), KEY.toUpperCase())).toBe(text);
    expect(encryptCredential('a', KEY)).not.toBe(encryptCredential('a', KEY));
    expect(decryptCredential('plain', KEY)).toBe('plain');
  });

  it('prefers a given key to A2AT_CRED_KEY', () => {
    jest.replaceProperty(process, 'env', { A2AT_CRED_KEY: 'f'.repeat(64) });
    expect(decryptCredential(encryptCredential('a'), 'f'.repeat(64))).toBe('a');
    expect(thrownBy(() => decryptCredential(encryptCredential('a', KEY))).code).toBe('credentials.undecryptable');
  });

  it.each([`${KEY}ab`, 'z'.repeat(64), ''])('refuses the key %j', (key) => {
    expect(thrownBy(() => encryptCredential('a', key)).code).toBe('credentials.invalid_key');
  });
});

describe('logging in', () => {
  it('sends request_fields decrypted and with their types, by the given method', async () => {
    const { account, requests } = await loginService();
    const request_fields = { userName: 'admin', value: encryptCredential('Admin@123', KEY), days: 1 };
    const { headers } = withSettings({ login_url: account.login_url, method: 'put', request_fields });
    expect(requests).toEqual([]);
    expect(await headers()).toEqual({ authorization: 'Bearer session-1' });
    expect(requests).toMatchObject([{ method: 'PUT', body: '{"userName":"admin","value":"Admin@123","days":1}' }]);
  });

  it('sends a form, finds a nested token, and uses the given headers', async () => {
    const { account, requests } = await loginService((_request, response) => response.end('{"data":{"id":"abc"}}'));
    const { auth } = withSettings({
      ...account,
      password: 'a&b 专',
      password_field: 'pw',
      content_type: 'application/x-www-form-urlencoded',
      token_field: 'data.id',
      auth_header: 'X-Session',
      auth_header_prefix: 'id:',
      accept_header: 'application/x-a2a',
    });
    const { headers, secrets } = await auth();
    expect(headers).toEqual({ 'x-session': 'id:abc', accept: 'application/x-a2a' });
    expect(secrets).toContain('abc');
    expect(requests[0].body).toBe('username=admin&pw=a%26b+%E4%B8%93');
  });

  it('meets the first requirement that it has every scheme for', async () => {
    const { account } = await loginService();
    const { headers } = authenticatorOf({ credentials: { City: { bearerAuth: account, key: account } } });
    const schemes = {
      bearerAuth: bearer,
      sso: bearer,
      tls: { type: 'mutualTLS' },
      key: { type: 'apiKey', in: 'header', name: 'X-Key' },
    };
    const card = cardWith(schemes, [['sso', 'bearerAuth'], ['key', 'tls'], ['bearerAuth']]);
    expect(await headers({ card })).toEqual({ 'x-key': 'session-1' });
    expect(await headers({ card: cardWith(schemes, []) })).toEqual({});
    expect(await headers({ card: cardWith(schemes, [['sso'], ['tls']]) })).toEqual({});
    await expect(headers({ card: cardWith(schemes, [['sso']]) })).rejects.toMatchObject({
      code: 'auth.missing_credentials',
    });
  });

  it('keeps a token until a minute before its end', async () => {
    const now = jest.spyOn(Date, 'now').mockReturnValue(0);
    const { headers } = withSettings({ ...(await loginService()).account, token_ttl: 600 });
    const at = async (ms) => (now.mockReturnValue(ms), (await headers()).authorization);
    expect([await at(0), await at(539_999), await at(540_000)]).toEqual([1, 1, 2].map((n) => `Bearer session-${n}`));
  });

  it('drops a rejected token, but not a newer one', async () => {
    const { auth, headers, authenticator } = withSettings((await loginService()).account);
    const first = await auth();
    for (let round = 0; round < 2; round++) {
      authenticator.rejected(first);
      expect(await headers()).toEqual({ authorization: 'Bearer session-2' });
    }
  });

  it('shares one login, which outlives the caller that began it', async () => {
    const release = gate();
    const { account, requests } = await loginService((request, response, issue) =>
      release.opened.then(() => issue(request, response)),
    );
    const { headers } = withSettings(account);
    const controller = new AbortController();
    const leaver = rejectionOf(headers({ signal: controller.signal }));
    const others = Promise.all(Array.from({ length: 20 }, () => headers()));
    await eventually(() => expect(requests).toHaveLength(1));
    controller.abort();
    expect((await leaver).code).toBe('workflow.cancelled');
    release.open();
    expect(await others).toEqual(Array(20).fill({ authorization: 'Bearer session-1' }));
  });

  it('gives up a login that nobody waits for, and starts afresh', async () => {
    const { account, requests } = await loginService(
      (request, response, issue) => requests.length > 1 && issue(request, response),
    );
    const { headers } = withSettings(account);
    const controller = new AbortController();
    const leaver = rejectionOf(headers({ signal: controller.signal }));
    await eventually(() => expect(requests).toHaveLength(1));
    controller.abort();
    await leaver;
    expect(await headers()).toEqual({ authorization: 'Bearer session-2' });
    await eventually(() => expect(requests[0].socket.destroyed).toBe(true));
  });

  it.each([401, 307, 200])(
    'keeps both bodies out of the error after HTTP %d, and tries again next time',
    async (status) => {
      const { account, requests } = await loginService((request, response) =>
        response.writeHead(status, { location: '/elsewhere' }).end(request.body),
      );
      const { headers } = withSettings(account);
      const error = await rejectionOf(headers());
      expect(error.code).toBe('auth.login_failed');
      expect(inspect(error, { depth: 9 })).not.toContain('planted');
      await rejectionOf(headers());
      expect(requests.map(({ url }) => url)).toEqual(['/login', '/login']);
    },
  );
});

describe('an AuthProvider', () => {
  const setting = (values) => ({
    authProvider: { applyAuth: async ({ headers }) => void Object.assign(headers, values) },
  });

  it('is asked for every request, with or without requirements, and sees the caller', async () => {
    const applyAuth = jest.fn(({ headers, caller, context }) => void (headers['X-For'] = `${caller.id}/${context}`));
    const { headers } = authenticatorOf({ authProvider: { applyAuth } });
    expect(await headers({ caller: { id: 'a' }, context: 1 })).toEqual({ 'x-for': 'a/1' });
    expect(await headers({ caller: { id: 'b' }, context: 2, card: cardWith({}, []) })).toEqual({ 'x-for': 'b/2' });
    expect(applyAuth.mock.calls[0][0]).toMatchObject({
      agent: 'City',
      card: { name: 'City' },
      signal: { aborted: false },
    });
  });

  it('is merged with the file, unless they disagree on a header', async () => {
    const { account } = await loginService();
    const agreeing = withSettings(account, setting({ AUTHORIZATION: 'Bearer session-1', 'X-Tenant': 't' }));
    expect(await agreeing.headers()).toEqual({ authorization: 'Bearer session-1', 'x-tenant': 't' });
    const error = await rejectionOf(withSettings(account, setting({ Authorization: 'Bearer planted' })).headers());
    expect(error.code).toBe('auth.header_conflict');
    expect(inspect(error)).not.toMatch(/planted|session-/);
  });

  it.each([{ Host: 'x' }, { a: 'planted\r\nb: c' }, { a: undefined }, { 'a planted': 'x' }, { a: 'x', A: 'x' }])(
    'may not set %j',
    async (values) => {
      const error = await rejectionOf(authenticatorOf(setting(values)).headers());
      expect(error.code).toBe('auth.invalid_header');
      expect(error.message).not.toContain('planted');
    },
  );

  it('stops the request by throwing, and cannot hold up an abort', async () => {
    const cause = new Error('SSO is down');
    const failing = authenticatorOf({ authProvider: { applyAuth: () => Promise.reject(cause) } });
    await expect(failing.headers()).rejects.toMatchObject({ code: 'auth.provider_failed', cause });
    const hanging = authenticatorOf({ authProvider: { applyAuth: () => new Promise(() => undefined) } });
    await expect(hanging.headers({ signal: AbortSignal.timeout(1) })).rejects.toMatchObject({
      code: 'workflow.timeout',
    });
  });
});

describe('the credentials file', () => {
  const account = { login_url: 'https://a.example/login', username: 'u', password: 'p' };
  const parse = (document) => parseCredentials(document, 'credentials.json', KEY);

  it('merges overrides deeply into a profile', () => {
    const parsed = parse({
      _comment: 'shared by all cities',
      profiles: {
        spn: { bearerAuth: { login_url: account.login_url, method: 'PUT', request_fields: { a: 1, b: 2 } } },
      },
      agents: {
        One: { profile: 'spn' },
        Two: {
          profile: 'spn',
          overrides: { bearerAuth: { loginUrl: 'https://b.example/', request_fields: { b: 3 } } },
        },
      },
    });
    expect([...parsed.keys()]).toEqual(['One', 'Two']);
    expect(parsed.get('One').get('bearerAuth').fields).toEqual({ a: 1, b: 2 });
    expect(parsed.get('Two').get('bearerAuth')).toMatchObject({
      loginUrl: 'https://b.example/',
      method: 'PUT',
      fields: { a: 1, b: 3 },
    });
  });

  it.each([
    [{ agents: { A: { profile: 'none' } } }, /"A" names a profile that does not exist/],
    [{ A: account }, /must name the card's security scheme first/],
    [{ A: { s: { ...account, login_url: 'https://u:planted@a.example' } } }, /"A" > "s" > "login_url" must be/],
    [{ A: { s: { ...account, token_tll: 5 } } }, /"token_tll" is no setting/],
    [{ A: { s: { ...account, token_ttl: 'soon' } } }, /number of seconds/],
    [{ A: { s: { login_url: account.login_url } } }, /needs request_fields/],
    [
      { A: { s: { ...account, password: encryptCredential('planted', 'f'.repeat(64)) } } },
      /"password" cannot be decrypted/,
    ],
    [undefined, /is empty/],
  ])('names the place and cause of fault %#', (document, message) => {
    const error = thrownBy(() => parse(document));
    expect(error.message).toMatch(message);
    expect(inspect(error)).not.toContain('planted');
  });

  it('must exist, and excludes inline credentials', () => {
    expect(thrownBy(() => authenticatorOf({ credentialsPath: `${scratch.root}/none` })).code).toBe('file.not_found');
    expect(thrownBy(() => authenticatorOf({ credentialsPath: 'a', credentials: {} })).code).toBe('credentials.invalid');
  });

  it.each(Object.entries(savedForms))('is read as JSON or YAML %s', async (_form, save) => {
    const { account, requests } = await loginService();
    const document = { City: { bearerAuth: { ...account, username: '管理员', password: '007' } } };
    for (const text of [JSON.stringify(document, null, 2), stringify(document).replace('"007"', '007')]) {
      await authenticatorOf({ credentialsPath: scratch.write('saved', save(text)) }).headers();
    }
    expect(requests.map(({ body }) => body)).toEqual(Array(2).fill('{"username":"管理员","password":"007"}'));
  });

  it('is read again when it changes; a broken one and an unchanged entry cost no login', async () => {
    const { account, requests } = await loginService();
    const content = (password) =>
      JSON.stringify({ City: { bearerAuth: { ...account, password } }, Same: { bearerAuth: account } });
    const path = scratch.write('rotating.json', content('first'));
    const { headers, logger } = authenticatorOf({ credentialsPath: path });
    await headers();
    await headers({ agent: 'Same' });

    writeFileSync(path, content('planted').slice(0, -3));
    await eventually(async () =>
      expect([await headers(), logger.lines.length]).toEqual([{ authorization: 'Bearer session-1' }, 1]),
    );
    expect(logger.lines[0]).toMatch(/^RELOAD_FAILED (?!.*planted).*not valid JSON/);

    writeFileSync(path, content('second'));
    await eventually(async () => expect(await headers()).toEqual({ authorization: 'Bearer session-3' }));
    expect(requests[2].body).toContain('second');
    expect(await headers({ agent: 'Same' })).toEqual({ authorization: 'Bearer session-2' });
  });
});

describeWithSharedData("OpenAN's sample credentials", () => {
  it('decrypt with the demo key', () => {
    const parsed = parseCredentials(readDocumentFile(sharedData('spn_agent_credentials.json')), 'sample', KEY);
    expect(parsed.get('SPN Domain Agent City2').get('bearerAuth')).toMatchObject({
      method: 'PUT',
      fields: { value: 'Admin@123' },
    });
  });
});
