import assert from 'node:assert/strict';
import { executePsop, parseWorkflow, TaskResult, type Workflow } from '../../libs/engine/src/public.js';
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

/** The mean time of a run. The workflow is parsed beforehand, as the peer's graph is compiled. */
export function run(shape: Shape, size: number, runs: number): Promise<number> {
  const psop = workflows.get(`${shape} ${size}`) ?? build(shape, size);
  workflows.set(`${shape} ${size}`, psop);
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
