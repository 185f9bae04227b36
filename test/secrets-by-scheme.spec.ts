import { once } from 'node:events';
import { createServer as createHttp2Server } from 'node:http2';
import { EngineClient, WorkflowRunner } from '../libs/nest/src/public.js';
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
  start,
} from './spec-support/planted-secrets.js';
import { describeWithProxy, startProxy } from './spec-support/tinyproxy.js';

const DIALECTS = ['1.0', '0.3'].flatMap((version) =>
  ['HTTP+JSON', 'JSONRPC', 'GRPC'].map((binding) => [binding, version]),
);
const keyIn = (location, name) => [{ type: 'apiKey', in: location, name }, { api_key: SECRET[`${location}Key`] }];

/** Two requirements, as both OAuth2 and Basic need the Authorization header. Each is scheme name → [scheme, entry]. */
const requirementsOf = (token_url, binding) => [
  {
    sso: [{ type: 'oauth2' }, { client_id: 'app', client_secret: SECRET.clientSecret, token_url }],
    header: keyIn('header', 'X-Odd'),
    cookie: keyIn('cookie', 'odd'),
    ...(binding !== 'GRPC' && { query: keyIn('query', 'odd') }),
  },
  {
    basic: [
      { type: 'http', scheme: 'basic' },
      { username: 'app', password: SECRET.basicPassword },
    ],
  },
];

/** A request with what its Basic headers hold. */
const decoded = ({ url, headers }) => [
  ...[url, headers],
  ...[headers.authorization, headers['proxy-authorization']].map(
    (value) => /^Basic /.test(value) && atob(value.slice(6)),
  ),
];

const failedTask = (version, text) =>
  version === '1.0'
    ? { task: { id: 't', status: { state: 'TASK_STATE_FAILED', message: { messageId: 'm', parts: [{ text }] } } } }
    : {
        kind: 'task',
        id: 't',
        status: { state: 'failed', message: { messageId: 'm', role: 'agent', parts: [{ kind: 'text', text }] } },
      };

/** Answers in each of these ways in turn. */
function answersOf(binding, version) {
  if (binding === 'GRPC') {
    const headersOf = (code, echo) => ({
      'content-type': 'application/grpc',
      'grpc-status': code,
      'grpc-message': encodeURI(echo),
      'x-debug': echo,
    });
    return [16, 7, 14].map(
      (code) => (response, echo) => response.stream.respond(headersOf(code, echo), { endStream: true }),
    );
  }
  return [
    (response, echo) => response.writeHead(401, { 'x-debug': echo }).end(JSON.stringify({ error: { message: echo } })),
    (response, _echo, url) => response.writeHead(307, { location: `/moved${url}` }).end(),
    (response, echo) => response.end(`{"a": ${echo}`),
    (response, echo) => response.socket.end(echo),
    ...(binding === 'JSONRPC'
      ? [(response, echo) => response.end(JSON.stringify({ jsonrpc: '2.0', id: 1, result: failedTask(version, echo) }))]
      : []),
  ];
}

async function serveGrpc(respond) {
  const server = createHttp2Server((request, response) => respond(request.resume(), response)).listen(0, '127.0.0.1');
  await once(server, 'listening');
  return { url: `http://127.0.0.1:${server.address().port}`, close: () => void server.close() };
}

async function callCarelessAgent(binding, version, proxy) {
  const [logins, requests] = [[], []];
  let answer;
  let refusesLogin = true;
  const login = await closing(
    serve((request, response) => {
      logins.push(decoded(request));
      const issued = { access_token: SECRET.accessToken, token_type: 'Bearer' };
      const refusal = { error: 'invalid_client', error_description: echoOf(logins) };
      response.writeHead(refusesLogin ? 401 : 200).end(JSON.stringify(refusesLogin ? refusal : issued));
    }),
  );
  const { url } = await closing(
    (binding === 'GRPC' ? serveGrpc : serve)((request, response) => {
      requests.push(decoded(request));
      answer(response, echoOf(requests.at(-1)), request.url);
    }),
  );
  for (const requirement of requirementsOf(login.url, binding)) {
    const part = (pick) => Object.fromEntries(Object.entries(requirement).map(([name, pair]) => [name, pick(pair)]));
    const { app, url: appUrl } = await start({ proxy, agents: { credentials: { City: part(([, entry]) => entry) } } });
    const client = app.get(EngineClient);
    const supportedInterfaces = [{ url, protocolBinding: binding, protocolVersion: version }];
    const security = { securitySchemes: part(([scheme]) => scheme), security: [part(() => [])] };
    client.addAgentCards([{ name: 'City', capabilities: {}, supportedInterfaces, ...security }]);
    if (refusesLogin) expect(await codeOf(client.sendTask('City', hello))).toBe('auth.login_failed');
    refusesLogin = false;
    for (answer of answersOf(binding, version).reverse()) {
      expect(await codeOf(client.sendTask('City', hello, { onEvent }))).toMatch(/^(a2a|remote|net)\./);
    }
    const { executionId } = await settled(app.get(WorkflowRunner).run({ workflow: oneStep('City'), onEvent }));
    expect(await readInspector(appUrl, executionId)).toContain('got ***');
  }
  expectReceived(logins, 'clientSecret', 'clientBasic');
  expectReceived(requests, 'accessToken', 'headerKey', 'cookieKey', 'basicPassword', 'agentBasic');
  if (binding !== 'GRPC') expectReceived(requests, 'queryKey');
  expect(echoOf(requests)).not.toMatch(new RegExp(`${SECRET.clientSecret}|${SECRET.proxyPassword}`));
  expect(seen.lines).toContainEqual(expect.stringMatching(/^PROTOCOL event=request /));
  expect(leaks()).toEqual([]);
}

it.each(DIALECTS)('OAuth2, API keys and Basic over %s %s, to peers that repeat them', (binding, version) =>
  callCarelessAgent(binding, version, {}),
);

describeWithProxy('the same through a proxy with a password', () => {
  it.each(DIALECTS)('over %s %s', async (binding, version) => {
    const { url, tunnels } = await closing(startProxy({ password: SECRET.proxyPassword }));
    await callCarelessAgent(binding, version, { url });
    expect(new Set(tunnels()).size).toBe(2);
  });
});

it.each([
  ['a refusal', (echo) => `HTTP/1.1 407 ${echo}\r\nx-debug: ${echo}\r\n\r\n${echo}`, 'net.proxy_refused'],
  ['what is not HTTP', (echo) => echo, 'net.unreachable'],
])('a proxy that repeats its password in %s', async (_name, answerOf, code) => {
  const [proxy, agent, received] = [await closing(serve()), await closing(serve()), []];
  proxy.server.on('connect', (request, socket) => {
    received.push(decoded(request));
    socket.on('error', () => undefined).end(answerOf(echoOf(received)));
  });
  const { app } = await start({ proxy: { url: proxy.url.replace('//', `//ops:${SECRET.proxyPassword}@`) } });
  const client = app.get(EngineClient);
  for (const protocolBinding of ['JSONRPC', 'GRPC']) {
    const supportedInterfaces = [{ url: agent.url, protocolBinding, protocolVersion: '1.0' }];
    client.addAgentCards([{ name: 'City', capabilities: {}, supportedInterfaces }]);
    expect(await codeOf(client.sendTask('City', hello))).toBe(code);
  }
  seen.results.push(client);
  expectReceived(received, 'proxyPassword', 'proxyBasic');
  expect(leaks()).toEqual([]);
});
