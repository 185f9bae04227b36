import { parseWorkflow, RULES, TaskResult } from '../../../workflow/src/index.js';
import { RunState } from './run-state.js';
import { statusOf } from './run-status.js';

const UNKNOWN = { ...TaskResult.failure('a2a.http.502'), outcomeUnknown: true };
const step = (name, more = {}) => ({ name, subtasks: [{ agent: 'A', description: name }], ...more });

function begin(steps, spec = {}) {
  const events = [];
  const fixed = {
    executionId: 'run',
    caller: { id: 'ana' },
    workflow: parseWorkflow({ steps }),
    startedAt: 0,
    rules: RULES,
  };
  const state = new RunState({ ...fixed, ...spec }, { onEvent: (event) => events.push(event) });
  state.begin();
  const end = (job, outcome = TaskResult.success(), at = 0) => state.apply({ kind: 'task', job, outcome }, at);
  return { state, events, end, open: () => [...state.jobs.keys()] };
}
const refusalOf = (call) => {
  try {
    return call();
  } catch ({ code }) {
    return code;
  }
};

describe('RunState', () => {
  it('refuses a fact, or rules, of a later release', () => {
    expect(refusalOf(() => begin([step('a')]).state.apply({ kind: 'novel', job: 'gone' }, 0))).toBe(
      'workflow.unknown_fact',
    );
    expect(refusalOf(() => begin([step('a')], { rules: RULES + 1 }))).toBe('workflow.unknown_rules');
  });

  it('replays a run of the first rules with its own error, and doubts a send that it did not see end', () => {
    const { state, end } = begin([step('a')], { rules: undefined });
    state.apply({ kind: 'checkpoint', job: 's0/t0', checkpoint: {} }, 0);
    end('s0/t0', TaskResult.failure('a2a.http.502'));
    expect(state.result.error).toBe('Step execution failed');
    expect(state.result.history[0]).not.toHaveProperty('outcomeUnknown');
    expect(refusalOf(() => state.checkRetry([]))).toBe('workflow.outcome_unknown');
  });

  it('is idle until the first of its waits or its deadline, and only while nothing works', () => {
    const steps = [step('sleep', { type: 'SelfLoop' }), step('busy', { policy: { retry: { delay_seconds: 9 } } })];
    const { state, end } = begin(steps, { timeoutMs: 20_000 });
    state.apply({ kind: 'sleeping', job: 's0/t0', until: 30_000 }, 0);
    expect(state.idleUntil).toBeUndefined();
    end('s1/t0', { ...TaskResult.failure('busy'), isRepeatable: true }, 1000);
    expect(state.idleUntil).toBe(10_000);
    state.apply({ kind: 'timer', job: 's1/t0/pause' }, 10_000);
    expect(state.idleUntil).toBeUndefined();
    end('s1/t0/a2');
    expect(state.idleUntil).toBe(20_000);
  });

  it('sleeps again in a retry before a change, and keeps the approval and other sleeps', () => {
    const own = (name, next) => step(name, { type: 'SelfLoop', next });
    const apply = step('apply', { policy: { undo: true } });
    const { state, end, open } = begin([own('approve', 'window'), own('window', 'apply'), apply, own('aside')]);
    state.apply({ kind: 'suspended', job: 's0/t0', request: { key: 'approval', timeoutMs: 9 } }, 0);
    end('s0/t0');
    for (const job of ['s1/t0', 's3/t0']) {
      state.apply({ kind: 'sleeping', job, until: 5 }, 0);
      end(job);
    }
    end('s2/t0', TaskResult.failure('locked'));
    state.apply({ kind: 'retry', resend: [] }, 0);
    expect(open()).toEqual(['s1/t0/a2']);
    end('s1/t0/a2');
    expect(open()).toEqual(['s2/t0/a2']);
  });

  it('goes on from a failure, keeps what stands, and does again what was undone', () => {
    const steps = [step('kept', { next: 'undone' }), step('undone', { next: 'c', policy: { undo: true } }), step('c')];
    const { state, end, open, events } = begin(steps, { timeoutMs: 100 });
    for (const job of ['s0/t0', 's1/t0']) end(job);
    expect(refusalOf(() => state.checkRetry([]))).toBe('workflow.not_retryable');
    end('s2/t0', UNKNOWN);
    end('s1/t0/undo');
    const { taskId } = statusOf(state).unknown[0];
    const refusals = [[], ['other'], [taskId]].map((resend) => refusalOf(() => state.checkRetry(resend)));
    expect(refusals).toEqual(['workflow.outcome_unknown', 'workflow.invalid_options', undefined]);

    for (const at of [1000, 2000]) state.apply({ kind: 'retry', resend: [taskId] }, at);
    expect([state.result, open(), state.runDeadline]).toEqual([undefined, ['s1/t0/a2'], 1100]);
    for (const job of ['s1/t0/a2', 's2/t0/a2']) end(job);
    expect(statusOf(state)).toMatchObject({ state: 'succeeded', retries: 1, unknown: [] });
    expect(Object.keys(state.result.stepOutputs)).toEqual(['kept', 'undone', 'c']);
    expect(events.filter(({ type }) => type === 'close')).toHaveLength(2);
  });
});
