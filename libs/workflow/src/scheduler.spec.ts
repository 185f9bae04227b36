import fc from 'fast-check';
import { parseWorkflow } from './parse-workflow.js';
import { RouteDecision, TaskResult } from './results.js';
import { Scheduler } from './scheduler.js';
import { NaiveModel } from './spec-support/naive-model.js';
import { taskIdOf } from './task-id.js';

const SIZE = 9;
const nameOf = (job) => `${job.step.name}/${job.kind !== 'route' ? 't' : 'e'}${job.index}`;

const randomStep = fc.record({
  type: fc.constantFrom('AllSuccess', 'AnySuccess', 'SelfLoop'),
  subtasks: fc.nat(3),
  edges: fc.array(fc.constantFrom(null, null, null, '', 'if'), { minLength: SIZE + 1, maxLength: SIZE + 1 }),
  contextFrom: fc.constantFrom(undefined, [], ['*']),
  place: fc.nat(),
});

/** Edges only lead to higher numbers, and the steps are then shuffled. */
const randomDag = fc.array(randomStep, { minLength: 1, maxLength: SIZE, size: 'max' }).map((steps) =>
  steps
    .map(({ subtasks, edges, ...rest }, index) => ({
      ...rest,
      name: `s${index}`,
      subtasks: Array.from({ length: subtasks }, () => ({ agent: 'A', description: 'work' })),
      next: edges.flatMap((condition, to) =>
        condition === null || to <= index || to > steps.length
          ? []
          : { step: to < steps.length ? `s${to}` : 'end', condition },
      ),
    }))
    .sort((a, b) => a.place - b.place),
);

describe('Scheduler', () => {
  it('agrees with a naive model after every input, on random DAGs', () => {
    const seen = { succeeded: 0, failed: 0, skipped: 0, cancelled: 0 };
    const agrees = (steps, dice) => {
      const roll = (sides) => dice.next().value % sides;
      const scheduler = new Scheduler(parseWorkflow({ steps }), 'run', '');
      const model = new NaiveModel(steps);
      const awaited = new Set();
      const order = [];
      for (let effects = scheduler.begin(); ;) {
        for (const job of effects.start.flat()) {
          awaited.add(job);
          const upstream = scheduler.outputs.inputOf(job.stepIndex).upstreamResults.map(({ stepName }) => stepName);
          const inOrder = (names) => (job.step.contextFrom ? names.toSorted() : names);
          expect(inOrder(upstream)).toEqual(inOrder(model.upstreamOf(job.step.name)));
        }
        for (const job of effects.cancel) awaited.delete(job);
        seen.cancelled += effects.cancel.length;
        expect([...awaited].map(nameOf).sort()).toEqual(model.awaited);
        expect(scheduler.result === undefined).toBe(awaited.size > 0);
        if (awaited.size === 0) break;
        const job = [...awaited][roll(awaited.size)];
        awaited.delete(job);
        if (job.kind !== 'route') {
          const success = roll(12) > 0;
          order.push(nameOf(job));
          model.finish(nameOf(job), success);
          effects = scheduler.taskFinished(job, success ? TaskResult.success() : TaskResult.failure('no'));
        } else {
          const outcome = roll(30) === 0 ? 'error' : roll(2) === 0;
          const decision = outcome ? RouteDecision.allow() : RouteDecision.deny();
          model.finish(nameOf(job), outcome);
          effects = scheduler.routeDecided(job, outcome === 'error' ? { error: 'no', errorCode: 'no' } : decision);
        }
      }
      const { success, history, stepOutputs } = scheduler.result;
      expect(success).toBe(!model.hasFailed);
      expect(history.map(({ step, subtaskIndex }) => `${step}/t${subtaskIndex}`)).toEqual(order);
      expect(Object.keys(stepOutputs).sort()).toEqual([...model.started].map(({ name }) => name).sort());
      seen[success ? 'succeeded' : 'failed']++;
      if (success && model.started.size < steps.length) seen.skipped++;
    };
    fc.assert(fc.property(randomDag, fc.infiniteStream(fc.noBias(fc.nat())), agrees), { seed: 7, numRuns: 1500 });
    for (const count of Object.values(seen)) expect(count).toBeGreaterThan(100);
  });

  it('walks 20,000 empty steps, and skips as many, without recursion', () => {
    const chain = Array.from({ length: 19_999 }, (_, i) => ({ name: `s${i}`, next: i < 19_998 ? `s${i + 1}` : 'end' }));
    const workflow = parseWorkflow({ steps: [{ name: 'gate', next: { step: 's0', condition: 'if' } }, ...chain] });
    for (const [decision, steps] of [
      [RouteDecision.allow(), 20_000],
      [RouteDecision.deny(), 1],
    ]) {
      const scheduler = new Scheduler(workflow, 'run', '');
      scheduler.routeDecided(scheduler.begin().start[0][0], decision);
      expect(Object.keys(scheduler.result.stepOutputs)).toHaveLength(steps);
    }
  });

  it('starts a wide fan-out 256 steps at a time, since stored runs depend on that', () => {
    const steps = Array.from({ length: 600 }, (_, index) => ({
      name: `s${index}`,
      subtasks: [{ agent: 'A', description: 'work' }],
    }));
    const scheduler = new Scheduler(parseWorkflow({ steps }), 'run', '');
    const first = scheduler.begin().start.flat();
    const startedMeanwhile = first.flatMap((job) => scheduler.taskFinished(job, TaskResult.success()).start);
    expect([first.length, startedMeanwhile, scheduler.result, scheduler.hasBacklog]).toEqual([
      256,
      [],
      undefined,
      true,
    ]);
    expect([1, 2, 3].map(() => scheduler.startSlice().start.length)).toEqual([256, 88, 0]);
    expect(scheduler.hasBacklog).toBe(false);
  });

  it('gives every ancestor for "*", nearest first, and named ones in the order listed', () => {
    const steps = [
      { name: 'a', next: 'b' },
      { name: 'b', next: ['all', 'named'] },
      { name: 'all', contextFrom: '*' },
      { name: 'named', contextFrom: ['a', 'b'] },
    ];
    const scheduler = new Scheduler(parseWorkflow({ steps }), 'run', 'why');
    scheduler.begin();
    const [a, b] = ['a', 'b'].map((stepName) => ({ stepName, taskResults: [] }));
    expect({ ...scheduler.outputs.inputOf(2) }).toEqual({ runtimeIntent: 'why', upstreamResults: [b, a] });
    expect(scheduler.outputs.inputOf(3).upstreamResults).toEqual([a, b]);
  });

  it('keeps task ids as they are, since stored runs depend on them', () => {
    expect(taskIdOf('run', '诊断', 0)).toBe('adf04366-6c6f-3d7f-8e6a-960a89a9cc79');
  });
});
