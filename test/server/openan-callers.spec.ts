import { A2aAgent, A2atExtension } from '../../libs/nest/src/public.js';
import { EXTENSION_BASE } from '../../libs/protocol/src/index.js';
import { ScriptedOrchestrationCenter } from '../../libs/testing/src/public.js';
import { PLATFORMS } from '../spec-support/boot.js';
import { closing } from '../spec-support/closing.js';
import { call, message } from '../spec-support/requests.js';
import { bootEach } from './spec-support/host.js';
import { Line } from './spec-support/line-agent.js';

const COMPLETED = 'TASK_STATE_COMPLETED';
const CONTEXT = `${EXTENSION_BASE}DATA-NEGOTIATION-T/v1`;
const startCenter = async () => closing(await ScriptedOrchestrationCenter.start());
const fromCenter = (text, fields = {}) => message(text, { role: 'ROLE_AGENT', contextId: 'run', ...fields });

describe.each(PLATFORMS)('a caller that sends as ROLE_AGENT, on %s', (platform) => {
  const boot = bootEach({ platform, providers: [Line] });

  it('gets each kind of result once, as the text of a whole task that comes last', async () => {
    const [{ base }, center] = [await boot(), await startCenter()];
    const results = await Promise.all(['stream', 'measure', 'greet'].map((text) => center.sendTask(base, text)));
    expect(results).toEqual(['光纤 is fine', '{"loss":3}', 'Hello'].map((text) => ({ state: COMPLETED, text })));
  });

  it("changes no other caller's stream", async () => {
    const { base } = await boot();
    const { events } = await call(`${base}/message:stream`, { body: message('measure') });
    expect(events.flatMap(Object.keys)).toEqual(['task', 'artifactUpdate', 'statusUpdate']);
    expect(events[1].artifactUpdate.artifact.parts).toEqual([{ data: { loss: 3 } }]);
  });
});

describe('a [NEGOTIATION_RESOLUTION] text', () => {
  const boot = bootEach({ providers: [Line] });

  it('answers the task whose text it repeats, among those of its context', async () => {
    const [{ base }, center] = [await boot(), await startCenter()];
    const send = (text, port) =>
      center.sendTask(base, text, { contextId: 'run', clarify: (concern) => (concern === 'Which slot?' ? '3' : port) });
    expect(await Promise.all([send('east repair', 'P1'), send('west repair', 'P2'), send('ask', 'Porto')])).toEqual(
      ['repair: P1, 3', 'repair: P2, 3', 'told Porto'].map((text) => ({ state: COMPLETED, text })),
    );
  });

  it('answers the Propose that it names, and is one follow-up however often it is sent', async () => {
    const { base } = await boot();
    const send = async (body) => (await call(`${base}/message:send`, { body })).json.task;
    const [first] = [await send(fromCenter('repair')), await send(fromCenter('repair'))];
    expect(first.metadata).toMatchObject({ negotiationConcern: 'Which port?', [CONTEXT]: { status: 'in-progress' } });
    expect(first.artifacts).toMatchObject([{ parts: [{ text: 'Which port?' }] }]);

    const answer = fromCenter('[NEGOTIATION_RESOLUTION]\nP7', {
      metadata: { [CONTEXT]: { ...first.metadata[CONTEXT], status: 'agreed', round: 2 } },
    });
    for (const task of [await send(answer), await send(answer)]) {
      expect(task).toMatchObject({ id: first.id, metadata: { negotiationConcern: 'Which slot?' } });
      expect(task.history.map(({ parts }) => parts[0].text)).toEqual(['repair', 'Which port?', 'P7', 'Which slot?']);
    }
  });
});

describe('a subscription that is opened as ROLE_AGENT', () => {
  @A2aAgent()
  class Alarms {
    handle() {}

    async *handleSubscription() {
      yield* ['first', 'second'];
    }
  }
  const boot = bootEach({ providers: [Alarms] });

  it('gets each notification once, as a whole task', async () => {
    const { base } = await boot();
    const { notification } = A2atExtension;
    const body = fromCenter('alarms', { extensions: [notification], metadata: { [notification]: 'alarms' } });
    const { events } = await call(`${base}/message:stream`, { body });
    const texts = events.map(({ task }) => task.artifacts?.[0].parts[0].text);
    expect(texts).toEqual([undefined, 'first', 'second', undefined]);
  });
});
