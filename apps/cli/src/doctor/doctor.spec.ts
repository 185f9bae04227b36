import { mkdirSync } from 'node:fs';
import { request as forward } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { agentCardJson } from '../../../../libs/protocol/src/index.js';
import { TestCa } from '../../../../libs/testing/src/certificates.js';
import { ScriptedAgent } from '../../../../libs/testing/src/scripted-agent.js';
import { ScriptedOrchestrationCenter } from '../../../../libs/testing/src/scripted-orchestration-center.js';
import { ScriptedRegistryCenter } from '../../../../libs/testing/src/scripted-registry-center.js';
import { closing } from '../../../../test/spec-support/closing.js';
import { serve } from '../../../../test/spec-support/loopback.js';
import { describeWithNginx, startNginx } from '../../../../test/spec-support/nginx.js';
import { scratchFolder } from '../../../../test/spec-support/scratch.js';
import { gate } from '../../../../test/spec-support/waiting.js';
import { freePort } from '../../../rigs/local-servers/src/programs.js';
import { cli } from '../spec-support/cli.js';

const scratch = scratchFolder();
const [ca, otherCa] = [await TestCa.create(), await TestCa.create()];
const good = await ca.issue();
afterAll(() => [ca, otherCa].forEach((each) => each.dispose()));

const account = { username: 'admin', password: 'planted-password' };
const forEver = (task) => task.untilCancelled();
const startAgent = async (options) => closing(await ScriptedAgent.start({ name: 'City', ...options }));
const startCenter = async (options) => closing(await ScriptedOrchestrationCenter.start({ account, ...options }));
const configOf = (a2at) => scratch.write('a2at.json', JSON.stringify({ a2at }));
const loginOf = (agent, settings) => ({ City: { bearerAuth: { login_url: agent.loginUrl, ...account, ...settings } } });

/** A file with the agent's card, in which the endpoint may differ. */
function cardOf(agent, endpoint = {}) {
  const card = agentCardJson(agent.card);
  const supportedInterfaces = [{ ...card.supportedInterfaces[0], ...endpoint }];
  return [scratch.write('card.json', JSON.stringify({ ...card, supportedInterfaces }))];
}

async function doctor(a2at, ...flags) {
  const { code, lines, stdout, stderr } = await cli(['doctor', '--json', '--config', configOf(a2at), ...flags]);
  expect(stdout + stderr).not.toContain('planted');
  return { code, findings: lines() };
}

/** Exactly one check fails or warns, with that code and a fix in those words. */
async function expectFinding(examined, check, code, fix, status = 'fail') {
  const { findings, code: exitCode } = await examined;
  expect(findings.filter((finding) => finding.fix)).toMatchObject([
    { check, status, code, fix: expect.stringMatching(fix) },
  ]);
  expect(exitCode).toBe(status === 'fail' ? 1 : 0);
}

/** A gateway before an agent. `answer` may reply in its place. */
async function gateway(agent, { buffers = false, answer = () => false } = {}) {
  const relay = ({ method, url, headers, body }, response) => {
    if (answer(url, response)) return;
    const upstream = forward(agent.url + url, { method, headers, agent: false }, (reply) => {
      response.writeHead(reply.statusCode, reply.headers);
      if (buffers)
        buffer(reply).then(
          (whole) => response.end(whole),
          () => response.destroy(),
        );
      else reply.pipe(response);
    });
    upstream.on('error', () => response.destroy()).end(body);
  };
  return cardOf(agent, { url: `${closing(await serve(relay)).url}/a2a/json` });
}

describe('a sound set-up', () => {
  it('passes every check, and nothing on a peer changes', async () => {
    const agent = await startAgent({ tls: good, login: { fields: account } });
    agent.addTask();
    const center = await startCenter({ tls: good });
    const registry = closing(await ScriptedRegistryCenter.start({ tls: good, apiToken: 'planted-token' }));
    const caCertsPath = ca.certPath;
    const { code, findings } = await doctor({
      agents: { cards: [agent.url], credentials: loginOf(agent), caCertsPath },
      orchestration: { url: center.url, ...account, caCertsPath },
      registry: { url: registry.url, apiToken: 'planted-token', caCertsPath },
    });
    expect(findings.filter(({ status }) => status !== 'ok')).toEqual([]);
    expect(findings.map(({ check }) => check).join(' ')).toBe(
      'config reach tls login api config reach tls api config reach tls card card reach tls login api routes streaming',
    );
    expect([code, agent.messages, agent.tasks[0].live]).toEqual([0, [], true]);
    expect(registry.requests.map(({ method }) => method)).toEqual(['HEAD', 'GET']);
  });

  it.each(['HTTP+JSON', 'JSONRPC', 'GRPC'])(
    'starts a task over %s only with --send, and cancels it',
    async (binding) => {
      const agent = await startAgent({ binding, script: forEver });
      const config = { agents: { cards: [agent.url] } };
      expect((await doctor(config)).findings.at(-1)).toMatchObject({ check: 'streaming', status: 'skip' });
      expect(agent.messages).toEqual([]);
      expect((await doctor(config, '--send', 'ping')).findings.at(-1)).toMatchObject({
        check: 'streaming',
        status: 'ok',
      });
      expect(agent.tasks).toMatchObject([{ state: 'TASK_STATE_CANCELED' }]);
    },
  );

  it("takes the registry's agents, one that cannot list, and a task that ends at once", async () => {
    const intercept = ({ operation }) => (operation === 'ListTasks' ? { status: 404 } : undefined);
    const registry = closing(await ScriptedRegistryCenter.start({ cards: [(await startAgent({ intercept })).card] }));
    const { code, findings } = await doctor({ registry: { url: registry.url } }, '--send', 'ping');
    expect([code, findings.at(-1)]).toMatchObject([
      0,
      { target: 'agent City', status: 'skip', message: expect.stringContaining('too soon') },
    ]);
  });
});

describe('the settings', () => {
  it('hold a typo', () =>
    expectFinding(doctor({ agents: { 'ssl-verfy': true } }), 'config', 'config.invalid', /ssl-verify/));
  it('name no peer', () => expectFinding(doctor({}), 'config', 'doctor.nothing_configured', /--config/));
  it('name a CA file that is none', async () =>
    expectFinding(
      doctor({ registry: { url: (await startCenter()).url, caCertsPath: good.keyPath } }),
      'config',
      'tls.invalid',
      /that file/,
    ));
  it('name a card twice, which the app takes as once', async () => {
    const { url } = await startAgent();
    const { code, findings } = await doctor({ agents: { cards: [url, url] } });
    expect([code, findings.filter(({ check }) => check === 'api').length]).toEqual([0, 1]);
  });
  it("name a folder without cards, in whose place the app takes the registry's", async () => {
    const agents = { cards: [mkdirSync(`${scratch.root}/no-cards`, { recursive: true })] };
    await expectFinding(doctor({ agents }), 'card', 'doctor.nothing_configured', /agents\.cards/);
    const registry = closing(await ScriptedRegistryCenter.start({ cards: [(await startAgent()).card] }));
    const { code, findings } = await doctor({ agents, registry: { url: registry.url } });
    expect([code, findings.at(-1).target]).toEqual([0, 'agent City']);
  });
  it('name a broken credentials file', async () => {
    const agents = { cards: cardOf(await startAgent()), credentialsPath: scratch.write('logins.json', '[1]') };
    await expectFinding(doctor({ agents }), 'config', 'credentials.invalid', /that file/);
  });
  it('name a broken card file', () =>
    expectFinding(
      doctor({ agents: { cards: [scratch.write('broken.json', '{}')] } }),
      'config',
      'card.invalid',
      /a2at validate/,
    ));
});

describe('the way to a peer', () => {
  it('ends at a closed port, and the next peer is still checked', async () => {
    const [center, agent] = [await startCenter(), await startAgent()];
    await center.close();
    const { code, stdout } = await cli([
      'doctor',
      '--config',
      configOf({ orchestration: { url: center.url }, agents: { cards: [agent.url] } }),
    ]);
    expect([code, stdout]).toEqual([
      1,
      expect.stringMatching(
        /FAIL {2}reach .*ECONNREFUSED.*\n +Fix: check .* orchestration\.url[^]*ok +routes[^]*Failed checks: 1\n$/,
      ),
    ]);
  });

  it('gives no answer', async () => {
    const agent = await startAgent({ intercept: () => gate().opened });
    await expectFinding(
      doctor({ agents: { cards: cardOf(agent) } }, '--timeout', '1'),
      'api',
      'net.timeout',
      /firewall/,
    );
  });

  const tlsFaults = [
    ['an unknown CA', () => otherCa.issue(), /agents\.ca-certs-path/],
    ['another host', () => ca.issue({ hosts: ['other.example'] }), /name from the certificate/],
    ['an expired certificate', () => ca.issue({ expired: true }), /renew/],
    ['a demand for a client certificate', () => ({ ...good, ca: ca.cert }), /agents\.client-cert-path/],
    ['no subject alternative name', () => ca.issue({ hosts: [] }), /alternative name.*agents\.server-certs-path/],
    ['a self-signed certificate', () => ca.issue({ hosts: [], selfSigned: true }), /agents\.server-certs-path/],
    ['a revoked certificate', () => good, /revoked/, () => ca.revoke(good)],
    ["another CA's CRL", () => good, /crl-path/, () => otherCa.revoke(good)],
  ].map(([what, tls, fix, crl]) => ({ what, tls, fix, crl }));

  it.each(tlsFaults)('meets $what', async ({ tls, fix, crl }) => {
    const agent = await startAgent({ tls: await tls() });
    const agents = { cards: [agent.url], caCertsPath: ca.certPath, crlPath: (await crl?.())?.path };
    await expectFinding(doctor({ agents }), 'tls', 'net.tls', fix);
  });

  const plainText = { what: 'plain text', tls: () => undefined, fix: /plain text/ };
  it.each([...tlsFaults, plainText])('meets $what over gRPC', async ({ tls, fix, crl }) => {
    const agent = await startAgent({ binding: 'GRPC', tls: await tls() });
    const cards = cardOf(agent, { url: new URL(agent.card.supportedInterfaces[0].url).host });
    const agents = { cards, caCertsPath: ca.certPath, crlPath: (await crl?.())?.path };
    await expectFinding(doctor({ agents }), 'api', 'net.tls', fix);
  });

  it('meets plain HTTP at an https URL', async () => {
    const url = (await startCenter()).url.replace('http', 'https');
    await expectFinding(doctor({ orchestration: { url } }), 'tls', 'net.tls', /scheme and port/);
  });

  it('is not verified', async () => {
    const { url } = await startCenter({ tls: good });
    await expectFinding(
      doctor({ orchestration: { url, ...account, verifyServer: false } }),
      'tls',
      'doctor.unverified_tls',
      /verify-server/,
      'warn',
    );
  });

  it('is plain HTTP beyond loopback', async () => {
    // 0.0.0.0 is no loopback address, and still leads to this test's own center.
    const url = (await startCenter()).url.replace('127.0.0.1', '0.0.0.0');
    await expectFinding(doctor({ orchestration: { url, ...account } }), 'tls', 'doctor.plain_http', /https/, 'warn');
  });
});

describe('a center', () => {
  it('refuses the password', async () => {
    const orchestration = { url: (await startCenter()).url, ...account, password: 'planted-wrong' };
    await expectFinding(doctor({ orchestration }), 'login', 'auth.login_failed', /signing in/);
  });

  it.each([
    [403, /role/],
    [429, /later/],
    [502, /down/],
  ])('answers a login with %d', async (status, fix) => {
    const center = await startCenter();
    center.intercept = () => ({ status });
    await expectFinding(doctor({ orchestration: { url: center.url, ...account } }), 'login', 'auth.login_failed', fix);
  });

  it('lives under a prefix that the url lacks', async () => {
    const url = new URL((await startCenter({ pathPrefix: '/gw' })).url).origin;
    await expectFinding(
      doctor({ orchestration: { url, ...account } }),
      'login',
      'auth.login_failed',
      /path in orchestration\.url/,
    );
    await expectFinding(doctor({ registry: { url } }), 'api', 'center.not_found', /path in registry\.url/);
  });

  it('wants credentials', async () => {
    const registry = closing(await ScriptedRegistryCenter.start({ apiToken: 'a-token' }));
    await expectFinding(
      doctor({ registry: { url: registry.url } }),
      'api',
      'center.unauthorized',
      /registry\.api-token/,
    );
    await expectFinding(
      doctor({ orchestration: { url: (await startCenter()).url } }),
      'api',
      'center.unauthorized',
      /orchestration\.username/,
    );
  });

  it.each([
    [403, 'center.forbidden', /operator/],
    [429, 'center.rate_limited', /later/],
    [502, 'center.unavailable', /down/],
    [301, 'center.redirected', /final address/],
    [200, 'center.invalid_response', /something else answers/],
    [418, 'center.rejected', /--verbose/],
  ])('answers %d', async (status, code, fix) => {
    const center = await startCenter();
    center.intercept = () => ({ status, body: '<html>' });
    await expectFinding(doctor({ orchestration: { url: center.url } }), 'api', code, fix);
  });
});

describe('an agent', () => {
  it('has no card at its URL', async () => {
    const { url } = closing(await serve((_request, response) => response.writeHead(404).end()));
    await expectFinding(doctor({ agents: { cards: [url] } }), 'card', 'card.unavailable', /agents\.cards/);
  });

  it("takes another agent's name, and is not called", async () => {
    const [agent, stranger] = [await startAgent(), await startAgent()];
    await expectFinding(
      doctor({ agents: { cards: [stranger.url, ...cardOf(agent)] } }),
      'card',
      'card.invalid',
      /correct the card/,
    );
    expect(stranger.requests.map(({ operation }) => operation)).toEqual(['GetAgentCard']);
  });

  it('offers no binding that we speak', async () => {
    const cards = cardOf(await startAgent(), { protocolBinding: 'SOAP' });
    await expectFinding(doctor({ agents: { cards } }), 'card', 'agent.no_interface', /correct the card/);
  });

  it('is not at the path on its card', async () => {
    const agent = await startAgent();
    await expectFinding(
      doctor({ agents: { cards: cardOf(agent, { url: `${agent.url}/wrong` }) } }),
      'api',
      'a2a.http.404',
      /check the path/,
    );
  });

  it.each([
    ['is not in the credentials', () => ({}), 'login', 'auth.missing_credentials', /credentials-path/],
    [
      'refuses the password',
      (agent) => loginOf(agent, { password: 'planted-wrong' }),
      'login',
      'auth.login_failed',
      /user name and password/,
    ],
    [
      'is not at the login_url',
      async (agent) => loginOf(agent, { login_url: `${(await startCenter({ pathPrefix: '/gw' })).url}-not` }),
      'login',
      'auth.login_failed',
      /login_url and method/,
    ],
    [
      'has another CA',
      async (agent) => loginOf(agent, { login_url: (await startCenter({ tls: await otherCa.issue() })).url }),
      'login',
      'auth.login_failed',
      /ca-certs-path/,
    ],
    [
      'is at a port that hangs up',
      async (agent) => loginOf(agent, { login_url: closing(await serve(({ socket }) => socket.destroy())).url }),
      'login',
      'auth.login_failed',
      /port in the agent's login_url/,
    ],
    ...[
      [302, /final address in the agent's login_url/],
      [429, /later/],
      [503, /down/],
    ].map(([status, fix]) => [
      `answers ${status}`,
      async (agent) => {
        const { url } = closing(await serve((_request, response) => response.writeHead(status).end()));
        return loginOf(agent, { login_url: url });
      },
      'login',
      'auth.login_failed',
      fix,
    ]),
    [
      'gives no token',
      (agent) => loginOf(agent, { login_url: `${agent.url}/.well-known/agent-card.json` }),
      'login',
      'auth.login_failed',
      /token_field/,
    ],
    [
      'wants the token in another header',
      (agent) => loginOf(agent, { auth_header: 'X-Token' }),
      'api',
      'a2a.http.401',
      /auth_header/,
    ],
  ])('has a login that %s', async (_what, credentialsOf, check, code, fix) => {
    const agent = await startAgent({ login: { fields: account } });
    await expectFinding(
      doctor({ agents: { cards: cardOf(agent), credentials: await credentialsOf(agent) } }),
      check,
      code,
      fix,
    );
  });

  it.each([
    ['slash', 'colon'],
    ['colon', 'slash'],
  ])('has only %s routes, and the fix works', async (served, configured) => {
    const cards = cardOf(await startAgent({ actionStyle: served }));
    await expectFinding(
      doctor({ agents: { cards, actionStyle: configured } }),
      'routes',
      'doctor.action_style',
      `action-style to ${served}`,
    );
    expect((await doctor({ agents: { cards, actionStyle: served } })).code).toBe(0);
  });

  it('is behind a gateway that forwards no action', async () => {
    const answer = (url, response) => url.endsWith('subscribe') && response.writeHead(404).end();
    const cards = await gateway(await startAgent(), { answer });
    await expectFinding(doctor({ agents: { cards } }), 'routes', 'doctor.no_action_route', /every path/, 'warn');
  });

  it('is behind a gateway that buffers, and not behind one that does not', async () => {
    const agent = await startAgent({ script: forEver });
    const examine = async (buffers) =>
      doctor(
        { agents: { cards: await gateway(agent, { buffers }) } },
        '--send',
        'ping',
        '--timeout',
        buffers ? '1' : '30',
      );
    await expectFinding(examine(true), 'streaming', 'doctor.buffered_stream', /proxy_buffering off/);
    expect((await examine(false)).findings.at(-1)).toMatchObject({ check: 'streaming', status: 'ok' });
    expect(agent.tasks.map(({ live }) => live)).toEqual([false, false]);
  });

  it('refuses a subscription to a live task', async () => {
    const intercept = ({ operation, params }) =>
      operation === 'SubscribeToTask' && params.id === live ? { status: 502 } : undefined;
    const agent = await startAgent({ intercept });
    const live = agent.addTask();
    await expectFinding(doctor({ agents: { cards: cardOf(agent) } }), 'streaming', 'a2a.http.502', /down/);
  });

  it('will not cancel the task that was sent', async () => {
    const intercept = ({ operation }) => (operation === 'CancelTask' ? { status: 403 } : undefined);
    const agent = await startAgent({ script: forEver, intercept });
    const examined = doctor({ agents: { cards: [agent.url] } }, '--send', 'ping');
    await examined;
    await expectFinding(examined, 'streaming', 'doctor.task_left', agent.tasks[0].id, 'warn');
  });

  it("is behind a gateway that holds a stream until its task's end", async () => {
    const subscribed = gate();
    const intercept = ({ operation }) =>
      void (operation === 'SubscribeToTask' && agent.tasks.length > 0 && setTimeout(subscribed.open, 1200));
    const agent = await startAgent({ script: () => subscribed.opened, intercept });
    const cards = await gateway(agent, { buffers: true });
    await expectFinding(
      doctor({ agents: { cards } }, '--send', 'ping'),
      'streaming',
      'doctor.buffered_stream',
      /buffering/,
    );
  });
});

describeWithNginx('an agent behind nginx', () => {
  async function examine(directives, ...flags) {
    const agent = await startAgent({ script: forEver });
    agent.addTask();
    const location = `location / { proxy_pass ${agent.url}; ${directives} }`;
    const { origin } = closing(await startNginx(await freePort(), location));
    return doctor({ agents: { cards: cardOf(agent, { url: `${origin}/a2a/json` }) } }, ...flags);
  }

  it('has its streams buffered by default, and the fix works', async () => {
    await expectFinding(examine('', '--timeout', '1'), 'streaming', 'doctor.buffered_stream', /proxy_buffering off/);
    expect((await examine('proxy_buffering off;')).findings.at(-1)).toMatchObject({ check: 'streaming', status: 'ok' });
  });
});
