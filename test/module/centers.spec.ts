import { jest } from '@jest/globals';
import {
  A2aAgent,
  EngineClient,
  MessageContent,
  OrchestrationAccountAuth,
  OrchestrationClient,
  RegistryClient,
  WorkflowRunner,
} from '../../libs/nest/src/public.js';
import { ScriptedAgent, ScriptedOrchestrationCenter, ScriptedRegistryCenter } from '../../libs/testing/src/public.js';
import { boot, oneStep } from '../spec-support/boot.js';
import { closing } from '../spec-support/closing.js';
import { scratchFolder } from '../spec-support/scratch.js';
import { until } from '../spec-support/waiting.js';

const account = { username: 'ops', password: 'secret' };
const folder = scratchFolder();
const isLoad = ({ path }) => path.includes('/psop/');
afterEach(() => jest.restoreAllMocks());

async function withCenter(options = {}) {
  const center = await closing(ScriptedOrchestrationCenter.start({ workflows: [oneStep('City')], account }));
  const { app } = await boot({ orchestration: { url: center.url, ...account }, ...options });
  return { center, app, load: () => app.get(OrchestrationClient).load('one-step') };
}

describe("the account's token", () => {
  it('is asked for at first use, once for all callers', async () => {
    const { center, load } = await withCenter();
    expect(center.requests).toEqual([]);
    await Promise.all([load(), load(), load()]);
    await load();
    expect(center.logins).toBe(1);
  });

  it('is renewed 30 seconds before it expires', async () => {
    const { center, load } = await withCenter();
    await load();
    const now = Date.now;
    const loginsAfter = async (seconds) => {
      jest.spyOn(Date, 'now').mockImplementation(() => now() + seconds * 1000);
      await load();
      return center.logins;
    };
    expect([await loginsAfter(3500), await loginsAfter(3571)]).toEqual([1, 2]);
  });

  it('is replaced after a 401, for one retry', async () => {
    const { center, load } = await withCenter();
    await load();
    center.revokeTokens();
    await load();
    expect([center.logins, center.requests.filter(isLoad).length]).toEqual([2, 3]);

    center.intercept = (request) => (isLoad(request) ? { status: 401 } : undefined);
    await expect(load()).rejects.toThrow('401');
    expect([center.logins, center.requests.filter(isLoad).length]).toEqual([3, 5]);
  });

  it.each([403, 429, 500])('gets no retry after a %i', async (status) => {
    const { center, load } = await withCenter();
    center.intercept = (request) => (isLoad(request) ? { status } : undefined);
    await expect(load()).rejects.toThrow(String(status));
    expect([center.logins, center.requests.filter(isLoad).length]).toEqual([1, 1]);
  });

  it("goes only to the center's PSOP API", async () => {
    const other = await closing(ScriptedOrchestrationCenter.start());
    const { center, app, load } = await withCenter();
    const auth = app.get(OrchestrationAccountAuth);
    const api = '/api/v1/orchestrate/psop/x';
    for (const url of [
      other.url + api,
      `${center.url}/admin`,
      `${center.url}${api}?a=1`,
      `${center.url}${api}/../../../x`,
    ]) {
      await expect(auth.headers(url)).rejects.toMatchObject({ code: 'auth.out_of_scope' });
    }
    expect(await auth.headers(center.url + api)).toEqual({ Authorization: expect.stringMatching(/^Bearer /) });

    center.intercept = () => ({ status: 307, headers: { location: other.url + api } });
    await expect(load()).rejects.toThrow('307');
    expect([center.logins, other.requests]).toEqual([1, []]);
  });
});

it("a center's failure does not fall back to a local workflow", async () => {
  const localPath = folder.write('one-step.json', JSON.stringify(oneStep('City')));
  const { center, app } = await withCenter({ workflow: { localPath } });
  center.intercept = () => ({ status: 503 });
  await expect(app.get(WorkflowRunner).run({ workflow: 'one-step' })).rejects.toThrow('503');
});

describe('the registry', () => {
  const card = { name: 'Echo', description: 'Echoes', provider: { organization: 'Ops' } };
  const agentWith = (given) => {
    @A2aAgent({ card: given })
    class Echo {
      handle(task) {
        return task.text;
      }
    }
    return Echo;
  };

  it('gives the cards of agents that are not configured', async () => {
    const agent = await closing(ScriptedAgent.start({ name: 'City' }));
    const cards = [{ ...agent.card, provider: { organization: 'Ops' } }];
    const registry = await closing(ScriptedRegistryCenter.start({ cards, apiToken: 'token' }));
    const { app } = await boot({ registry: { url: registry.url, apiToken: 'token' } });
    expect((await app.get(EngineClient).sendTask('City', MessageContent.text('hello'))).outputs).toEqual(['hello']);
  });

  it("gets the app's card once it is back up, and a later start replaces it", async () => {
    const registry = await closing(ScriptedRegistryCenter.start());
    registry.intercept = () => (registry.requests.length === 1 ? { status: 503 } : undefined);
    for (const publicUrl of ['https://old.test', 'https://new.test']) {
      const options = { registry: { url: registry.url, register: true }, server: { publicUrl } };
      const { app, lines } = await boot(options, { providers: [agentWith(card)] });
      await until(() => lines.some((line) => line.startsWith('CARD_REGISTERED')));
      expect(lines).toContainEqual(expect.stringContaining(`CARD_REGISTERED agent=Echo url=${publicUrl}/a2a/json`));
      expect((await app.get(RegistryClient).get('Echo')).supportedInterfaces[0].url).toBe(`${publicUrl}/a2a/json`);
    }
  });

  it('is not offered a card that it would refuse', async () => {
    const registry = await closing(ScriptedRegistryCenter.start());
    const options = { registry: { url: registry.url, register: true } };
    await expect(boot(options, { providers: [agentWith({ name: 'Echo' })] })).rejects.toThrow(
      'needs provider.organization',
    );
  });
});
