import assert from 'node:assert/strict';
import fc from 'fast-check';
import { parseWorkflow } from './parse-workflow.js';
import { RouteDecision, TaskResult } from './results.js';
import { Scheduler } from './scheduler.js';
import { NaiveModel } from './spec-support/naive-model.js';
import { cellOf, dice, nameOf, play, randomDag } from './spec-support/random-runs.js';
import { laterTryIdOf, subtaskIdOf } from './subtask-ids.js';

const cellOfEntry = ({ step, subtaskIndex, itemIndex = 0 }) => `${step}/t${subtaskIndex}/i${itemIndex}`;

describe('Scheduler', () => {
  it('agrees with a naive model after every input, on random DAGs with random policies', () => {
    const seen = { succeeded: 0, failed: 0, skipped: 0, cancelled: 0, aborted: 0, handled: 0, paused: 0, undone: 0 };
    const agrees = (steps, roll) => {
      const scheduler = new Scheduler(parseWorkflow({ steps }), 'run', '');
      const model = new NaiveModel(steps);
      const order = [];
      const told = new Map();
      let wanted;
      play(scheduler, scheduler.begin(), roll, {
        onEffects({ start, cancel, events }, awaited) {
          for (const { type, data } of events) {
            if (type === 'step_start') model.startOrder.push(data.step);
            if (data.handled) seen.handled++;
          }
          for (const job of start.flat()) {
            if (job.undoes) told.set(cellOf(job), job.undoes.outcome.success ? 'ok' : 'unknown');
            const upstream = scheduler.outputs.inputOf(job.stepIndex).upstreamResults.map(({ stepName }) => stepName);
            const inOrder = (names) => (job.step.contextFrom ? names.toSorted() : names);
            assert.deepEqual(inOrder(upstream), inOrder(model.upstreamOf(job.step.name)));
          }
          seen.cancelled += cancel.length;
          wanted = new Set(awaited);
          assert.deepEqual([...awaited].map(nameOf).sort(), model.awaited);
          assert(awaited.size === 0 || !scheduler.result);
        },
        onInput(job, outcome) {
          if (job?.taskId && outcome !== 'wait' && wanted.has(job)) order.push(job.taskId);
          if (!job) seen.aborted++;
          if (job?.kind === 'timer') seen.paused++;
          if (!job) model.abort();
          else if (job.kind === 'route' || job.kind === 'items') model.answer(nameOf(job), outcome);
          else model.finish(nameOf(job), outcome);
        },
      });
      const { success, history, stepOutputs, undo = { done: [], failed: [] } } = scheduler.result;
      const undoneAs = (state) => (entry) => `${cellOfEntry(entry)} ${told.get(cellOfEntry(entry))} ${state}`;
      assert.equal(success, !model.hasFailed);
      assert.deepEqual(
        history.map(({ taskId }) => taskId),
        order,
      );
      assert.equal(new Set(order).size, order.length);
      assert.deepEqual([...undo.done.map(undoneAs('ok')), ...undo.failed.map(undoneAs('bad'))].sort(), model.undos);
      assert.deepEqual(model.startOrder.toSorted(), [...model.started.keys()].map(({ name }) => name).sort());
      if (success) assert.deepEqual(Object.keys(stepOutputs).sort(), model.startOrder.toSorted());
      seen[success ? 'succeeded' : 'failed']++;
      seen.undone += undo.done.length;
      if (success && model.started.size < steps.length) seen.skipped++;
    };
    fc.assert(fc.property(randomDag, dice, agrees), { seed: 7, numRuns: 700 });
    expect(Object.entries(seen).filter(([, count]) => count < 30)).toEqual([]);
  });

  it('retries a run without repeating what stands and is not behind an undo, or what is in doubt and was not named', () => {
    const seen = { succeeded: 0, redone: 0, resent: 0, refused: 0, stale: 0 };
    const repeatsNothing = (steps, roll) => {
      const scheduler = new Scheduler(parseWorkflow({ steps }), 'run', '');
      const [inForce, undone, taskIds] = [new Set(), new Set(), new Set()];
      const doubts = new Map();
      const undoneSteps = new Set();
      const isBehindUndo = (name) =>
        steps.some(
          (step) =>
            step.next.some((edge) => edge.step === name) && (undoneSteps.has(step.name) || isBehindUndo(step.name)),
        );
      const watch = {
        onEffects({ start }) {
          for (const job of start.flat().filter(({ taskId }) => taskId)) {
            assert(!taskIds.has(job.taskId) && taskIds.add(job.taskId));
            if (job.undoes) continue;
            assert(!inForce.has(cellOf(job)) && !doubts.has(cellOf(job)));
            if (undone.delete(cellOf(job))) seen.redone++;
          }
        },
        onInput(job, outcome) {
          if (job?.undoes && ['ok', 'unknown'].includes(outcome)) undoneSteps.add(job.step.name);
          if (outcome === 'unknown') doubts.set(cellOf(job), job.taskId);
          if (outcome === 'ok' && !job.undoes) inForce.add(cellOf(job));
          else if (job?.undoes && ['ok', 'unknown'].includes(outcome) && inForce.delete(cellOf(job)))
            undone.add(cellOf(job));
        },
      };
      play(scheduler, scheduler.begin(), roll, watch);
      while (!scheduler.result.success && scheduler.retries < 3) {
        assert.deepEqual(
          scheduler
            .unknownOutcomes()
            .map(({ taskId }) => taskId)
            .sort(),
          [...doubts.values()].sort(),
        );
        const named = [...doubts].filter(() => roll(2) === 0);
        const resend = new Set(named.map(([, taskId]) => taskId));
        const isDoomed = scheduler.obstaclesToRetry(resend).length > 0;
        for (const [cell] of named) doubts.delete(cell);
        for (const { name } of steps.filter((step) => !step.policy?.undo && isBehindUndo(step.name))) {
          for (const cell of inForce) if (cell.startsWith(`${name}/`) && inForce.delete(cell)) seen.stale++;
        }
        undoneSteps.clear();
        play(scheduler, scheduler.retry(resend), roll, watch);
        seen.resent += named.length;
        if (isDoomed) seen.refused++;
        if (!scheduler.result.success) continue;
        seen.succeeded++;
        // Whatever the run ends with is in force.
        for (const name of Object.keys(scheduler.result.stepOutputs)) {
          const index = steps.findIndex((step) => step.name === name);
          const kept = scheduler.outputs.resultsOf(index).filter(({ status }) => status === 'success');
          const entries = kept.map(({ taskId }) => scheduler.result.history.find((entry) => entry.taskId === taskId));
          assert(entries.every((entry) => !entry || inForce.has(cellOfEntry(entry))));
        }
      }
    };
    fc.assert(fc.property(randomDag, dice, repeatsNothing), { seed: 7, numRuns: 700 });
    expect(Object.entries(seen).filter(([, count]) => count < 20)).toEqual([]);
  });

  it('repeats the work behind an undo at the next retry only, also when the undone step is then skipped', () => {
    const work = { agent: 'A', description: 'work' };
    const steps = [
      { name: 'try', subtasks: [work], next: [{ step: 'fallback', on: 'failure' }, { step: 'check' }] },
      { name: 'fallback', subtasks: [work], policy: { undo: true }, next: 'check' },
      { name: 'check', subtasks: [work], next: 'last' },
      { name: 'last', subtasks: [work] },
    ];
    const scheduler = new Scheduler(parseWorkflow({ steps }), 'run', '');
    const sentIn = ({ start }, outcomes) => {
      const jobs = start.flat();
      for (const job of jobs) {
        jobs.push(...scheduler.subtaskFinished(job, outcomes[job.step.name] ?? TaskResult.success()).start.flat());
      }
      return jobs.map((job) => `${job.undoes ? 'undo ' : ''}${job.step.name}`);
    };
    const last = TaskResult.failure('broken');
    const first = sentIn(scheduler.begin(), { try: { ...last, outcomeUnknown: true }, last });
    expect(first).toEqual(['try', 'fallback', 'check', 'last', 'undo fallback']);
    const resend = new Set(scheduler.unknownOutcomes().map(({ taskId }) => taskId));
    expect(sentIn(scheduler.retry(resend), { last })).toEqual(['try', 'check', 'last']);
    expect(sentIn(scheduler.retry(new Set()), {})).toEqual(['last']);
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
    const startedMeanwhile = first.flatMap((job) => scheduler.subtaskFinished(job, TaskResult.success()).start);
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
    expect(subtaskIdOf('run', '诊断', 0)).toBe('adf04366-6c6f-3d7f-8e6a-960a89a9cc79');
    expect(laterTryIdOf('run', 's0/t1/i5/a2')).toBe('52cf0bd1-7fd5-3608-92b0-01b572f6fab4');
  });
});
