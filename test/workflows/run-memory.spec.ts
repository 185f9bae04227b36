import { WorkflowRunner } from '../../libs/engine/src/index.js';
import { Holding, memoryBudget } from '../../libs/platform/src/index.js';
import { TaskResult } from '../../libs/workflow/src/index.js';
import { recordingLogger } from '../spec-support/logger.js';

const others = new Holding();
afterEach(() => others.release());

async function chainWith(output) {
  let count = 0;
  const onSelfTask = () => (count++, TaskResult.success([output]));
  const steps = Array.from({ length: 10 }, (_, index) => ({
    name: `s${index}`,
    type: 'SelfLoop',
    subtasks: [{ agent: 'Self', description: 'Report' }],
    next: index < 9 ? [`s${index + 1}`] : [],
  }));
  const runner = new WorkflowRunner({ controlPoints: { default: { onSelfTask } }, logger: recordingLogger() });
  const result = await runner.run({ workflow: { name: 'Chain', steps } });
  await runner.close();
  return { ...result, count };
}

it('ends a run whose outputs pass the memory budget, and gives the room back', async () => {
  others.set(memoryBudget.limit - 500_000);
  const { errorCode, count, history } = await chainWith('x'.repeat(100_000));
  expect([errorCode, count]).toEqual(['workflow.too_large', 3]);
  expect(history.filter(({ status }) => status === 'success')).toHaveLength(3);
  expect(memoryBudget.liveBytes).toBe(others.bytes);
});

it('lets a small run finish on a full budget', async () => {
  others.set(memoryBudget.limit);
  expect(await chainWith('done')).toMatchObject({ success: true, count: 10 });
});
