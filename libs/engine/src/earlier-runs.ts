import { isDeepStrictEqual } from 'node:util';
import { sleep } from '../../platform/src/index.js';
import { A2atError } from '../../protocol/src/index.js';
import type { Workflow } from '../../workflow/src/index.js';
import type { DrivenRun, RunOrigin, TaskRun } from './run-driver.js';
import type { RunSpec } from './run/run-facts.js';
import { runIdOf, type BoundTask } from './task-binding.js';

/** A call by a resumed handler whose run id matches no stored run. */
export interface RunCall {
  readonly spec: RunSpec;
  readonly origin: RunOrigin;
  /** The value of `EarlierRuns.reached` when the handler made the call. */
  readonly reached: number;
}

type RunInput = Pick<RunSpec, 'runtimeIntent' | 'context'>;
type Load = () => Promise<TaskRun[]>;

interface Pairing {
  readonly call: RunCall;
  readonly earlier: TaskRun;
  /**
   * How well the two match; higher is likelier. At 0 they may or may not be the same work, which makes the call
   * ambiguous.
   */
  readonly fit: number;
}

/**
 * How long the handler's other calls get to claim their runs by id, before a call is paired with a run of another name.
 */
const QUIET_MS = 1000;
const CHECK_MS = 20;
const MAX_DERIVED_ORDINAL = 100;

/**
 * After a takeover a task's handler is called again, perhaps with newer code that names or orders its workflows
 * differently. This pairs each of its calls with the run that the task had already begun for that work. Where the
 * pairing is unclear it fails the call, since a second run could repeat a change.
 */
export class EarlierRuns {
  private static readonly ofTask = new WeakMap<BoundTask, EarlierRuns>();
  /** The latest start time among the runs that the handler has been given, which tells how far the handler has come. */
  reached = 0;
  private stored: Promise<TaskRun[]> | undefined;
  /** The execution ids of the runs that are paired with a call. */
  private readonly taken = new Set<string>();
  /** The runs that were paired under another name, by the run id that the newer code gives them. */
  private readonly renamed = new Map<string, DrivenRun>();
  private readonly undecided = new Set<RunCall>();
  private readonly derived = new Map<string, Map<string, RunOrigin>>();
  private lastCallAt = 0;
  /** Once one call is ambiguous, the handler starts nothing more. */
  private failure: A2atError | undefined;

  private constructor(private readonly task: BoundTask) {}

  static of(task: BoundTask | undefined): EarlierRuns | undefined {
    if (!task?.resumed) return undefined;
    if (!this.ofTask.has(task)) this.ofTask.set(task, new EarlierRuns(task));
    return this.ofTask.get(task);
  }

  /**
   * Notes that a call found its run by id. Resolves with false where the call's input differs from the run's, so that
   * only its position among the handler's calls links the two.
   */
  async claim({ info }: DrivenRun, origin: RunOrigin, input: RunInput, load: Load): Promise<boolean> {
    this.lastCallAt = performance.now();
    this.taken.add(info.executionId);
    this.reached = Math.max(this.reached, info.startedAt);
    const refusal = () => (this.failure ??= ambiguous(info.workflow, [info.workflow]));
    if ([...this.renamed.values()].some((run) => run.info.executionId === info.executionId)) throw refusal();
    if (this.isKeyed(info.runId, origin)) return true;
    const alike = (await (this.stored ??= load())).filter(({ spec }) => hasSameInput(spec, input));
    if (alike.some(({ spec }) => spec.executionId === info.executionId)) return true;
    // The input is that of a sibling run, so the handler has left a call out and each later call would get the wrong
    // run.
    const others = alike.map((earlier) => this.originOf(earlier, origin));
    if (others.some((other) => other?.name === origin.name && other.messageId === origin.messageId)) throw refusal();
    return false;
  }

  /** The run that the call means, or undefined if it asks for work that has not begun. */
  async rejoin(call: RunCall, load: Load, signal: AbortSignal): Promise<DrivenRun | undefined> {
    const stored = await (this.stored ??= load());
    this.lastCallAt = performance.now();
    if (!this.renamed.has(call.spec.runId)) this.undecided.add(call);
    try {
      while (this.undecided.has(call) && !this.failure) {
        if (!stored.some((earlier) => this.isOpenTo(call, earlier))) break;
        if (performance.now() - this.lastCallAt >= QUIET_MS) this.decide(stored);
        else await sleep(CHECK_MS, signal);
      }
    } finally {
      this.undecided.delete(call);
    }
    if (this.failure) throw this.failure;
    const run = this.renamed.get(call.spec.runId);
    this.reached = Math.max(this.reached, run?.info.startedAt ?? Infinity);
    return run;
  }

  /** Pairs the waiting calls with runs, the best fit first. */
  private decide(stored: readonly TaskRun[]): void {
    const isAlone = this.undecided.size === 1;
    let open = [...this.undecided]
      .flatMap((call) => stored.flatMap((earlier) => this.pairingOf(call, earlier) ?? []))
      .sort((a, b) => b.fit - a.fit);
    this.undecided.clear();
    for (let best = open[0]; best; best = open[0]) {
      const { call, earlier, fit } = best;
      const overlaps = (other: Pairing) => other.call === call || other.earlier === earlier;
      const ties = open.filter((other) => other.fit === fit && overlaps(other));
      // Sequential calls keep their order, so a single waiting call means the oldest of the runs that fit equally well.
      if (fit === 0 || (ties.length > 1 && !isAlone)) {
        const candidates = [...new Set(ties.map((tie) => tie.earlier))].map(({ spec }) => spec.workflow);
        this.failure = ambiguous(call.spec.workflow, candidates);
        return;
      }
      this.taken.add(earlier.spec.executionId);
      this.renamed.set(call.spec.runId, earlier.run);
      open = open.filter((other) => !overlaps(other));
    }
  }

  private isOpenTo(call: RunCall, earlier: TaskRun): boolean {
    if (this.taken.has(earlier.spec.executionId)) return false;
    const origin = this.originOf(earlier, call.origin);
    if (!origin) return true;
    const isSibling = origin.name === call.origin.name && origin.ordinal !== call.origin.ordinal;
    return origin.messageId === call.origin.messageId && !isSibling;
  }

  /** Rates the call against an earlier run. Undefined where the call is surely for other work. */
  private pairingOf(call: RunCall, earlier: TaskRun): Pairing | undefined {
    if (!this.isOpenTo(call, earlier)) return undefined;
    const [before, now] = [earlier.spec, call.spec];
    const origin = this.originOf(earlier, call.origin);
    const doubtful = { call, earlier, fit: 0 };
    if (before.runId !== now.runId) {
      // A handler that gives each item a run id may leave out the items that are done.
      const areItems = this.isKeyed(before.runId, origin) && this.isKeyed(now.runId, call.origin);
      const isSameInput = hasSameInput(before, now);
      if (earlier.hasEnded && areItems && now.workflow.id === before.workflow.id)
        return isSameInput ? doubtful : undefined;
      // Only names may differ. If a call were given a run that did other work, its own work would be reported as done.
      if (workOf(before.workflow) !== workOf(now.workflow))
        return haveAnythingInCommon(before.workflow, now.workflow) ? doubtful : undefined;
      if (!isSameInput) return doubtful;
      // The handler has reached later runs, so it may have left this run's call out and now want the same work done
      // again.
      if (earlier.hasEnded && before.startedAt < call.reached) return doubtful;
    }
    // Without an origin, the run may have served an earlier message of the task.
    if (earlier.hasEnded && !origin && this.messageIds().length > 1) return doubtful;
    return { call, earlier, fit: origin?.ordinal === call.origin.ordinal ? 2 : 1 };
  }

  /** Whether the handler chose the run's id, instead of leaving it to be derived from the origin. */
  private isKeyed(runId: string, origin: RunOrigin | undefined): boolean {
    return !origin || runId !== runIdOf(this.task.id, origin);
  }

  /**
   * Format 1 stored no origin. A derived run id gives it away, so this tries the origins from which the id could have
   * come.
   */
  private originOf({ origin, spec }: TaskRun, asked: RunOrigin): RunOrigin | undefined {
    if (origin) return origin;
    const names = [asked.name, spec.workflow.id, spec.workflow.name, ''];
    return names.map((name) => this.originsNamed(name).get(spec.runId)).find(Boolean);
  }

  private originsNamed(name: string): Map<string, RunOrigin> {
    let origins = this.derived.get(name);
    if (origins) return origins;
    this.derived.set(name, (origins = new Map<string, RunOrigin>()));
    for (const messageId of this.messageIds()) {
      for (let ordinal = 0; ordinal < MAX_DERIVED_ORDINAL; ordinal++) {
        const origin = { messageId, name, ordinal };
        origins.set(runIdOf(this.task.id, origin), origin);
      }
    }
    return origins;
  }

  private messageIds(): string[] {
    const { history = [], message } = this.task;
    return [...new Set([...history, message].map(({ messageId }) => messageId))];
  }
}

function hasSameInput(before: RunInput, now: RunInput): boolean {
  return before.runtimeIntent === now.runtimeIntent && isDeepStrictEqual(before.context, now.context);
}

function workOf({ steps }: Workflow): string {
  const subtasks = steps.flatMap((step) => step.subtasks);
  return JSON.stringify(subtasks.map(({ agent, skill, description, input }) => [agent, skill, description, input]));
}

function haveAnythingInCommon(before: Workflow, now: Workflow): boolean {
  const traitsOf = ({ steps }: Workflow) =>
    steps.flatMap(({ name, subtasks }) => [
      `step ${name}`,
      ...subtasks.flatMap(({ agent, description }) => [`agent ${agent}`, `instruction ${description}`]),
    ]);
  const known = new Set(traitsOf(before));
  return traitsOf(now).some((trait) => known.has(trait));
}

function ambiguous(asked: Workflow, begun: readonly Workflow[]): A2atError {
  const quoted = ({ id, name }: Workflow) => JSON.stringify(id || name);
  const problem = `Before its takeover the task began ${begun.map(quoted).join(', ')}`;
  return new A2atError(
    'workflow.ambiguous_rejoin',
    `${problem}, and it is not clear which run the handler means by ${quoted(asked)}. No run was started`,
  );
}
