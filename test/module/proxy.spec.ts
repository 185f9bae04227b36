import { once } from 'node:events';
import { createServer } from 'node:net';
import { jest } from '@jest/globals';
import { request } from 'undici';
import { cli } from '../../apps/cli/src/spec-support/cli.js';
import { freePort } from '../../apps/rigs/local-servers/src/programs.js';
import {
  A2aAgent,
  A2atContent,
  EngineClient,
  MessageContent,
  OrchestrationClient,
  RegistryClient,
} from '../../libs/nest/src/public.js';
import { servers } from '../../libs/server/src/spec-support/harness.js';
import { PUSH_TO_LOOPBACK, webhooks } from '../../libs/server/src/spec-support/push-behaviour.js';
import { TestCa } from '../../libs/testing/src/certificates.js';
import {
  ScriptedAgent,
  ScriptedLlm,
  ScriptedOrchestrationCenter,
  ScriptedRegistryCenter,
} from '../../libs/testing/src/public.js';
import { boot } from '../spec-support/boot.js';
import { closing } from '../spec-support/closing.js';
import { rejectionOf } from '../spec-support/errors.js';
import { serve } from '../spec-support/loopback.js';
import { scratchFolder } from '../spec-support/scratch.js';
import { describeWithProxy, startProxy } from '../spec-support/tinyproxy.js';
import { eventually } from '../spec-support/waiting.js';

const PASSWORD = 'planted-password';
const scratch = scratchFolder();
const hello = MessageContent.text('hello');
const hostOf = (url) => url.replace(/^\w+:\/\//, '').replace(/\/.*/, '');
const endpointOf = (agent) => hostOf(agent.card.supportedInterfaces[0].url);
const startAgent = (options = {}) => closing(ScriptedAgent.start({ name: 'City', ...options }));
const send = async (options) => (await closing(new EngineClient(options))).sendTask('City', hello);

@A2aAgent({ card: { name: 'Host' } })
class Host {
  handle = () => 'done';
}

it('reads neither the proxy nor a credential from the environment under ignoreEnv', async () => {
  const env = jest.replaceProperty(process, 'env', { HTTPS_PROXY: 'socks5://127.0.0.1', CITY_KEY: 'abcd' });
  const agents = { credentialsPath: scratch.write('keys.yaml', "City: { key: { api_key: '${CITY_KEY}' } }") };
  await boot({ proxy: { fromEnv: true } });
  await expect(boot({ proxy: { fromEnv: true }, ignoreEnv: false })).rejects.toThrow(/HTTPS_PROXY must be/);
  await boot({ agents, ignoreEnv: false });
  await expect(boot({ agents })).rejects.toThrow(/CITY_KEY, which is not set/);
  env.restore();
});

describeWithProxy('a forward proxy', () => {
  const [serveAgent, webhook] = [servers(), webhooks()];
  let ca, proxy;
  beforeAll(async () => void (ca = await TestCa.create()));
  afterAll(() => ca.dispose());
  beforeEach(async () => void (proxy = await closing(startProxy({ password: PASSWORD }))));
  afterEach(() => jest.restoreAllMocks());

  it.each(['HTTP+JSON', 'JSONRPC', 'GRPC'])('carries %s, plain and with TLS from end to end', async (binding) => {
    const plain = await startAgent({ binding });
    expect(await send({ agentCards: [plain.card], proxy: { url: proxy.url } })).toMatchObject({ outputs: ['hello'] });
    const agent = await startAgent({ binding, tls: { ...(await ca.issue()), ca: ca.cert } });
    const { certPath: clientCertPath, keyPath: clientKeyPath } = await ca.issue();
    const options = { agentCards: [agent.card], proxy: { url: proxy.url }, clientCertPath, clientKeyPath };
    expect(await send({ ...options, caCertsPath: ca.certPath })).toMatchObject({ outputs: ['hello'] });
    await expect(send(options)).rejects.toMatchObject({ code: 'net.tls' });
    expect(new Set(proxy.tunnels())).toEqual(new Set([plain, agent].map(endpointOf)));
    expect(JSON.stringify([plain.requests, agent.requests])).not.toMatch(/proxy-authorization/i);
  });

  it.each(['HTTP+JSON', 'GRPC'])('is named where it fails %s, and is not bypassed', async (binding) => {
    const agent = await startAgent({ binding });
    const failure = (url) => rejectionOf(send({ agentCards: [agent.card], proxy: { url } }));
    expect(await failure(`http://${proxy.address}`)).toMatchObject({
      code: 'net.proxy_refused',
      message: expect.stringMatching(/HTTP 407; check the user name and password/),
    });
    const absent = `127.0.0.1:${await freePort()}`;
    expect(await failure(absent)).toMatchObject({ code: 'net.unreachable', details: { proxy: absent } });
    expect(agent.requests).toEqual([]);
    await agent.close();
    expect(await failure(proxy.url)).toMatchObject({ code: 'net.unreachable', details: { proxy: proxy.address } });
  });

  it.each(['HTTP+JSON', 'GRPC'])("is the environment's only when asked, and heeds NO_PROXY, on %s", async (binding) => {
    const [listed, other] = [await startAgent({ binding }), await startAgent({ binding })];
    jest.replaceProperty(process, 'env', { HTTPS_PROXY: proxy.url, NO_PROXY: `a.example, ${endpointOf(listed)}` });
    await send({ agentCards: [other.card] });
    await send({ agentCards: [listed.card], proxy: { fromEnv: true } });
    expect(proxy.tunnels()).toEqual([]);
    await send({ agentCards: [other.card], proxy: { fromEnv: true } });
    expect(proxy.tunnels()).toEqual([endpointOf(other)]);
  });

  it.each(['HTTP+JSON', 'GRPC'])('that never answers keeps no %s socket past the close', async (binding) => {
    const mute = createServer((socket) => socket.resume()).listen(0, '127.0.0.1');
    await closing(once(mute, 'listening').then(() => mute));
    const agentCards = [(await startAgent({ binding })).card];
    const client = new EngineClient({ agentCards, proxy: { url: `127.0.0.1:${mute.address().port}` } });
    const failure = rejectionOf(client.sendTask('City', hello));
    const [socket] = await once(mute, 'connection');
    await Promise.all([once(socket, 'close'), client.close()]);
    expect((await failure).code).toBe('app.shutdown');
  });

  it("is one setting for an app's cards, logins, agents, centers, model and webhooks", async () => {
    const agent = await startAgent();
    const security = { securitySchemes: { s: { type: 'http', scheme: 'bearer' } }, security: [{ s: [] }] };
    const card = { name: 'City', capabilities: {}, supportedInterfaces: agent.card.supportedInterfaces, ...security };
    const cardHost = await closing(serve((_, response) => response.end(JSON.stringify(card))));
    const login = await closing(serve((_, response) => response.end('{"access_token":"abcd","token_type":"Bearer"}')));
    const account = { username: 'ops', password: 'right' };
    const center = await closing(ScriptedOrchestrationCenter.start({ workflows: [], account }));
    const registry = await closing(ScriptedRegistryCenter.start());
    const llm = await closing(ScriptedLlm.start(ScriptedLlm.refusal('Not today')));
    const hook = await webhook();
    const credentials = { City: { s: { client_id: 'app', client_secret: 'secret', token_url: login.url } } };
    const { app, url } = await boot(
      {
        proxy: { url: proxy.url },
        agents: { cards: [cardHost.url], credentials },
        orchestration: { url: center.url, ...account },
        registry: { url: registry.url },
        content: { llm: { ...llm.options, maxAttempts: 1 } },
        server: PUSH_TO_LOOPBACK,
      },
      { providers: [Host] },
    );
    await app.get(EngineClient).sendTask('City', hello);
    await app.get(OrchestrationClient).search('repair');
    await app.get(RegistryClient).list();
    expect(JSON.stringify(await app.get(A2atContent).generateTaskPrompt('Diagnose line 17'))).toContain('Not today');
    const message = { messageId: 'm', role: 'ROLE_USER', parts: [{ text: 'go' }] };
    const { body } = await request(`${url}/a2a/json/message:send`, {
      method: 'POST',
      headers: { 'content-type': 'application/json', 'a2a-version': '1.0' },
      body: JSON.stringify({ message, configuration: { taskPushNotificationConfig: { url: hook.url } } }),
      reset: true,
    });
    await body.dump();
    await eventually(() => expect(hook.gists().join()).toContain('COMPLETED'));
    const peers = [cardHost, login, agent, center, registry, { url: llm.options.baseUrl }, hook];
    expect(new Set(proxy.tunnels())).toEqual(new Set(peers.map((peer) => hostOf(peer.url))));
    // The account logs in on a connection of its own.
    expect(proxy.tunnels().filter((target) => target === hostOf(center.url))).toHaveLength(2);
  });

  it("gets a webhook's checked address, and nothing once its name leads off the allow list", async () => {
    const hook = await webhook();
    const answers = ['127.0.0.1'];
    const webhookLookup = async () => [{ address: answers.length > 1 ? answers.shift() : answers[0], family: 4 }];
    const start = () => serveAgent(() => 'done', { ...PUSH_TO_LOOPBACK, proxy: { url: proxy.url }, webhookLookup });
    const config = { taskPushNotificationConfig: { url: `http://localhost:${hook.port}/hook` } };
    const first = await start();
    await first.send('go', config);
    await eventually(() => expect(hook.gists().join()).toContain('COMPLETED'));
    await first.server.close();
    expect(hook.received[0].headers.host).toBe(`localhost:${hook.port}`);

    answers.push('127.0.0.2');
    const second = await start();
    await second.send('go', config);
    await eventually(() => expect(second.logs.join()).toMatch(/PUSH_FAILED.*no address that/));
    expect(new Set(proxy.tunnels())).toEqual(new Set([`127.0.0.1:${hook.port}`]));
  });

  it('is used by the command, and examined by doctor', async () => {
    const agent = await startAgent();
    const registry = await closing(ScriptedRegistryCenter.start());
    const env = { A2AT_PROXY_URL: proxy.url, A2AT_AGENTS_CARDS: agent.url, A2AT_REGISTRY_URL: registry.url };
    expect(await cli(['send', agent.url, 'hello'], { env })).toMatchObject({ code: 0 });
    expect(new Set(proxy.tunnels())).toEqual(new Set([endpointOf(agent)]));
    const healthy = await cli(['doctor'], { env });
    expect(healthy).toMatchObject({
      code: 0,
      stdout: expect.stringContaining(`through the proxy at ${proxy.address}`),
    });
    const refused = await cli(['doctor'], { env: { ...env, A2AT_PROXY_URL: proxy.url.replace('ops', 'other') } });
    expect(refused).toMatchObject({ code: 1, stdout: expect.stringMatching(/refused a tunnel[^]*check proxy\.url/) });
    expect(JSON.stringify([healthy, refused])).not.toContain(PASSWORD);
  });
});
