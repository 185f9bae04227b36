import { readdirSync, readFileSync } from 'node:fs';
import { EngineClient } from '../../libs/agents/src/index.js';
import { executePsop } from '../../libs/engine/src/index.js';
import { MessageContent } from '../../libs/protocol/src/index.js';
import { ScriptedAgent } from '../../libs/testing/src/scripted-agent.js';
import { parseWorkflow, RouteDecision, TaskResult } from '../../libs/workflow/src/index.js';
import { recordingLogger } from '../spec-support/logger.js';
import { describeWithSharedData, hasSharedData, sharedData } from '../spec-support/shared-data.js';
import { until } from '../spec-support/waiting.js';
import { flow, local, remote } from './spec-support/workflows.js';

const controlPoint = {
  onTask: ({ instruction }) => MessageContent.text(instruction),
  onSelfTask: ({ workflowInput }) => TaskResult.success([workflowInput.upstreamResults.length]),
  onRoute: () => RouteDecision.allow(),
};
const agents = [];
const startAgent = async (options) => agents[agents.push(await ScriptedAgent.start(options)) - 1];
afterEach(() => Promise.all(agents.splice(0).map((agent) => agent.close())));

describe('executePsop', () => {
  it('calls onFinish before close, survives it, and leaves no connection of its own client', async () => {
    const peer = await startAgent({ name: 'Peer' });
    const order = [];
    const result = await executePsop({
      ...{
        psop: JSON.stringify(flow(remote('ask'))),
        controlPoint,
        agentCards: [peer.card],
        logger: recordingLogger(),
      },
      onEvent: ({ type }) => order.push(type),
      async onFinish({ success }, events) {
        await Promise.resolve(order.push(`finish ${success} after ${events.at(-1).type}`));
        throw new Error('broken');
      },
    });
    expect(result).toMatchObject({ success: true, stepOutputs: { ask: { ask: ['ask'] } } });
    expect(order.slice(-3)).toEqual(['complete', 'finish true after complete', 'close']);
    await until(() => peer.connections === 0);
  });

  it('leaves a given client open, and refuses options that it would ignore', async () => {
    const peer = await startAgent({ name: 'Peer' });
    const engineClient = new EngineClient({ agentCards: [peer.card] });
    const options = { psop: flow(remote('ask')), controlPoint, engineClient };
    await expect(executePsop({ ...options, sslVerify: false })).rejects.toMatchObject({
      code: 'workflow.invalid_options',
      message: expect.stringContaining('sslVerify'),
    });
    expect(peer.messages).toEqual([]);
    expect([(await executePsop(options)).success, (await executePsop(options)).success]).toEqual([true, true]);
    await engineClient.close();
  });

  it.each([
    [{ credentialPath: 'credentials.json' }, 'did you mean credentialsPath?'],
    [{ sslVerify: '' }, 'sslVerify must be true or false'],
    [{ cards: 'cards/' }, 'cards must be a list'],
    [{ protocolLog: true }, 'protocolLog must be an object'],
    [{ perAgent: { Peer: { actionstyle: 'slash' } } }, 'perAgent.Peer.actionstyle'],
    [{ taskTimeoutSeconds: 0 }, 'taskTimeoutSeconds must be a number from 0.001'],
  ])('refuses the option %j', async (option, message) => {
    await expect(executePsop({ psop: flow(local('a')), controlPoint, ...option })).rejects.toMatchObject({
      code: 'config.invalid',
      message: expect.stringContaining(message),
    });
  });

  it("logs in by the client's options, and logs the wire with the run's ids", async () => {
    const account = { username: 'ops', password: 'secret' };
    const peer = await startAgent({ name: 'Peer', login: { fields: account } });
    const credentials = { Peer: { bearerAuth: { login_url: peer.loginUrl, ...account } } };
    const logger = recordingLogger();
    const { executionId, history } = await executePsop({
      ...{ psop: flow(remote('ask')), controlPoint, agentCards: [peer.card], logger },
      ...{ credentials, protocolLog: { enabled: true } },
    });
    expect(history).toMatchObject([{ outputs: ['ask'] }]);
    expect(logger.lines.find((line) => line.startsWith('PROTOCOL event=request '))).toContain(
      `executionId=${executionId} logicalTaskId=${history[0].taskId} attempt=1 agent=Peer`,
    );
  });

  it("keeps a gateway's status and Retry-After in the history", async () => {
    const intercept = () => ({ status: 503, retryAfter: '7' });
    const peer = await startAgent({ name: 'Peer', intercept });
    const options = { psop: flow(remote('ask')), controlPoint, agentCards: [peer.card], logger: recordingLogger() };
    expect((await executePsop(options)).history).toMatchObject([
      { errorCode: 'a2a.http.503', errorDetails: { httpStatus: 503, retryAfter: '7' } },
    ]);
  });

  it('tells the log why an AuthProvider failed', async () => {
    const [peer, logger] = [await startAgent({ name: 'Peer' }), recordingLogger()];
    const authProvider = { applyAuth: () => Promise.reject(new Error('SSO is down')) };
    const psop = flow(remote('ask'));
    const result = await executePsop({ psop, controlPoint, agentCards: [peer.card], authProvider, logger });
    expect(JSON.stringify(result)).not.toContain('SSO is down');
    expect(logger.lines).toContainEqual(expect.stringMatching(/^CALLBACK_FAILED .*SSO is down/));
  });

  it('needs no card for local steps, and speaks Chinese by default', async () => {
    const onSelfTask = ({ language, workflowInput }) => TaskResult.success([language, workflowInput.runtimeIntent]);
    const result = await executePsop({ psop: flow(local('a')), controlPoint: { onSelfTask }, runtimeIntent: '诊断' });
    expect(result.stepOutputs.a.a).toEqual(['zh', '诊断']);
  });

  it('reads YAML text as parseWorkflow does, and resolves for text that is no workflow', async () => {
    const run = (psop) => executePsop({ psop, controlPoint, logger: recordingLogger() });
    expect(Object.keys((await run('steps: [{ name: 1.10 }]')).stepOutputs)).toEqual(['1.10']);
    expect(await run('{ "steps": [')).toMatchObject({ success: false, errorCode: 'document.malformed' });
  });
});

describeWithSharedData('real PSOPs', () => {
  const files = hasSharedData ? readdirSync(sharedData('psop')) : [];

  it.each(files)('%s runs to its end against agents on sockets', async (file) => {
    const psop = parseWorkflow(readFileSync(sharedData(`psop/${file}`), 'utf8'));
    const names = new Set(psop.steps.flatMap(({ subtasks }) => subtasks.map(({ agent }) => agent)));
    const peers = await Promise.all(
      [...names].map((name, n) => startAgent({ name, binding: n % 2 ? 'JSONRPC' : 'HTTP+JSON', script: () => name })),
    );
    const result = await executePsop({ psop, controlPoint, agentCards: peers.map(({ card }) => card) });
    expect(result).toMatchObject({ success: true });
    expect(Object.keys(result.stepOutputs).sort()).toEqual(psop.steps.map(({ name }) => name).sort());
    for (const { name, type, subtasks } of psop.steps) {
      const history = result.history.filter(({ step }) => step === name);
      expect(history).toHaveLength(type === 'AnySuccess' ? 1 : subtasks.length);
      if (type !== 'SelfLoop') for (const { agent, outputs } of history) expect(outputs).toEqual([agent]);
    }
  });
});
