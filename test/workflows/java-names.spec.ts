import { DefaultControlPoint, EventType, executePsop, MessageContent, StepType } from '../../libs/engine/src/public.js';
import { answering, negotiable, startAgent } from '../agents/spec-support/harness.js';
import { recordingLogger } from '../spec-support/logger.js';
import { scratchFolder } from '../spec-support/scratch.js';

const folder = scratchFolder();
const ask = { name: 'ask', stepType: StepType.ALL_SUCCESS, subtasks: [{ agent: 'City', description: 'Ask' }] };

class Asking extends DefaultControlPoint {
  onTask() {
    return negotiable;
  }
}

const run = (agent, options = {}) =>
  executePsop({
    psop: { steps: [ask] },
    controlPoint: new Asking(),
    agentCards: [agent.card],
    logger: recordingLogger(),
    ...options,
  });

describe("the names in the Java engine's guide", () => {
  it('has EventType, and a DefaultControlPoint that takes a strategy', async () => {
    const agent = await startAgent({ script: (task) => (task.turn === 1 ? task.propose('Which?') : task.text) });
    const types = [];
    const result = await run(agent, { controlPoint: new Asking(answering()), onEvent: ({ type }) => types.push(type) });
    expect(result.stepOutputs).toEqual({ ask: { Ask: ['port 7'] } });
    expect(types).toEqual(
      expect.arrayContaining([EventType.STEP_START, EventType.NEGOTIATION_REQUEST, EventType.COMPLETE]),
    );
  });

  it('has a DefaultControlPoint that agrees to nothing and does nothing', async () => {
    const agent = await startAgent({ script: (task) => task.propose('Which?') });
    const results = [
      await run(agent),
      await run(agent, { psop: { steps: [{ ...ask, stepType: StepType.SELF_LOOP }] } }),
    ];
    expect(results.map(({ history }) => history[0].error)).toEqual(
      ['onNegotiation', 'onSelfTask'].map((name) => `The control point has no ${name}`),
    );
  });

  it('has credentialsConfigPath', async () => {
    const agent = await startAgent({ login: { fields: { value: 'secret' } } });
    const bearerAuth = { login_url: agent.loginUrl, request_fields: { value: 'secret' }, token_field: 'accessSession' };
    const credentialsConfigPath = folder.write('credentials.json', JSON.stringify({ City: { bearerAuth } }));
    expect((await run(agent, { credentialsConfigPath })).success).toBe(true);
    await expect(run(agent, { credentialsConfigPath, credentialsPath: 'other' })).rejects.toMatchObject({
      code: 'config.invalid',
    });
  });

  it("keeps a failed task's receivedMessages in the history", async () => {
    const evidence = MessageContent.of({ parts: [{ text: 'Locked' }], metadata: { cell: 7 } });
    const { history } = await run(await startAgent({ script: (task) => task.fail(evidence) }));
    expect(history).toMatchObject([{ status: 'failed', receivedMessages: [{ message: { metadata: { cell: 7 } } }] }]);
  });
});
