import { createPrivateKey, randomBytes } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { APP_GUARD } from '@nestjs/core';
import { request } from 'undici';
import { cleanUpTasks } from '../libs/agents/src/index.js';
import {
  A2aAgent,
  A2atContent,
  A2atExtension,
  AGENT_AUTH_PROVIDER,
  encryptCredential,
  EngineClient,
  ORCHESTRATION_HTTP_AUTH_PROVIDER,
  OrchestrationClient,
  RegistryClient,
  WorkflowRunner,
} from '../libs/nest/src/public.js';
import { TestCa } from '../libs/testing/src/certificates.js';
import { ScriptedAgent, ScriptedLlm, ScriptedOrchestrationCenter } from '../libs/testing/src/public.js';
import { contentOf } from './agents/spec-support/harness.js';
import { oneStep } from './spec-support/boot.js';
import { closing } from './spec-support/closing.js';
import { serve } from './spec-support/loopback.js';
import {
  codeOf,
  echoOf,
  expectReceived,
  hello,
  leaks,
  onEvent,
  readInspector,
  SECRET,
  seen,
  settled,
  spans,
  start,
} from './spec-support/planted-secrets.js';
import { describeWithPostgres, freshDatabases } from './spec-support/postgres.js';
import { scratchFolder } from './spec-support/scratch.js';
import { until } from './spec-support/waiting.js';

const scratch = scratchFolder();
let ca;
beforeAll(async () => void (ca = await TestCa.create()));
afterAll(() => ca.dispose());

async function encryptedClientKey() {
  const { certPath, key } = await ca.issue();
  const encoding = { type: 'pkcs8', format: 'pem', cipher: 'aes-256-cbc', passphrase: SECRET.keyPassword };
  const clientKeyPath = scratch.write('client.key', createPrivateKey(key).export(encoding));
  return { caCertsPath: ca.certPath, clientCertPath: certPath, clientKeyPath, clientKeyPassword: SECRET.keyPassword };
}

function credentialsFor(loginUrl) {
  const request_fields = {
    value: SECRET.plainValue,
    pin: encryptCredential(SECRET.encryptedValue, SECRET.encryptionKey),
  };
  const file = { City: { bearerAuth: { login_url: loginUrl, request_fields, auth_header: 'X-Ticket' } } };
  const credentialsPath = scratch.write('credentials.json', JSON.stringify(file));
  return { credentialsPath, credentialEncryptionKey: SECRET.encryptionKey };
}

const guarded = (card) => ({
  name: 'City',
  supportedInterfaces: card.supportedInterfaces,
  capabilities: { streaming: true, extensions: Object.values(A2atExtension) },
  securitySchemes: { bearerAuth: { httpAuthSecurityScheme: { scheme: 'bearer' } } },
  securityRequirements: [{ schemes: { bearerAuth: {} } }],
});

/** An error as HTTP libraries throw them, with the request inside. */
const httpClientError = () =>
  Object.assign(new Error('The token service is away'), { config: { data: SECRET.providerClient } });

/** An app whose calls to City carry a token from a login and a provider's header. */
async function callerOf(card, tls = {}) {
  const faults = { login: undefined, provider: false };
  const login = await closing(
    serve((received, response) =>
      faults.login
        ? faults.login(response, echoOf([received.url, received.body]))
        : response.end(`{"token":"${SECRET.agentToken}"}`),
    ),
  );
  const applyAuth = ({ headers }) => {
    headers['X-Odd'] = SECRET.providerHeader;
    if (faults.provider) throw httpClientError();
  };
  const { app, url } = await start({ agents: { ...credentialsFor(`${login.url}/?k=${SECRET.loginQuery}`), ...tls } }, [
    { provide: AGENT_AUTH_PROVIDER, useValue: { applyAuth } },
  ]);
  const client = app.get(EngineClient);
  client.addAgentCards([guarded(card)]);
  async function callAndRun() {
    const code = await codeOf(client.sendTask('City', hello, { onEvent }));
    await settled(client.sendAuthorization('City', contentOf(A2atExtension.authorization), { onEvent }));
    const subscription = client.openNotification('City', contentOf(A2atExtension.notification), (_, received) =>
      onEvent(received),
    );
    await Promise.all([subscription.acknowledgement, subscription.completion].map(settled));
    await settled(cleanUpTasks(client));
    const { executionId } = await settled(app.get(WorkflowRunner).run({ workflow: oneStep('City'), onEvent }));
    expect(await readInspector(url, executionId)).toContain('"kind":"error"');
    return code;
  }
  return { client, faults, callAndRun, logins: () => login.requests.map(({ body }) => body) };
}

describe('calls to agents', () => {
  it.each(['HTTP+JSON', 'JSONRPC', 'GRPC'])('over %s, to one that repeats every credential', async (binding) => {
    let script;
    let refuses = false;
    const echo = () => echoOf([agent.requests.at(-1).headers, logins()]);
    const agent = await closing(
      ScriptedAgent.start({
        name: 'City',
        binding,
        tls: { ...(await ca.issue()), ca: ca.cert },
        script: (task) => script(task),
        intercept: () => refuses && { status: 403, message: echo(), reason: 'NO', metadata: { [echo()]: echo() } },
      }),
    );
    const { client, callAndRun, logins } = await callerOf(agent.card, await encryptedClientKey());
    for (const ending of ['fail', 'reject', 'authRequired', 'inputRequired']) {
      script = (task) => (task.progress(echo()), task[ending](echo()));
      expect(await callAndRun()).toMatch(/^(a2a|agent)\./);
    }
    refuses = true;
    expect(await callAndRun()).toBe('a2a.no');
    for (const call of ['getTask', 'cancelTask']) expect(await codeOf(client[call]('City', 'id'))).toBe('a2a.no');

    expectReceived([agent.requests, logins()], 'plainValue', 'encryptedValue', 'agentToken', 'providerHeader');
    expect(seen.lines.filter((line) => /^PROTOCOL.*got \*\*\*/.test(line))).not.toEqual([]);
    for (const channel of ['task', 'authorization', 'notification', 'cleanup']) {
      expect(seen.lines).toContainEqual(expect.stringMatching(`^A2A_ERROR .*channel=${channel}.*got \\*`));
    }
    expect(spans.getFinishedSpans()).not.toEqual([]);
    expect(leaks()).toEqual([]);
  });

  const BROKEN_ANSWERS = {
    'an error page': (response, echo) => response.writeHead(500, { 'x-debug': echo }).end(`<p>${echo}</p>`),
    'a redirect': (response, echo) => response.writeHead(302, { location: `/?${encodeURI(echo)}` }).end(),
    'broken JSON': (response, echo) => response.end(`{"a": ${echo}`),
    'an error event': (response, echo) =>
      response.writeHead(200, { 'content-type': 'text/event-stream' }).end(`event: error\ndata: ${echo}\n\n`),
    'what is not HTTP': (response, echo) => response.socket.end(echo),
  };

  it.each(Object.keys(BROKEN_ANSWERS))('whose login, and then whose gateway, answers with %s', async (kind) => {
    const answer = BROKEN_ANSWERS[kind];
    const gateway = await closing(serve(({ headers }, response) => answer(response, echoOf(headers))));
    const supportedInterfaces = [{ url: gateway.url, protocolBinding: 'HTTP+JSON', protocolVersion: '1.0' }];
    const { faults, callAndRun } = await callerOf({ supportedInterfaces });
    faults.login = answer;
    expect(await callAndRun()).toBe('auth.login_failed');
    faults.login = undefined;
    expect(await callAndRun()).toMatch(/^(a2a|remote|net)\./);
    faults.provider = true;
    expect(await callAndRun()).toBe('auth.provider_failed');
    expectReceived(gateway.requests[0].headers, 'agentToken', 'providerHeader');
    expect(leaks()).toEqual([]);
  });
});

describe('calls to centers', () => {
  /** Refuses in each of the centers' error forms in turn, and repeats all that it ever received. */
  async function carelessCenter() {
    const bodies = [(echo) => ({ message: echo, code: echo }), (echo) => ({ detail: [{ msg: echo }] }), (echo) => echo];
    const center = await closing(ScriptedOrchestrationCenter.start({ workflows: [] }));
    center.refusesLogin = false;
    center.intercept = ({ path }) => {
      const issued = { access_token: SECRET.accountToken, token_type: 'Bearer', expires_in: 3600 };
      if (path.endsWith('/auth/token') && !center.refusesLogin) return { status: 200, body: issued };
      return { status: 401, body: bodies[center.requests.length % bodies.length](echoOf(center.requests)) };
    };
    return center;
  }

  const provider = { headers: () => ({ 'X-Odd': SECRET.centerProvider }) };

  it.each([
    ['an account', { username: 'ops', password: SECRET.account }, [], ['account', 'accountToken']],
    ['a token', { apiToken: SECRET.centerToken }, [], ['centerToken']],
    ['a provider', {}, [{ provide: ORCHESTRATION_HTTP_AUTH_PROVIDER, useValue: provider }], ['centerProvider']],
  ])('with %s', async (_name, credentials, providers, sent) => {
    const center = await carelessCenter();
    const { app } = await start({ orchestration: { url: center.url, ...credentials } }, providers);
    for (const refusesLogin of [false, false, false, true]) {
      center.refusesLogin = refusesLogin;
      const codes = [
        await codeOf(app.get(OrchestrationClient).load('id')),
        await codeOf(app.get(WorkflowRunner).run({ intent: 'repair', onEvent })),
      ];
      expect(codes[0]).toMatch(/^(center\.unauthorized|auth\.login_failed)$/);
    }
    expectReceived(center.requests, ...sent);
    expect(leaks()).toEqual([]);
  });

  it('with a provider that throws, and with a registry token', async () => {
    const center = await carelessCenter();
    const { app } = await start(
      { orchestration: { url: center.url }, registry: { url: center.url, apiToken: SECRET.registryToken } },
      [{ provide: ORCHESTRATION_HTTP_AUTH_PROVIDER, useValue: { headers: () => Promise.reject(httpClientError()) } }],
    );
    expect(await codeOf(app.get(OrchestrationClient).load('id'))).toBe('auth.provider_failed');
    expect(await codeOf(app.get(RegistryClient).list())).toBe('center.unauthorized');
    await settled(app.get(EngineClient).sendTask('City', hello));
    expectReceived(center.requests, 'registryToken');
    expect(leaks()).toEqual([]);
  });
});

@Injectable()
class Guard {
  canActivate(call) {
    const incoming = call.switchToHttp().getRequest();
    if (incoming.headers['x-break']) throw new Error(`Cannot check ${incoming.headers.authorization}`);
    incoming.user = { id: 'ops', session: SECRET.callerClaim };
    return true;
  }
}

@A2aAgent({ card: { name: 'Host' } })
class Host {
  constructor(private readonly workflows: WorkflowRunner) {}

  async handle(task) {
    await settled(this.workflows.run({ task, workflow: oneStep('Absent'), onEvent }));
    throw new Error('The handler broke');
  }
}

async function serveCaller(options = {}) {
  const webhook = await closing(serve(({ headers }, response) => response.writeHead(400).end(echoOf(headers))));
  const server = { pushNotifications: { enabled: true, allowedTargets: ['127.0.0.1'] } };
  const { url } = await start({ server, ...options }, [Host, { provide: APP_GUARD, useClass: Guard }]);
  const authorization = `Bearer ${SECRET.callerHeader}`;
  async function send(headers = {}) {
    const taskPushNotificationConfig = {
      url: `${webhook.url}/hook?k=${SECRET.webhookQuery}`,
      token: SECRET.webhookToken,
      authentication: { scheme: 'Odd', credentials: SECRET.webhookCredentials },
    };
    const message = { messageId: randomBytes(8).toString('hex'), role: 'ROLE_USER', parts: [{ text: 'go' }] };
    const { statusCode, body } = await request(`${url}/a2a/json/message:send`, {
      method: 'POST',
      headers: { authorization, 'content-type': 'application/json', 'a2a-version': '1.0', ...headers },
      body: JSON.stringify({ message, configuration: { taskPushNotificationConfig } }),
      reset: true,
    });
    seen.pages.push(await body.text());
    return statusCode;
  }
  expect(await send()).toBe(200);
  await until(() => seen.lines.some((line) => line.startsWith('PUSH_FAILED')));
  expect(await readInspector(url, seen.results[0].executionId, { authorization })).toContain('Absent');
  expectReceived(
    webhook.requests.map(({ url, headers }) => [url, headers]),
    'webhookToken',
    'webhookCredentials',
    'webhookQuery',
  );
  return send;
}

it("callers' headers, claims and webhooks", async () => {
  const send = await serveCaller();
  expect(await send({ 'x-break': 'yes' })).toBe(500);
  expect(leaks()).toEqual([]);
});

it("a caller's header over gRPC, and the password of that port's key", async () => {
  const { clientCertPath: certPath, clientKeyPath: keyPath, clientKeyPassword } = await encryptedClientKey();
  const grpc = { enabled: true, host: '127.0.0.1', port: 0, certPath, keyPath, keyPassword: clientKeyPassword };
  const providers = [Host, { provide: APP_GUARD, useClass: Guard }];
  const wrong = { server: { grpc: { ...grpc, keyPassword: SECRET.serverKeyPassword } } };
  expect(await codeOf(start(wrong, providers))).toBe('server.grpc_tls');

  const { url } = await start({ server: { grpc } }, providers);
  const applyAuth = ({ headers }) =>
    void Object.assign(headers, { authorization: `Bearer ${SECRET.callerHeader}`, 'x-break': 'yes' });
  const options = { cards: [url], preferredProtocol: 'GRPC', caCertsPath: ca.certPath };
  const { app } = await start({ agents: options }, [{ provide: AGENT_AUTH_PROVIDER, useValue: { applyAuth } }]);
  expect(await codeOf(app.get(EngineClient).sendTask('Host', hello))).toBe('a2a.internal_error');
  expect(seen.lines).toContainEqual(expect.stringMatching(/^REQUEST_FAILED.*Cannot check/));
  expect(leaks()).toEqual([]);
});

it("the model's key", async () => {
  const echo = `got ${SECRET.llmKey}`;
  const answers = [ScriptedLlm.httpError(401, echo), ScriptedLlm.refusal(echo), echo];
  const llm = await closing(ScriptedLlm.start());
  const { app } = await start({ content: { llm: { ...llm.options, apiKey: SECRET.llmKey, maxAttempts: 1 } } });
  for (const answer of answers) {
    llm.otherwise(answer);
    expect(await settled(app.get(A2atContent).generateTaskPrompt('Diagnose line 17'))).toHaveProperty('failure.code');
  }
  expectReceived(llm.requests[0].headers, 'llmKey');
  expect(leaks()).toEqual([]);
});

describe('a boot that fails', () => {
  const file = (name, text) => scratch.write(name, text);
  it.each([
    [
      'a wrong key',
      () => ({ agents: { ...credentialsFor('http://127.0.0.1'), credentialEncryptionKey: '0'.repeat(64) } }),
    ],
    ['a short key', () => ({ agents: { credentialEncryptionKey: `${SECRET.encryptionKey}0` } })],
    ['broken credentials', () => ({ agents: { credentialsPath: file('a.json', `{"a": ${SECRET.plainValue}}`) } })],
    [
      'a missing colon',
      () => ({ agents: { credentialsPath: file('b.yaml', `City: { a: { password:${SECRET.plainValue} } }`) } }),
    ],
    [
      'broken settings',
      () => ({ configFile: file('c.yaml', `a2at:\n  registry:\n    api-token: "${SECRET.registryToken}`) }),
    ],
    [
      'a missing space',
      () => ({ configFile: file('d.yaml', `a2at:\n  registry: { api-token:${SECRET.registryToken} }`) }),
    ],
    ["a key in a card's URL", () => ({ agents: { cards: [`http://127.0.0.1/city?k=${SECRET.cardQuery}`] } })],
    ['a malformed proxy URL', () => ({ proxy: { url: `http://ops:a/${SECRET.proxyPassword}@127.0.0.1` } })],
    ['a proxy without a host', () => ({ proxy: { url: `ops:${SECRET.proxyPassword}@` } })],
    ['a password in a URL', () => ({ orchestration: { url: `https://ops:${SECRET.account}@127.0.0.1` } })],
    [
      'a key for its password',
      async () => ({ agents: { ...(await encryptedClientKey()), clientKeyPassword: SECRET.llmKey } }),
    ],
    ['a malformed database URL', () => ({ store: { url: `postgres://ops:a/${SECRET.database}@127.0.0.1/db` } })],
  ])('on %s', async (_name, optionsOf) => {
    expect(await codeOf(start(await optionsOf()))).toMatch(/^\w+\.\w+$/);
    expect(leaks()).toEqual([]);
  });
});

describeWithPostgres("the database's password", () => {
  const newDatabase = freshDatabases();

  it('when the database is not there, and when it serves', async () => {
    const url = new URL(await newDatabase());
    // A server that checks passwords must get its own.
    url.password ||= SECRET.database;
    const absent = Object.assign(new URL(url), { pathname: '/absent', password: SECRET.database });
    expect(await codeOf(start({ store: { url: absent.href } }))).toBe('store.failed');
    await serveCaller({ store: { url: url.href } });
    expect(leaks()).toEqual([]);
  });
});

it('finds a secret in each place where it looks', async () => {
  const { app, url } = await start({});
  const workflow = { ...oneStep('Absent'), name: SECRET.account };
  const { executionId } = await settled(app.get(WorkflowRunner).run({ workflow, onEvent }));
  await readInspector(url, executionId);
  await settled(app.get(WorkflowRunner).run({ workflow: oneStep(SECRET.llmKey) }));
  await settled(Promise.reject(new Error('outer', { cause: httpClientError() })));
  expect(leaks()).toEqual(
    expect.arrayContaining([
      ...['account in events', 'account in pages', 'providerClient in errors'],
      ...['llmKey in lines', 'llmKey in results', 'llmKey in spans'],
    ]),
  );
});
