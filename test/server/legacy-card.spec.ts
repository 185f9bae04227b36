import { generateKeyPairSync } from 'node:crypto';
import { AgentCard, canonicalizeAgentCard, SendMessageRequest, verifyAgentCardSignature } from '@a2a-js/sdk';
import { ClientFactory } from '@a2a-js/sdk/client';
import { Controller, Get } from '@nestjs/common';
import { A2AClient, ClientFactory as LegacyClientFactory } from 'a2a-sdk-0.3/client';
import { flattenedVerify } from 'jose';
import { EngineClient } from '../../libs/agents/src/index.js';
import { A2aAgent, ServedAgents } from '../../libs/nest/src/server/index.js';
import { wholePayload } from '../../libs/protocol/src/card-payloads.js';
import { A2atExtension, parseAgentCard } from '../../libs/protocol/src/index.js';
import { PLATFORMS } from '../spec-support/boot.js';
import { as, BearerGuard, call, message, rpc } from '../spec-support/requests.js';
import { scratchFolder } from '../spec-support/scratch.js';
import { bootEach } from './spec-support/host.js';

function checker(options = {}) {
  @A2aAgent({ card: { name: 'Port Checker', description: 'Checks an access port', version: '1.0.0' }, ...options })
  class PortChecker {
    async handle(task) {
      await task.progress('Measuring');
      return `${task.text} is up`;
    }
  }
  return PortChecker;
}

const scratch = scratchFolder();
const CARD = '/.well-known/agent-card.json';
const OLD_CARD = '/.well-known/agent.json';
const cardAt = async (url, version?) => (await call(url, { headers: { 'a2a-version': version } })).json;
const legacyRequest = () => ({
  message: { kind: 'message', messageId: crypto.randomUUID(), role: 'user', parts: [{ kind: 'text', text: 'GE0/1' }] },
});

describe.each(PLATFORMS)('the card for A2A 0.3 on %s', (platform) => {
  const boot = bootEach({ platform, providers: [checker()] });

  it("lets the SDK's clients of 0.3 and of 1.0 call the quick start, each in its own version", async () => {
    const methods = [];
    const record = { intercept: (context, next) => (methods.push(context.getArgs()[0].body.method), next.handle()) };
    const { origin } = await boot({ setUp: (app) => app.useGlobalInterceptors(record) });
    const up = [{ parts: [{ kind: 'text', text: 'GE0/1 is up' }] }];
    const legacy = await new LegacyClientFactory().createFromUrl(origin);
    expect((await legacy.sendMessage(legacyRequest())).artifacts).toMatchObject(up);
    const oldest = await A2AClient.fromCardUrl(origin + OLD_CARD);
    expect((await oldest.sendMessage(legacyRequest())).result.artifacts).toMatchObject(up);
    const current = await new ClientFactory().createFromUrl(origin);
    const { artifacts } = await current.sendMessage(SendMessageRequest.fromJSON(message('GE0/1')));
    expect([current.protocolVersion, artifacts[0].parts[0].content.value]).toEqual(['1.0', 'GE0/1 is up']);
    expect(methods.slice(0, 2)).toEqual(['message/send', 'message/send']);
  });

  it('leaves our own client with 1.0, even where it is given the card with both versions', async () => {
    const versions = new Set();
    const record = (context, next) => (versions.add(context.getArgs()[0].headers['a2a-version']), next.handle());
    const { origin } = await boot({ setUp: (app) => app.useGlobalInterceptors({ intercept: record }) });
    for (const options of [{ cards: [origin] }, { agentCards: [parseAgentCard(await cardAt(origin + CARD))] }]) {
      const client = new EngineClient(options);
      const { text } = await client.sendTask('Port Checker', 'GE0/1').finally(() => client.close());
      expect(text).toBe('GE0/1 is up');
    }
    expect([...versions]).toEqual(['1.0']);
  });

  it.each([
    ['by default', undefined, [], true],
    ['to an A2A-T agent', undefined, [A2atExtension.task], false],
    ['with another extension', undefined, ['urn:other'], true],
    ['when it is off', false, [], false],
    ['when it is on for an A2A-T agent', true, [A2atExtension.task], true],
  ])('follows legacy-card-enabled for a request with no version: %s', async (_, legacyCardEnabled, extensions, has) => {
    const providers = [checker({ card: { capabilities: { extensions } } })];
    const { app, origin, base } = await boot({ server: { legacyCardEnabled }, providers });
    for (const url of [origin + CARD, origin + OLD_CARD, base + CARD, base + OLD_CARD]) {
      const urls = await Promise.all([undefined, '0.3', '1.0'].map(async (named) => (await cardAt(url, named)).url));
      expect(urls).toEqual([has ? base : undefined, base, undefined]);
    }
    // These are what the registry is sent.
    expect(app.get(ServedAgents).cards()[0]).not.toHaveProperty('url');
  });

  it('is the same card to a reader of 1.0', async () => {
    const clientCredentials = { tokenUrl: 'https://login.test/token' };
    const card = {
      securitySchemes: {
        key: { type: 'apiKey', in: 'query', name: 'k' },
        sso: { type: 'oauth2', flows: { clientCredentials } },
      },
      security: [{ key: [] }],
      skills: [{ id: 'check', securityRequirements: [{ sso: ['read'] }] }],
    };
    const { origin } = await boot({ providers: [checker({ card, extendedCard: {}, guards: [BearerGuard] })] });
    const [dual, current] = [await cardAt(origin + CARD), await cardAt(origin + CARD, '1.0')];
    expect(dual).toMatchObject({
      protocolVersion: '0.3.0',
      preferredTransport: 'JSONRPC',
      supportsAuthenticatedExtendedCard: true,
      securitySchemes: { key: card.securitySchemes.key, sso: { flows: { clientCredentials: { scopes: {} } } } },
      security: [{ key: [] }],
      skills: [{ security: [{ sso: ['read'] }] }],
    });
    expect(canonicalizeAgentCard(dual)).toBe(canonicalizeAgentCard(current));
    expect(AgentCard.toJSON(parseAgentCard(dual))).toEqual(current);
  });

  it('is signed as it is served, in each form, and so is the extended card', async () => {
    const { privateKey, publicKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
    const keyPath = scratch.write('card.key', privateKey.export({ type: 'pkcs8', format: 'pem' }));
    const providers = [checker({ extendedCard: { description: 'More' }, guards: [BearerGuard] })];
    const { origin, base } = await boot({ server: { signing: { keyPath } }, providers });
    const headers = { ...as('ann'), 'a2a-version': undefined };
    const cards = await Promise.all([
      ...[undefined, '0.3', '1.0'].map((version) => cardAt(origin + CARD, version)),
      ...['/extendedAgentCard', '/v1/card'].map(async (path) => (await call(base + path, { headers })).json),
      ...['GetExtendedAgentCard', 'agent/getAuthenticatedExtendedCard'].map(
        async (method) => (await call(base, { body: rpc(method), headers })).json.result,
      ),
    ]);
    for (const card of cards) {
      const payload = Buffer.from(wholePayload(card)).toString('base64url');
      await expect(flattenedVerify({ ...card.signatures[0], payload }, publicKey)).resolves.toBeDefined();
    }
    await verifyAgentCardSignature(async () => publicKey)(cards.at(-2));
  });

  it('is behind the guards at the older path too with card-guarded', async () => {
    const { origin } = await boot({ server: { cardGuarded: true }, providers: [checker({ guards: [BearerGuard] })] });
    expect((await call(origin + OLD_CARD)).status).toBe(401);
    expect((await call(origin + OLD_CARD, { headers: as('ann') })).json.name).toBe('Port Checker');
  });

  it("leaves the older path to the app's own route", async () => {
    @Controller()
    class Own {
      @Get(OLD_CARD) card() {
        return { own: true };
      }
    }
    expect(await cardAt((await boot({ controllers: [Own] })).origin + OLD_CARD)).toEqual({ own: true });
  });
});
