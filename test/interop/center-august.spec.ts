import { Inject } from '@nestjs/common';
import {
  A2aAgent,
  A2atMessages,
  A2atModule,
  cleanUpTasks,
  EngineClient,
  MessageContent,
  NegotiationReply,
  RouteDecision,
  TaskResult,
  WorkflowControlPoint,
  WorkflowRunner,
} from '../../libs/nest/src/public.js';
import { TestCa } from '../../libs/testing/src/certificates.js';
import { ScriptedRegistryCenter } from '../../libs/testing/src/public.js';
import { startHost } from '../server/spec-support/host.js';
import { closing } from '../spec-support/closing.js';
import { recordingLogger } from '../spec-support/logger.js';
import { until } from '../spec-support/waiting.js';
import { copyOfCenter, moveSampleAgents } from './spec-support/centers.js';
import { describeWithPeers, PEER_TIMEOUT } from './spec-support/peers.js';

const HOST = 'Our Host';
const SPN = 'psop_spn_cross_city_diagnosis';
const PSOPS = [SPN, 'psop_ran_energy_saving', 'psop_live_event_assurance', 'psop_live_event_assurance_en'];
const CLARIFICATION = '故障端口是 P7';

@A2aAgent({ card: { name: HOST, provider: { organization: 'Interop', url: 'https://example.com' } } })
class Host {
  constructor(@Inject(WorkflowRunner) private readonly workflows) {}

  async handle(task) {
    if (task.text === 'crash') throw new Error('Broken');
    const { success, error } = await this.workflows.run({ task });
    return success ? 'done' : task.fail(error);
  }
}

@WorkflowControlPoint()
class Decisions {
  onTask = ({ instruction }) => MessageContent.text(instruction);
  onRoute = () => RouteDecision.allow();
  onNegotiation = ({ received }) => NegotiationReply.send(A2atMessages.reply(received, 'ACCEPT', CLARIFICATION));
  onSelfTask = ({ workflowInput }) =>
    workflowInput.runtimeIntent === 'fail'
      ? TaskResult.failure('merge.failed', 'No verdict')
      : TaskResult.success(['merged']);
}

describeWithPeers('the orchestration center of August 2026, with our host and its own sample agents', () => {
  let ca, registry, center, agents, host, chosen;
  const prompts = () => center.model.requests.map(({ body }) => body.messages.at(-1).content);
  const psopOf = (id) => JSON.parse(center.read(`data/workflow_storage/psop/${id}.json`));

  beforeAll(async () => {
    [ca, registry] = await Promise.all([TestCa.create(), ScriptedRegistryCenter.start()]);
    center = await copyOfCenter('center-august', registry.url);
    const { cert, key } = await ca.issue();
    center.write('etc/ssl/server.cer', cert);
    center.write('etc/ssl/server_key.pem', key);
    center.model.otherwise(({ body }) => (body.messages[0].content.includes(SPN) ? chosen : 'The model has answered'));
    await Promise.all([center.startCenter(), center.startAgents(await moveSampleAgents(center))]);

    agents = { caCertsPath: ca.certPath, credentialsPath: center.path('samples/agent_credentials.json') };
    const module = A2atModule.forRoot({
      ...{ configFile: false, ignoreEnv: true, server: { shutdownGraceSeconds: 0 } },
      agents,
      orchestration: { url: center.url, dispatch: { enabled: true } },
      registry: { url: registry.url, register: true },
    });
    host = await startHost({ module: { module: class App {}, imports: [module], providers: [Host, Decisions] } });
    await until(() => registry.cards.some(({ name }) => name === HOST));
  }, PEER_TIMEOUT);

  afterAll(async () => {
    await host?.close();
    await Promise.all([center?.close(), registry?.close(), ca?.dispose()]);
  });

  async function pressExecute(id, intent) {
    chosen = `\`\`\`json\n${JSON.stringify(id ? [psopOf(id).name] : [])}\n\`\`\``;
    await center.events(`/rest/v1/orchestrate/dispatch?${new URLSearchParams({ intent, agent_name: HOST })}`);
    return center.newestRecord();
  }

  it.each(PSOPS)('runs %s, and colours every subtask', async (id) => {
    const record = await pressExecute(id, '请执行');
    const { steps } = psopOf(id);
    const subtasks = steps.flatMap((step) => step.subtasks);

    expect(record).toMatchObject({ psop_id: id, status: 'success', error: null });
    expect(record.final_psop.steps.flatMap((step) => step.subtasks.map(({ status }) => status))).toEqual(
      subtasks.map(() => 'success'),
    );
    expect(record.events.filter(({ type }) => type === 'complete')).toEqual([record.events.at(-1)]);
    expect(Object.keys(record.events.at(-1).data.step_outputs).sort()).toEqual(steps.map(({ name }) => name).sort());
  });

  it("answers an agent's concern, and the answer reaches the agent's model with the task", async () => {
    const { events } = await pressExecute(SPN, '请执行');
    const dataOf = (wanted) => events.filter(({ type }) => type === wanted).map(({ data }) => data);
    expect(dataOf('negotiation_request')).toMatchObject([{ concern: 'The model has answered', round: 1 }]);
    expect(dataOf('negotiation_resolved')).toMatchObject([{ clarification: CLARIFICATION }]);
    expect(dataOf('task_response').find(({ step }) => step === 'diagnosis_city1').output).toMatch(
      /^The model has answered/,
    );
    expect(prompts().findLast((prompt) => prompt.includes(CLARIFICATION))).toContain(
      psopOf(SPN).steps[0].subtasks[0].description,
    );
  });

  it.each([
    ['a step that fails', SPN, 'fail', /^Step ".+" failed: /],
    ['a handler that throws', SPN, 'crash', /The agent failed/],
    ['an intent that no PSOP matches', undefined, 'nothing', /no workflow for this intent/],
  ])('records %s as a failure', async (_case, id, intent, error) => {
    expect(await pressExecute(id, intent)).toMatchObject({ status: 'failed', error: expect.stringMatching(error) });
  });

  it('has an agent do nothing on a Reject, and names the task that it then will not cancel', async () => {
    const agent = 'SPN Domain Agent City1';
    const client = closing(
      new EngineClient({ ...agents, agentCards: registry.cards, sendTimeoutSeconds: 10, logger: recordingLogger() }),
    );
    const onNegotiation = ({ received }) => NegotiationReply.send(A2atMessages.reply(received, 'REJECT', 'No'));
    const asked = prompts().length;
    const { taskId, ...result } = await client.sendTask(agent, MessageContent.text('诊断'), { onNegotiation });

    expect(result).toMatchObject({ success: false, errorCode: 'negotiation.aborted' });
    // It asked its model only for the concern.
    expect(prompts()).toHaveLength(asked + 1);
    await expect(cleanUpTasks(client, { agents: [agent] })).rejects.toThrow(
      new RegExp(`"${agent}".*"${taskId}".*task-cleanup.fail-fast`),
    );
  });
});
