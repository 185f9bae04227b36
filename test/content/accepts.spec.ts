import 'reflect-metadata';
import { randomUUID } from 'node:crypto';
import { Test } from '@nestjs/testing';
import { A2atContent, A2atExtension, A2atMessages, MessageContent } from '../../libs/content/src/public.js';
import { LLM_PROVIDER } from '../../libs/nest/src/content/index.js';
import { A2aAgent, A2atModule } from '../../libs/nest/src/public.js';
import { rejectionOf } from '../spec-support/errors.js';
import { scratchFolder } from '../spec-support/scratch.js';
import { AUTHORIZATION, COMPLAINT, INCIDENT, SPN, SPN_SLOTS, scripted } from './spec-support/fixtures.js';

const scratch = scratchFolder();
const host = new A2atContent();
const apps = [];
afterEach(() => Promise.all(apps.splice(0).map((app) => app.close())));

const { access_port, ...WITHOUT_PORT } = SPN_SLOTS;
const taskOf = (slots, uri = SPN, from = host) =>
  A2atMessages.from(from.renderPrompt(uri, slots, { allowMissing: true }));
const statusOf = (task) => MessageContent.of(task.status.message);
const answer = (task, items, conclusion = 'ACCEPT') => host.replyTo(statusOf(task), { conclusion, items });
const askedIn = (task) => host.parseNegotiation(statusOf(task)).content.items.map(({ name }) => name);
const slotsIn = (task) => task.artifacts[0].parts[0].data;
const refusalIn = (task) => [task.status.state, task.status.message.metadata.errorCode];

async function serve(accepts, content = {}, providers = []) {
  @A2aAgent({ card: { name: 'City', description: 'Diagnoses', version: '1' }, accepts })
  class City {
    handle(task) {
      return task.slots;
    }
    async *handleSubscription(task) {
      yield { subscribed: task.slots ?? 'ungated' };
    }
    handleAuthorization(task) {
      return { hasSlots: 'slots' in task };
    }
  }
  const imports = [A2atModule.forRoot({ configFile: false, ignoreEnv: true, content })];
  const module = await Test.createTestingModule({ imports, providers: [City, ...providers] }).compile();
  const app = module.createNestApplication({ logger: false });
  apps.push(app);
  await app.listen(0, '127.0.0.1');
  const url = await app.getUrl();
  async function post(action, sent, task) {
    const message = {
      ...sent,
      messageId: randomUUID(),
      role: 'ROLE_USER',
      taskId: task?.id,
      contextId: task?.contextId,
    };
    const headers = { 'content-type': 'application/json', 'A2A-Version': '1.0' };
    return fetch(`${url}/a2a/json/message:${action}`, {
      method: 'POST',
      headers,
      body: JSON.stringify({ message }),
    });
  }
  return {
    url,
    send: async (sent, task) => (await (await post('send', sent, task)).json()).task,
    stream: async (sent) => (await post('stream', sent)).text(),
  };
}

describe('an agent that declares its scenario', () => {
  it('gets a compliant prompt as slots, and says so on its card', async () => {
    const { url, send } = await serve(SPN);
    expect(slotsIn(await send(taskOf(SPN_SLOTS)))).toEqual(SPN_SLOTS);
    const card = await (await fetch(`${url}/.well-known/agent-card.json`)).json();
    expect(card.capabilities.extensions.map(({ uri }) => uri)).toEqual(
      expect.arrayContaining([A2atExtension.task, A2atExtension.negotiation]),
    );
  });

  it('asks round by round for what is missing', async () => {
    const { send } = await serve({ templateUri: 'spn-diagnosis', required: ['city'] });
    const first = await send(taskOf(WITHOUT_PORT));
    expect([first.status.state, askedIn(first)]).toEqual(['TASK_STATE_INPUT_REQUIRED', ['access_port', 'city']]);
    const second = await send(answer(first, [{ name: 'Access Port', value: access_port }]), first);
    expect(askedIn(second)).toEqual(['city']);
    expect(A2atMessages.contextOf(statusOf(second))).toEqual({ ...A2atMessages.contextOf(statusOf(first)), round: 2 });
    const done = await send(answer(second, [{ name: 'city', value: 'A\n## B' }]), second);
    expect(slotsIn(done)).toEqual({ ...SPN_SLOTS, city: 'A\n## B' });
  });

  it("asks in the sender's language and dialect, and hands over slots in its own", async () => {
    const { send } = await serve(SPN);
    const asked = await send(taskOf(WITHOUT_PORT, 'Task-T/v1/spn-diagnosis', new A2atContent({ language: 'zh-CN' })));
    expect([askedIn(asked), A2atMessages.negotiationOf(statusOf(asked)).dialect]).toEqual([
      ['接入端口名称'],
      'context-in-text',
    ]);
    expect(slotsIn(await send(answer(asked, [{ name: '接入端口名称', value: access_port }]), asked))).toEqual(
      SPN_SLOTS,
    );
  });

  it('takes the whole prompt again as an answer', async () => {
    const { send } = await serve(SPN);
    expect(slotsIn(await send(taskOf(SPN_SLOTS), await send(taskOf(WITHOUT_PORT))))).toEqual(SPN_SLOTS);
  });

  it('rejects the task after a Reject, and after its last round', async () => {
    const { send } = await serve({ templateUri: SPN, maxRounds: 1 });
    const [one, other] = [await send(taskOf(WITHOUT_PORT)), await send(taskOf(WITHOUT_PORT))];
    const declined = answer(one, [{ name: 'access_port', value: 'Not known' }], 'REJECT');
    expect(refusalIn(await send(declined, one))).toEqual(['TASK_STATE_REJECTED', 'negotiation_rejected']);
    expect(refusalIn(await send(answer(other, [{ name: 'access_port' }]), other))).toEqual([
      'TASK_STATE_REJECTED',
      'slot_validation_error',
    ]);
  });

  it('lets nothing else reach handle, and leaves its other methods alone', async () => {
    const { send, stream } = await serve(SPN);
    expect(refusalIn(await send(MessageContent.text('Fix my line')))).toEqual([
      'TASK_STATE_REJECTED',
      'processed_prompt_parse_error',
    ]);
    expect(refusalIn(await send(taskOf({}, COMPLAINT)))).toEqual(['TASK_STATE_REJECTED', 'scenario_not_matched']);
    expect(await stream(taskOf({}, INCIDENT))).toContain('{"subscribed":"ungated"}');
    expect(slotsIn(await send(taskOf({}, AUTHORIZATION)))).toEqual({ hasSlots: false });
  });

  it('gates a subscription by a Notification-T template', async () => {
    const { stream } = await serve({ templateUri: INCIDENT, required: ['subscribe_condition'] });
    expect(await stream(taskOf({ subscribe_condition: 'All' }, INCIDENT))).toContain(
      '{"subscribed":{"subscribe_condition":"All"}}',
    );
    expect(await stream(taskOf({}, INCIDENT))).toMatch(/TASK_STATE_INPUT_REQUIRED.*1\. subscribe_condition/);
  });

  it('calls a model only for free text', async () => {
    const matched = { matched: true, scenario_code: 'spn-diagnosis' };
    const opening = [matched, { slots: WITHOUT_PORT }];
    const { llm, steps } = await scripted([
      ...opening,
      ...opening,
      { slots: { access_port, line_name: 'Invented' } },
      { matched: true, scenario_code: 'energy-saving' },
    ]);
    const { send } = await serve(SPN, { llm: llm.options });
    await send(taskOf(SPN_SLOTS));
    expect(steps()).toEqual([]);
    const asked = await send(MessageContent.text('Riverside-100M is down'));
    expect(slotsIn(await send(A2atMessages.reply(statusOf(asked), 'ACCEPT', `It is ${access_port}`), asked))).toEqual(
      SPN_SLOTS,
    );
    expect(refusalIn(await send(MessageContent.text('Save energy')))[1]).toBe('scenario_not_matched');
  });

  it("uses the app's own provider, whose failure fails the task and is not shown to the sender", async () => {
    let calls = 0;
    const complete = () => Promise.reject(new Error(`Internal detail ${++calls}`));
    const { send } = await serve(SPN, { llm: { maxAttempts: 1 } }, [{ provide: LLM_PROVIDER, useValue: { complete } }]);
    const task = await send(MessageContent.text('It is down'));
    expect([task.status.state, calls]).toEqual(['TASK_STATE_FAILED', 1]);
    expect(JSON.stringify(task)).not.toContain('Internal detail');
  });

  it.each([
    ['Task-T/unknown/v1', /Task-T\/unknown\/v1/],
    [{ templateUri: SPN, required: ['prot'] }, /prot/],
  ])('does not start with %j', async (accepts, message) => {
    expect((await rejectionOf(serve(accepts))).message).toMatch(message);
  });

  it('does not start with a template that only a model could read, unless it has one', async () => {
    scratch.write('stacked/templates/ping/en-US/template.md', '## Task Object\n{{host}}\n{{port}}');
    const content = { promptResourceLocalRootDir: `${scratch.root}/stacked` };
    expect((await rejectionOf(serve('ping', content))).message).toMatch(/"Task Object" can be read in two ways/);
    await serve('ping', { ...content, llm: (await scripted()).llm.options });
  });
});
