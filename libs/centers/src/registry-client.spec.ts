import { readFileSync } from 'node:fs';
import { inspect } from 'node:util';
import { closing } from '../../../test/spec-support/closing.js';
import { rejectionOf } from '../../../test/spec-support/errors.js';
import { recordingLogger } from '../../../test/spec-support/logger.js';
import { describeWithSharedData, sharedData } from '../../../test/spec-support/shared-data.js';
import { ScriptedRegistryCenter } from '../../testing/src/scripted-registry-center.js';
import { RegistryClient } from './index.js';
import { card, registryBehaviour } from './spec-support/registry-behaviour.js';

async function setUp(cards = [], apiToken = 'registry-token') {
  const center = closing(await ScriptedRegistryCenter.start({ cards, apiToken: 'registry-token', pathPrefix: '/gw' }));
  const logger = recordingLogger();
  return { center, logger, client: closing(new RegistryClient({ url: center.url, apiToken, logger })) };
}

describe('RegistryClient', () => {
  registryBehaviour(async () => (await setUp()).client);

  it('sends the canonical spelling, and its token only in a header', async () => {
    const { client, center } = await setUp();
    await client.register(card('A', 'Org'));
    const [{ path, headers, body }] = center.requests;
    expect([path, headers.authorization]).toEqual(['/rest/v1/registry-center/agent-cards', 'Bearer registry-token']);
    expect(body.agentCards[0].securitySchemes).toEqual({
      bearerAuth: { httpAuthSecurityScheme: { scheme: 'bearer' } },
    });
  });

  it("warns when it is made for a third party's login over plain HTTP beyond loopback", () => {
    const logger = recordingLogger();
    for (const url of ['http://127.0.0.1', 'https://center.invalid', 'http://center.invalid']) {
      closing(new RegistryClient({ url, clientId: 'app', clientSecret: 'planted', logger }));
    }
    expect(logger.lines).toEqual([expect.stringContaining('PLAINTEXT_LOGIN center=http://center.invalid')]);
  });

  it('searches by task', async () => {
    const { client, center } = await setUp([card('Energy', 'Org'), card('Transport', 'Org')]);
    expect(await client.search('save energy', { topN: 3 })).toMatchObject([{ name: 'Energy' }]);
    expect(center.requests).toMatchObject([
      { path: expect.stringMatching(/query\?top_n=3$/), body: { task: 'save energy' } },
    ]);
  });

  it("gives the center's words for a refusal, and does not retry", async () => {
    const { client, center } = await setUp([], 'other-token');
    await expect(client.list()).rejects.toMatchObject({
      code: 'center.unauthorized',
      message: 'Cannot list agents: the registry center answered HTTP 401 (Wrong credentials)',
    });
    expect(center.requests).toHaveLength(1);
  });

  it('reads a list under data, and leaves out a broken card unless that one is asked for', async () => {
    const { client, center, logger } = await setUp();
    center.intercept = () => ({ status: 200, body: { data: [{ name: 'Broken' }, card('A', 'Org')] } });
    expect(await client.list()).toMatchObject([{ name: 'A' }]);
    expect(logger.lines).toEqual([expect.stringMatching(/^REGISTRY_CARD_SKIPPED .*Broken/)]);
    await expect(client.get('Broken')).rejects.toMatchObject({ code: 'card.invalid' });
  });

  it("does not take a gateway's page for an empty registry", async () => {
    const { client, center } = await setUp();
    center.intercept = () => ({ status: 200, body: '<html>Sign in</html>' });
    await expect(client.list()).rejects.toMatchObject({ code: 'center.invalid_response' });
  });

  it('reports a full registry as that when it publishes', async () => {
    const { client, center } = await setUp();
    center.intercept = ({ method }) => (method === 'POST' ? { status: 409, body: 'The registry is full' } : undefined);
    await expect(client.publish(card('A', 'Org'))).rejects.toThrow(/is full/);
  });

  it('refuses a card without an organization locally', async () => {
    const { client, center } = await setUp();
    await expect(client.register(card('A', ''))).rejects.toThrow(/provider.organization/);
    expect(center.requests).toEqual([]);
  });
});

describe('the feed of changes', () => {
  it('is read page by page', async () => {
    const { client } = await setUp();
    await client.register(card('A', 'Org'));
    await client.replace(card('A', 'Org'));
    await client.remove('A', { organization: 'Org' });
    const first = await client.changes({ limit: 2 });
    expect(first).toMatchObject({ changes: [{ type: 'AGENT_REGISTERED' }, { type: 'AGENT_UPDATED' }], hasMore: true });
    expect(await client.changes({ since: first.nextSince })).toMatchObject({
      changes: [{ type: 'AGENT_DEREGISTERED', version: 3, data: { name: 'A', organization: 'Org' } }],
      hasMore: false,
      nextSince: 3,
    });
  });

  it('refuses a bad cursor, and a page that it cannot read whole', async () => {
    const { client, center } = await setUp();
    for (const options of [{ since: -1 }, { since: '1&x' }, { limit: 1001 }])
      await expect(client.changes(options)).rejects.toMatchObject({ code: 'center.invalid_argument' });
    center.intercept = () => ({ status: 200, body: { changes: [{}], has_more: false, next_since: 1 } });
    await expect(client.changes()).rejects.toMatchObject({ code: 'center.invalid_response' });
  });
});

describe('a third party', () => {
  const thirdParty = { clientId: 'vendor a', clientSecret: 'planted:+/secret' };
  async function connect(options = thirdParty) {
    const center = closing(await ScriptedRegistryCenter.start({ thirdParty, apiToken: 'fixed' }));
    const logins = () => center.requests.filter(({ path }) => path === '/integration/v1/oauth2/token').length;
    return { center, logins, client: closing(new RegistryClient({ url: center.url, ...options })) };
  }

  registryBehaviour(async () => (await connect()).client);

  it('logs in once for all calls, and again after a 401', async () => {
    const { client, center, logins } = await connect();
    await Promise.all([client.register(card('Energy', 'Org')), client.register(card('More Energy', 'Org'))]);
    expect(logins()).toBe(1);
    center.revokeTokens();
    expect(await client.search('energy', { topN: 1 })).toHaveLength(1);
    expect(logins()).toBe(2);
  });

  it('is told of a refused client, without its secret', async () => {
    const { client, logins } = await connect({ ...thirdParty, clientSecret: 'planted-wrong' });
    const error = await rejectionOf(client.list());
    expect(error).toMatchObject({ code: 'auth.login_failed', details: { httpStatus: 401 } });
    expect([logins(), inspect(error, { depth: 9 }).includes('planted')]).toEqual([1, false]);
  });

  it('may have a fixed token, and has no heartbeats or feed', async () => {
    const { client, center } = await connect({ thirdParty: true, apiToken: 'fixed' });
    expect(await client.list()).toEqual([]);
    await expect(client.changes()).rejects.toThrow('third parties');
    await expect(client.heartbeat('A', { organization: 'Org' })).rejects.toThrow('third parties');
    expect(center.requests).toHaveLength(1);
  });
});

describeWithSharedData("the registry center's documented answer", () => {
  it('is read', async () => {
    const { client, center } = await setUp();
    const body = readFileSync(sharedData('cards/registry_list_response.json'), 'utf8');
    center.intercept = () => ({ status: 200, body });
    expect((await client.list()).map(({ name }) => name)).toEqual(JSON.parse(body).agentCards.map(({ name }) => name));
  });
});
