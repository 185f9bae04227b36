import { Task } from '@a2a-js/sdk';
import { Holding, memoryBudget } from '../../../platform/src/index.js';
import { TaskRecord } from '../../../server/src/index.js';
import { InterruptedTaskCache } from './interrupted-task-cache.js';

describe('cached tasks that wait for their caller', () => {
  const cache = new InterruptedTaskCache();
  const keep = (id) => {
    const history = [{ messageId: 'm', role: 'ROLE_USER', parts: [{ text: 'x'.repeat(100_000) }] }];
    const task = Task.fromJSON({ id, status: { state: 'TASK_STATE_INPUT_REQUIRED' }, history });
    cache.keep({ head: { id, seq: 1 }, record: new TaskRecord(task) });
  };

  it('draw on the memory budget until they are taken or cleared', () => {
    ['a', 'b'].forEach(keep);
    expect(memoryBudget.usedBytes).toBeGreaterThan(200_000);
    expect(cache.take('a')).toMatchObject({ seq: 1, task: { id: 'a' } });
    cache.clear();
    expect(memoryBudget.usedBytes).toBe(0);
  });

  it('give way to live work', () => {
    keep('a');
    const live = new Holding();
    live.set(memoryBudget.limit);
    live.release();
    expect([cache.take('a'), memoryBudget.usedBytes]).toEqual([undefined, 0]);
  });
});
