import { inspect } from 'node:util';
import { jest } from '@jest/globals';
import { closing } from '../../../test/spec-support/closing.js';
import { rejectionOf, thrownBy } from '../../../test/spec-support/errors.js';
import { recordingLogger } from '../../../test/spec-support/logger.js';
import { gate } from '../../../test/spec-support/waiting.js';
import { HttpAuthProvider, TlsPolicy } from '../../net/src/index.js';
import { TestCa } from '../../testing/src/certificates.js';
import { ScriptedOrchestrationCenter } from '../../testing/src/scripted-orchestration-center.js';
import { OrchestrationAccountAuth, OrchestrationClient, RegistryClient } from './index.js';

afterEach(() => jest.restoreAllMocks());

const account = { username: 'admin', password: 'planted-password' };
const psop = (id, name, description) => ({ id, name, steps: [{ name: 's', subtasks: [{ agent: 'A', description }] }] });
const workflows = [
  psop('energy', '基站节能', 'Save energy at the cells'),
  psop('line a/1', '跨城专线故障诊断', 'Diagnose the faults of a private line'),
];

async function setUp(centerOptions = {}, clientOptions = account) {
  const center = closing(await ScriptedOrchestrationCenter.start({ workflows, account, ...centerOptions }));
  const logger = recordingLogger();
  const client = closing(new OrchestrationClient({ url: center.url, logger, ...clientOptions }));
  const answerWith = (part, answer) => (center.intercept = ({ path }) => (path.includes(part) ? answer : undefined));
  const calls = () => center.requests.map(({ path }) => (path.endsWith('/token') ? 'login' : 'psop'));
  return { center, client, answerWith, calls, logger };
}

it.each([OrchestrationClient, OrchestrationAccountAuth, RegistryClient])('%p refuses a wrong option', (Client) => {
  const base = { url: 'https://127.0.0.1', ...(Client === RegistryClient ? {} : account) };
  const problemWith = (options) => thrownBy(() => new Client({ ...base, ...options }));
  expect([{ caCertPath: 'ca.pem' }, { verifyServer: '' }, { timeoutSeconds: 0 }].map(problemWith)).toMatchObject([
    { code: 'config.invalid', message: 'caCertPath is no option; did you mean caCertsPath?' },
    { code: 'config.invalid', message: 'verifyServer must be true or false' },
    { code: 'config.invalid', message: expect.stringMatching(/^timeoutSeconds must be a number from/) },
  ]);
});

describe('OrchestrationClient', () => {
  it('searches in either language and loads, under a path prefix', async () => {
    const { client, center } = await setUp({ pathPrefix: '/gw' });
    const ids = async (intent, options) => (await client.search(intent, options)).map(({ workflowId }) => workflowId);
    expect(await ids('客户投诉：专线中断，请诊断')).toEqual(['line a/1']);
    expect(await ids('energy diagnosis of private lines')).toEqual(['line a/1', 'energy']);
    expect(await ids('energy diagnosis of private lines', { topN: 1 })).toEqual(['line a/1']);
    expect(await ids('the weather')).toEqual([]);
    expect(await client.load('line a/1')).toMatchObject({
      name: '跨城专线故障诊断',
      revision: expect.stringMatching(/^[\da-f]{64}$/),
    });
    expect(center.requests[1].body).toEqual({ intent: '客户投诉：专线中断，请诊断', top_n: 5 });
    expect(center.requests.at(-1).path).toBe('/api/v1/orchestrate/psop/line%20a%2F1');
  });

  it('takes a bare PSOP, and summaries with null or missing fields', async () => {
    const { client, answerWith } = await setUp();
    answerWith('/psop/', { status: 200, body: { steps: workflows[0].steps } });
    expect((await client.load('x')).id).toBe('x');
    answerWith('/search', { status: 200, body: { data: [{ id: 'x', name: null, tags: null }] } });
    expect(await client.search('a')).toMatchObject([{ workflowId: 'x', name: '', tags: [], score: 1 }]);
  });

  it.each([
    [{ status: 404, body: { detail: 'gone' } }, 'center.not_found', /HTTP 404 \(gone\)/],
    [{ status: 422, body: { detail: [{ msg: 'too long' }] } }, 'center.rejected', /too long/],
    [{ status: 500, body: { code: 500, message: 'broken' } }, 'center.unavailable', /broken/],
    [{ status: 502, body: '<html>' }, 'center.unavailable', /HTTP 502$/],
    [{ status: 302, headers: { location: '/api/v1/orchestrate/psop/energy' } }, 'center.redirected', /not followed/],
    [{ status: 200, body: '<html>' }, 'center.invalid_response', /a PSOP/],
    [{ status: 200, body: { data: { steps: [{ name: 'a', next: ['b'] }] } } }, 'workflow.invalid', /"b"/],
  ])('turns %j into %s, with no retry', async (answer, code, message) => {
    const { client, answerWith, calls } = await setUp();
    answerWith('/psop/x', answer);
    await expect(client.load('x')).rejects.toMatchObject({ code, message: expect.stringMatching(message) });
    expect(calls()).toEqual(['login', 'psop']);
  });

  it('refuses bad arguments before any request', async () => {
    const { client, center } = await setUp();
    const loads = [' ', '.', '..', 'a/../b', '\ud800'].map((id) => client.load(id));
    const searches = [[''], ['a'.repeat(10_001)], ['a', { topN: 21 }]].map((args) => client.search(...args));
    const errors = await Promise.all([...loads, ...searches].map(rejectionOf));
    expect(new Set(errors.map(({ code }) => code))).toEqual(new Set(['center.invalid_argument']));
    expect(center.requests).toEqual([]);
    for (const options of [
      { url: 'https://u:planted@a.example' },
      { url: center.url, apiToken: 'planted', ...account },
    ]) {
      expect(inspect(thrownBy(() => new OrchestrationClient(options)))).toMatch(
        /^(?!.*planted).*center.invalid_argument/s,
      );
    }
  });

  it('has a deadline, and fails open requests on close', async () => {
    const { client, answerWith } = await setUp({}, { timeoutSeconds: 0.05 });
    answerWith('/', gate().opened);
    await expect(client.load('x')).rejects.toMatchObject({ code: 'net.timeout' });
    const open = rejectionOf(client.search('a'));
    await client.close();
    expect((await open).code).toBe('net.closed');
  });

  it('logs in under the same TLS policy, also an insecure one', async () => {
    const ca = await TestCa.create();
    closing({ close: () => ca.dispose() });
    const tls = await ca.issue();
    const strict = await setUp({ tls });
    await expect(strict.client.load('energy')).rejects.toMatchObject({
      code: 'auth.login_failed',
      details: { networkCode: 'net.tls' },
    });
    expect(strict.calls()).toEqual([]);
    const trusting = await setUp({ tls }, { ...account, tlsPolicy: TlsPolicy.trustedCa(ca.certPath) });
    expect((await trusting.client.load('energy')).id).toBe('energy');
    const lax = await setUp({ tls: await ca.issue({ hosts: ['other.example'] }) }, { ...account, verifyServer: false });
    await lax.client.load('energy');
    expect([lax.calls(), lax.logger.tagged('INSECURE_TLS').length]).toEqual([['login', 'psop'], 1]);
  });
});

describe('an account', () => {
  it('logs in once for many callers, and again only for the token that was refused', async () => {
    const { client, center } = await setUp();
    const loadMany = () => Promise.all(Array.from({ length: 20 }, () => client.load('energy')));
    await loadMany();
    expect(center.logins).toBe(1);
    center.revokeTokens();
    await loadMany();
    expect(center.logins).toBe(2);
  });

  it.each([
    [100, 90_000],
    [3600, 3_570_000],
  ])('renews a token of %d s at %d ms, counted from before the login', async (tokenLifetimeSeconds, renewAt) => {
    const now = jest.spyOn(Date, 'now').mockReturnValue(0);
    const { client, center } = await setUp({ tokenLifetimeSeconds });
    center.intercept = () => void (Date.now() === 0 && now.mockReturnValue(5_000));
    const loginsAt = async (ms) => (now.mockReturnValue(ms), await client.load('energy'), center.logins);
    expect([await loginsAt(0), await loginsAt(renewAt - 1), await loginsAt(renewAt)]).toEqual([1, 1, 2]);
  });

  it('retries a 401 once, and masks the tokens that the center echoes', async () => {
    const { client, center, calls } = await setUp();
    const tokens = () => center.requests.flatMap(({ headers }) => headers.authorization?.slice(7) ?? []);
    center.intercept = ({ path }) =>
      path.includes('search') ? { status: 401, body: { detail: tokens().join() } } : undefined;
    await expect(client.search('a')).rejects.toMatchObject({
      code: 'center.unauthorized',
      message: expect.stringContaining('(***,***)'),
    });
    expect(calls()).toEqual(['login', 'psop', 'login', 'psop']);
  });

  it.each([403, 429, 503])('does not retry %d', async (status) => {
    const { client, answerWith, calls } = await setUp();
    answerWith('/search', { status, headers: { 'retry-after': '1' } });
    await expect(client.search('a')).rejects.toMatchObject({ details: { httpStatus: status, retryAfter: '1' } });
    expect(calls()).toEqual(['login', 'psop']);
  });

  const issued = { access_token: 'planted', token_type: 'bearer', expires_in: 60 };
  it.each([
    { status: 401, body: { detail: account.password } },
    { status: 201, body: issued },
    { status: 200, body: { ...issued, token_type: 'mac' } },
    { status: 200, body: { ...issued, expires_in: '60' } },
    { status: 200, body: { ...issued, expires_in: 0 } },
    { status: 200, body: { ...issued, access_token: 'planted\n' } },
    { status: 200, body: { ...issued, padding: 'x'.repeat(65_536) } },
    { status: 200, body: 'planted' },
  ])('fails on login answer %#, once, with no body or cause in the error', async (answer) => {
    const { client, answerWith, calls } = await setUp();
    answerWith('/token', answer);
    const error = await rejectionOf(client.load('energy'));
    expect([error.code, error.cause, calls()]).toEqual(['auth.login_failed', undefined, ['login']]);
    expect(inspect(error)).not.toContain('planted');
  });

  it('warns when it is made for plain HTTP beyond loopback', () => {
    const logger = recordingLogger();
    for (const url of ['http://127.0.0.1', 'https://center.invalid', 'http://center.invalid']) {
      closing(new OrchestrationAccountAuth({ url, ...account, logger }));
    }
    expect(logger.lines).toEqual([expect.stringContaining('PLAINTEXT_LOGIN center=http://center.invalid')]);
  });

  it("gives its token only to its own center's PSOP and reporting API", async () => {
    const { center } = await setUp({ pathPrefix: '/gw' });
    const auth = closing(new OrchestrationAccountAuth({ url: `${center.url}/`, ...account }));
    const inside = `${center.url}/api/v1/orchestrate/search`;
    const outside = [
      ...[
        ['http:', 'https:'],
        ['127.0.0.1', 'localhost'],
        [/:\d+/, ''],
        ['/gw', ''],
        ['//', '//u@'],
      ].map((swap) => inside.replace(...swap)),
      ...['?a=1', '#a', '/../x', '/%2e%2E/x', '%2F..%2F..%2Fusers'].map((end) => inside + end),
      ...['users', 'orchestrate-x/a', 'execution-events/a'].map((end) => `${center.url}/api/v1/${end}`),
    ];
    for (const url of outside) await expect(auth.headers(url)).rejects.toMatchObject({ code: 'auth.out_of_scope' });
    expect(center.requests).toEqual([]);
    expect(await auth.headers(new URL(inside))).toEqual(await auth.headers(`${center.url}/api/v1/execution-events`));
    expect(inspect(auth, { depth: 9 })).not.toContain('planted');
  });
});

describe('other providers', () => {
  it('asks a Bearer supplier once per request, and does not retry its 401', async () => {
    const tokens = ['right\n', 'wrong', undefined, 'two words'];
    const { client, calls } = await setUp(
      { apiToken: 'right' },
      { authProvider: HttpAuthProvider.bearer(() => tokens.shift()) },
    );
    await client.load('energy');
    for (const code of ['center.unauthorized', 'auth.invalid_token', 'auth.invalid_token']) {
      await expect(client.load('energy')).rejects.toMatchObject({ code });
    }
    expect(calls()).toEqual(['psop', 'psop']);
  });

  it.each([{ 'Content-Length': '1' }, { 'X-Key': 'a', 'x-key': 'a' }])(
    'refuses the headers %j locally',
    async (headers) => {
      const { client, calls } = await setUp({}, { authProvider: { headers: () => headers } });
      await expect(client.load('energy')).rejects.toMatchObject({ code: 'auth.invalid_header' });
      expect(calls()).toEqual([]);
    },
  );
});
