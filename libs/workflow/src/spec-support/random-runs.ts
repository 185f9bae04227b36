import fc from 'fast-check';
import { isTaskJob } from '../jobs.js';
import { RouteDecision, TaskResult } from '../results.js';

const SIZE = 7;
const FAILURE = { error: 'no', errorCode: 'no' };
const OUTCOMES = {
  ok: TaskResult.success(),
  broken: TaskResult.failure('broken'),
  locked: { ...TaskResult.failure('a2a.task_failed'), agentCode: 'locked' },
  busy: { ...TaskResult.failure('a2a.http.429'), isRepeatable: true },
  unknown: { ...TaskResult.failure('unknown'), outcomeUnknown: true },
};

const sometimes = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 2 });
const randomPolicy = fc.record({
  forEach: sometimes(fc.record({ concurrency: fc.integer({ min: 1, max: 3 }), maxFailures: fc.nat(2) })),
  retry: sometimes(fc.record({ attempts: fc.integer({ min: 1, max: 3 }), on: fc.subarray(['locked', 'unknown']) })),
  undo: fc.boolean(),
});
const EDGES = [
  [],
  [],
  [],
  [],
  [{}],
  [{}],
  [{ condition: 'if' }],
  [{ on: 'failure' }],
  [{}, { on: 'failure', condition: 'if' }],
];

const randomStep = fc.record({
  type: fc.constantFrom('AllSuccess', 'AnySuccess', 'SelfLoop'),
  subtasks: fc.nat(3),
  edges: fc.array(fc.constantFrom(...EDGES), { minLength: SIZE + 1, maxLength: SIZE + 1 }),
  contextFrom: fc.constantFrom(undefined, [], ['*']),
  policy: fc.option(randomPolicy, { nil: undefined, freq: 3 }),
  place: fc.nat(),
});

/** Edges only lead to higher numbers, and the steps are then shuffled. */
export const randomDag = fc.array(randomStep, { minLength: 1, maxLength: SIZE, size: 'max' }).map((steps) =>
  steps
    .map(({ subtasks, edges, ...rest }, index) => ({
      ...rest,
      name: `s${index}`,
      subtasks: Array.from({ length: subtasks }, () => ({ agent: 'A', description: 'work' })),
      next: edges.flatMap((kinds, to) =>
        to <= index || to > steps.length
          ? []
          : kinds.map((kind) => ({ ...kind, step: to < steps.length ? `s${to}` : 'end' })),
      ),
    }))
    .sort((a, b) => a.place - b.place)
    .map(({ place: _, ...step }) => step),
);

export const dice = fc.infiniteStream(fc.noBias(fc.nat())).map((stream) => (sides) => stream.next().value % sides);

export const cellOf = ({ step, index, item }) => `${step.name}/t${index}/i${item?.index ?? 0}`;

/** As the naive model names it. */
export function nameOf(job) {
  if (job.kind === 'timer') return `${nameOf(job.after)}/pause`;
  if (isTaskJob(job)) return `${cellOf(job)}${job.undoes ? '/undo' : ''}#${job.attempt}`;
  return `${job.step.name}/${job.kind === 'items' ? 'items' : `e${job.index}`}`;
}

/** Plays a driver that ends a scheduler's jobs in any order and in any way, and may abort at any point. */
export function play(scheduler, effects, roll, { onEffects, onInput }) {
  const awaited = new Set();
  const stopping = new Set();
  const waiting = new Set();
  for (;;) {
    for (const job of effects.start.flat()) awaited.add(job);
    for (const job of effects.cancel) if (awaited.delete(job) && isTaskJob(job)) stopping.add(job);
    onEffects(effects, awaited);
    const jobs = [...awaited, ...stopping];
    if (jobs.length === 0) return;
    const job = roll(60) === 0 ? undefined : jobs[roll(jobs.length)];
    const outcome = job && randomOutcome(job, roll, awaited.has(job) && !waiting.has(job));
    if (outcome === 'wait') waiting.add(job);
    else for (const set of [awaited, stopping]) set.delete(job);
    effects = job ? tell(scheduler, job, outcome) : scheduler.abort(FAILURE);
    onInput(job, outcome, effects);
  }
}

function randomOutcome({ kind }, roll, mayWait) {
  if (kind === 'timer') return 'fired';
  if (kind === 'items') return roll(20) === 0 ? 'error' : roll(5);
  if (kind === 'route') return roll(30) === 0 ? 'error' : roll(2) === 0;
  if (kind !== 'remote' && mayWait && roll(4) === 0) return 'wait';
  return roll(6) > 0 ? 'ok' : ['broken', 'locked', 'busy', 'busy', 'unknown'][roll(5)];
}

function tell(scheduler, job, outcome) {
  if (job.kind === 'timer') return scheduler.timerFired(job);
  if (job.kind === 'items') return scheduler.itemsListed(job, outcome === 'error' ? FAILURE : Array(outcome).fill('x'));
  if (job.kind !== 'route')
    return outcome === 'wait' ? scheduler.subtaskWaits(job) : scheduler.subtaskFinished(job, OUTCOMES[outcome]);
  return scheduler.routeDecided(job, outcome === 'error' ? FAILURE : RouteDecision[outcome ? 'allow' : 'deny']());
}
