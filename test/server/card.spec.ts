import { generateKeyPairSync } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { AgentCard, generateAgentCardSignature } from '@a2a-js/sdk';
import { A2aAgent, ServedAgents } from '../../libs/nest/src/server/index.js';
import { readTextFile } from '../../libs/platform/src/index.js';
import { A2atExtension, parseAgentCards } from '../../libs/protocol/src/index.js';
import { describeAgent, publishCard } from '../../libs/server/src/card/index.js';
import { PLATFORMS } from '../spec-support/boot.js';
import { call, message, rpc } from '../spec-support/requests.js';
import { savedForms, scratchFolder } from '../spec-support/scratch.js';
import { describeWithSharedData, sharedData } from '../spec-support/shared-data.js';
import { desk } from './spec-support/desk.js';
import { bootEach } from './spec-support/host.js';

const CARD = '/.well-known/agent-card.json';
const FACTS = { name: 'Agent', extensions: [], pushNotifications: false, extendedAgentCard: false };
const urlsOf = (card) => card.supportedInterfaces.map(({ url }) => url);
const scratch = scratchFolder();

describe.each(PLATFORMS)('the card on %s', (platform) => {
  const boot = bootEach({ platform, providers: [desk()] });

  it('is complete for an agent that gives none', async () => {
    @A2aAgent()
    class Bare {
      handle() {}
    }
    const { origin, base } = await boot({ providers: [Bare] });
    const expected = {
      name: 'Bare',
      description: 'Bare',
      version: '1.0.0',
      supportedInterfaces: ['HTTP+JSON', 'JSONRPC'].map((protocolBinding) => ({
        url: base,
        protocolBinding,
        protocolVersion: '1.0',
      })),
      capabilities: { streaming: true, pushNotifications: false, extendedAgentCard: false },
      defaultInputModes: ['text/plain', 'application/json', '*/*'],
      defaultOutputModes: ['text/plain', 'application/json'],
      skills: [{ id: 'bare', name: 'Bare', description: 'Bare', tags: ['bare'] }],
    };
    for (const url of [origin + CARD, base + CARD]) {
      expect((await call(url)).json).toEqual(expected);
    }
    expect((await call(origin)).status).toBe(404);
  });

  it('is at the root when asked for, and can be revalidated', async () => {
    const { origin } = await boot({ server: { cardAtRoot: true } });
    const { json, headers } = await call(origin);
    expect(json.capabilities.extensions).toEqual([{ uri: A2atExtension.notification }]);
    expect(headers['cache-control']).toBe('private, max-age=300');
    expect(await call(origin, { headers: { 'if-none-match': headers.etag } })).toMatchObject({ status: 304, text: '' });
  });

  it.each([
    'https://gw.example.com/agents/x',
    'https://gw.example.com/agents/x/',
    'https://gw.example.com/agents/x/a2a/json',
  ])('advertises the public-url %s on every interface', async (publicUrl) => {
    const supportedInterfaces = ['JSONRPC', 'HTTP+JSON'].map((protocolBinding) => ({
      protocolBinding,
      url: 'http://old',
    }));
    const { app, origin } = await boot({ server: { publicUrl }, providers: [desk({ card: { supportedInterfaces } })] });
    const expected = Array(2).fill('https://gw.example.com/agents/x/a2a/json');
    expect(urlsOf((await call(origin + CARD)).json)).toEqual(expected);
    expect(app.get(ServedAgents).cards().map(urlsOf)).toEqual([expected]);
  });

  it('heeds forwarded headers only where the app trusts its proxy', async () => {
    const headers = { 'x-forwarded-host': 'gw.example.com:8443', 'x-forwarded-proto': 'https' };
    const wary = await boot();
    expect(urlsOf((await call(wary.origin + CARD, { headers })).json)[0]).toBe(wary.base);
    const trusting = await boot({
      fastify: { trustProxy: '127.0.0.1' },
      setUp: (app) => platform === 'express' && app.set('trust proxy', 'loopback'),
    });
    expect(urlsOf((await call(trusting.origin + CARD, { headers })).json)[0]).toBe(
      'https://gw.example.com:8443/a2a/json',
    );
  });

  it('may name a tenant, which is then served at the root and on the JSON-RPC URL', async () => {
    const card = { supportedInterfaces: [{ protocolBinding: 'HTTP+JSON', tenant: 'north' }] };
    const { origin } = await boot({ server: { pathPrefix: '/' }, providers: [desk({ card })] });
    expect((await call(origin + CARD)).json.supportedInterfaces).toMatchObject([{ url: origin, tenant: 'north' }]);
    expect((await call(`${origin}/north/message:send`, { body: message('hi') })).status).toBe(200);
    expect((await call(`${origin}/north`, { body: rpc('ListTasks') })).json.result.totalSize).toBe(1);
  });
});

describe('a card file', () => {
  const boot = bootEach();
  const yaml = 'name: 专线诊断\nversion: 1.10\ncapabilities:\n  streaming: False\nskills:\n  - name: Diagnose\n';

  it.each(Object.keys(savedForms))("wins over the decorator's fields, saved %s", async (form) => {
    const agentCard = scratch.write(`${form}.yaml`, savedForms[form](yaml));
    const { origin } = await boot({
      server: { agentCard },
      providers: [desk({ card: { name: 'Old', description: 'Kept' } })],
    });
    expect((await call(origin + CARD)).json).toMatchObject({
      name: '专线诊断',
      description: 'Kept',
      version: '1.10',
      capabilities: { streaming: false },
      skills: [{ id: 'diagnose' }],
    });
  });
});

describe('a signed card', () => {
  it('keeps its signature only while it is served unchanged', async () => {
    const addresses = { origin: 'https://a.example.com', prefix: '/a2a', publicUrl: undefined, grpc: undefined };
    const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
    const complete = publishCard(describeAgent([], FACTS), addresses);
    const signed = await generateAgentCardSignature(privateKey, { alg: 'ES256', kid: 'k', typ: 'JOSE' })({
      ...complete,
      capabilities: AgentCard.fromJSON({ capabilities: { streaming: true } }).capabilities,
    });
    const served = (facts, publicUrl) =>
      publishCard(describeAgent([signed], { ...FACTS, ...facts }), { ...addresses, publicUrl });
    expect(AgentCard.toJSON(served())).toEqual(AgentCard.toJSON(signed));
    expect(served({ pushNotifications: true }).signatures).toEqual([]);
    expect(served({}, 'https://b.example.com').signatures).toEqual([]);
  });
});

describeWithSharedData("OpenAN's cards", () => {
  it('are served with their own skills, security and interfaces', () => {
    const files = readdirSync(sharedData('cards')).filter((name) => /\.(json|ya?ml)$/.test(name));
    const cards = files.flatMap((name) => parseAgentCards(readTextFile(sharedData(`cards/${name}`))));
    expect(cards.length).toBeGreaterThan(0);
    for (const card of cards) {
      const served = publishCard(describeAgent([card], FACTS), { origin: 'http://other', prefix: '/a2a/json' });
      const { name, securitySchemes, supportedInterfaces } = card;
      expect(served).toMatchObject({ name, securitySchemes, supportedInterfaces });
      expect(served.skills).toMatchObject(card.skills.map(({ id }) => ({ id })));
    }
  });
});
