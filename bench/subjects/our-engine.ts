import assert from 'node:assert/strict';
import {
  executePsop,
  parseWorkflow,
  TaskResult,
  type ControlPoint,
  type Workflow,
} from '../../libs/engine/src/public.js';
import { elapsedMs, meanOf } from '../harness/statistics.js';
import type { Shape } from './script.js';

const workflows = new Map<string, Workflow>();

function build(shape: Shape, size: number): Workflow {
  const step = (name: string, next: string[]) => {
    return { name, type: 'SelfLoop', subtasks: [{ agent: 'host', description: 'Do nothing' }], next };
  };
  const names = Array.from({ length: size }, (_, index) => `step${index}`);
  const steps =
    shape === 'chain'
      ? names.map((name, index) => step(name, [names[index + 1] ?? 'end']))
      : [step('split', names), ...names.map((name) => step(name, ['join'])), step('join', ['end'])];
  return parseWorkflow({ name: shape, steps });
}

export function workflowOf(shape: Shape, size: number): Workflow {
  const workflow = workflows.get(`${shape} ${size}`) ?? build(shape, size);
  workflows.set(`${shape} ${size}`, workflow);
  return workflow;
}

const forEach = parseWorkflow({
  steps: [
    { name: 'each', type: 'SelfLoop', subtasks: [{}], policy: { forEach: { concurrency: 5 }, retry: {}, undo: true } },
  ],
});

/** The mean time of a run that applies every item, fails at the last, and undoes the others. */
export function runItems(count: number, runs: number): Promise<number> {
  const controlPoint: ControlPoint = {
    onItems: () => Array.from({ length: count }, (_, cell) => ({ cell })),
    onSelfTask: ({ itemIndex }) => (itemIndex === count - 1 ? TaskResult.failure('last') : TaskResult.success()),
    onUndo: () => TaskResult.success(),
  };
  const ignore = () => undefined;
  const logger = { debug: ignore, info: ignore, warn: ignore, error: ignore };
  return meanOf(runs, () =>
    elapsedMs(async () => {
      const { undo } = await executePsop({ psop: forEach, controlPoint, logger });
      assert.equal(undo?.done.length, count - 1);
    }),
  );
}

/** The mean time of a run. The workflow is parsed beforehand, as the peer's graph is compiled. */
export function run(shape: Shape, size: number, runs: number): Promise<number> {
  const psop = workflowOf(shape, size);
  return meanOf(runs, () =>
    elapsedMs(async () => {
      let calls = 0;
      const onSelfTask = () => {
        calls++;
        return TaskResult.success([]);
      };
      const { success, history } = await executePsop({ psop, controlPoint: { onSelfTask } });
      const steps = shape === 'chain' ? size : size + 2;
      assert.deepEqual([success, calls, history.length], [true, steps, steps]);
    }),
  );
}
