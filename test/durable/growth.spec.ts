import { randomBytes } from 'node:crypto';
import { Test } from '@nestjs/testing';
import { A2atModule, MessageContent, WorkflowControlPoint, WorkflowRunner } from '../../libs/nest/src/public.js';
import { ScriptedAgent } from '../../libs/testing/src/scripted-agent.js';
import { describeWithPostgres, freshDatabases, sql } from '../spec-support/postgres.js';
import { flow, remote } from '../workflows/spec-support/workflows.js';

describeWithPostgres('a run on the store', () => {
  const newDatabase = freshDatabases();
  const noise = (chars) => randomBytes(chars / 2).toString('hex');

  @WorkflowControlPoint()
  class Decisions {
    onTask({ instruction }) {
      return MessageContent.text(instruction);
    }
  }

  it('stores each remote output once, and reads it back whole', async () => {
    const outputs = { text: noise(500_000), data: { cells: Array.from({ length: 10_000 }, () => noise(50)) } };
    const peer = await ScriptedAgent.start({ name: 'Peer', script: ({ text }) => outputs[text] });
    const url = await newDatabase();
    const settings = { configFile: false, ignoreEnv: true, store: { url }, agents: { cards: [peer.url] } };
    const module = await Test.createTestingModule({
      imports: [A2atModule.forRoot(settings)],
      providers: [Decisions],
    }).compile();
    const app = await module.createNestApplication({ logger: false }).init();
    try {
      const workflows = app.get(WorkflowRunner);
      const result = await workflows.run({ runId: 'large', workflow: flow(remote('text', ['data']), remote('data')) });
      expect(result.error).toBeFalsy();
      expect(result.stepOutputs).toEqual({ text: { text: [outputs.text] }, data: { data: [outputs.data] } });
      expect((await (await workflows.find('large')).status()).result).toEqual(result);
      const [{ bytes }] = await sql(
        url,
        'SELECT sum(length(output))::integer AS bytes FROM a2at_dbos.operation_outputs',
      );
      expect(bytes).toBeLessThan(1.02 * JSON.stringify(outputs).length);
    } finally {
      await app.close();
      await peer.close();
    }
  });
});
