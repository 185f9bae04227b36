import {
  A2ATClient,
  A2atExtension,
  A2ATServer,
  InMemoryNegotiationStore,
  STATEFUL_NEGOTIATION_KEY as KEY,
} from '../../libs/content/src/public.js';
import { rejectionOf } from '../spec-support/errors.js';
import { scripted } from './spec-support/fixtures.js';

const codeOf = async (promise) => (await rejectionOf(promise)).code;
const deliver = (to, payload) => to.receiveNegotiation(payload[KEY].message, JSON.parse(JSON.stringify(payload)));

describe('stateful negotiation', () => {
  it('goes from start to agreement, and echoes the role of the side that started', async () => {
    const [server, client] = [new A2ATServer(), new A2ATClient()];
    const opened = await server.startNegotiation('information', 'Level?', { missingFields: ['level'] });
    const context = {
      negotiationType: 'information',
      negotiationId: expect.stringMatching(/^[\da-f-]{36}$/),
      role: 'server',
      round: 1,
      status: 'in-progress',
      extra: {},
    };
    expect(opened).toEqual({ [KEY]: { message: 'Level?', ...context }, facts: { missingFields: ['level'] } });

    const received = await deliver(client, opened);
    expect(received).toEqual({ needResponse: true, facts: { missingFields: ['level'] }, message: 'Level?', context });
    const agreed = await client.continueNegotiation(received.context, 'agreed', 'Critical');
    expect(agreed[KEY]).toEqual({ ...context, message: 'Critical', round: 2, status: 'agreed' });
    expect(agreed[A2atExtension.task.replace('/v1', '/NL/v1')]).toBe('Critical');

    expect((await deliver(server, agreed)).needResponse).toBe(false);
    expect((await deliver(server, agreed)).context.status).toBe('agreed');
    expect(await codeOf(server.continueNegotiation(agreed, 'in-progress', 'More'))).toBe('negotiation_ended');
    expect(await codeOf(deliver(server, { [KEY]: { ...agreed[KEY], round: 3, status: 'in-progress' } }))).toBe(
      'negotiation_ended',
    );
  });

  it("reads Java's context, which has no role and may sit under the other key", async () => {
    const context = { negotiationType: 'TARGET', negotiationId: 'n1', round: 3.0, status: 'IN_PROGRESS' };
    const received = await new A2ATServer().receiveNegotiation('x', { [A2atExtension.negotiation]: context });
    expect(received.context).toEqual({
      negotiationType: 'target',
      negotiationId: 'n1',
      round: 3,
      status: 'in-progress',
      role: 'client',
      extra: {},
    });
  });

  it.each([
    [{ round: 3 }, 'negotiation_state_conflict'],
    [{ negotiationType: 'feasibility' }, 'negotiation_state_conflict'],
    [{ role: 'server' }, 'negotiation_state_conflict'],
    [{ round: '2' }, 'negotiation_invalid_input'],
    [{ status: 'done' }, 'negotiation_invalid_input'],
    [{ negotiationId: 'x'.repeat(257) }, 'negotiation_invalid_input'],
    [{ extra: { filler: 'x'.repeat(5000) } }, 'negotiation_invalid_input'],
  ])('refuses a changed context and keeps its state (case %#)', async (change, code) => {
    const client = new A2ATClient();
    const opened = await client.startNegotiation('target', 'x');
    expect(await codeOf(client.receiveNegotiation('x', { ...opened[KEY], ...change }))).toBe(code);
    expect((await client.continueNegotiation(opened, 'in-progress', 'y'))[KEY].round).toBe(2);
  });

  it('lets one of two answers at once through, across replicas that share a store', async () => {
    const negotiationStore = new InMemoryNegotiationStore();
    const replicas = [new A2ATClient({ negotiationStore }), new A2ATClient({ negotiationStore })];
    const opened = await replicas[0].startNegotiation('target', 'x');
    const results = await Promise.allSettled(
      replicas.map((replica) => replica.continueNegotiation(opened, 'in-progress', 'y')),
    );
    expect(results.map(({ status, reason }) => reason?.code ?? status)).toEqual([
      'fulfilled',
      'negotiation_state_conflict',
    ]);
  });

  it('advises rejecting from round 8, and lets that be done', async () => {
    const client = new A2ATClient();
    const at = (round) =>
      client.receiveNegotiation('Again', {
        negotiationType: 'target',
        negotiationId: 'n',
        round,
        status: 'in-progress',
      });
    expect((await at(7)).message).toBe('Again');
    const last = await at(8);
    expect(last).toMatchObject({ needResponse: true, message: expect.stringContaining('reject') });
    expect((await client.continueNegotiation(last.context, 'rejected', 'No'))[KEY].round).toBe(9);
  });

  it('forgets the longest idle negotiation past its bound', async () => {
    const client = new A2ATClient({ negotiationStore: new InMemoryNegotiationStore({ maxEntries: 2 }) });
    const opened = [];
    for (const text of 'abc') opened.push(await client.startNegotiation('target', text));
    expect(await codeOf(client.continueNegotiation(opened[0], 'agreed', 'x'))).toBe('negotiation_not_found');
    expect((await client.continueNegotiation(opened[1], 'agreed', 'x'))[KEY].status).toBe('agreed');
  });

  it("checks an information message's compliance on the server", async () => {
    const { content } = await scripted([{ matched: true, scenario_code: 'private-line-complaint' }, { slots: {} }], {
      role: 'server',
    });
    const received = await deliver(content, await new A2ATClient().startNegotiation('information', 'Look at my line'));
    expect(received).toMatchObject({
      needResponse: true,
      message: expect.stringContaining('task_context: is required'),
    });
  });
});
