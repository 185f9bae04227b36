import { isDeepStrictEqual } from 'node:util';
import { sleep } from '../../platform/src/index.js';
import { A2atError } from '../../protocol/src/index.js';
import type { Workflow } from '../../workflow/src/index.js';
import type { DrivenRun, RunOrigin, TaskRun } from './run-driver.js';
import type { RunSpec } from './run/run-facts.js';
import { runIdOf, type BoundTask } from './task-binding.js';

/** A resumed handler's call for a run that no stored run has the id of. */
export interface RunCall {
  readonly spec: RunSpec;
  readonly origin: RunOrigin;
}

interface Pairing {
  readonly call: RunCall;
  readonly earlier: TaskRun;
  /** Higher is likelier, and 0 means that the two may or may not be the same work. */
  readonly fit: number;
}

/** A handler's other calls get this long to claim their runs by id, before one is given a run of another name. */
const QUIET_MS = 1000;
const CHECK_MS = 20;
/** The share of a stored run's steps and instructions that a workflow must have to count as its successor. */
const MIN_LIKENESS = 0.5;
const MAX_DERIVED_ORDINAL = 100;

/** The runs that a task began before a takeover, and which of them each of its handler's calls means. */
export class EarlierRuns {
  private static readonly ofTask = new WeakMap<BoundTask, EarlierRuns>();
  private stored: Promise<TaskRun[]> | undefined;
  /** The execution ids of the runs that a call has. */
  private readonly taken = new Set<string>();
  /** By the run id that the new code gives them. */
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

  /** Notes that a call found its run by id. */
  claim({ info }: DrivenRun): void {
    this.lastCallAt = performance.now();
    this.taken.add(info.executionId);
    if ([...this.renamed.values()].some((run) => run.info.executionId === info.executionId)) {
      throw (this.failure ??= ambiguous(info.workflow, [info.workflow]));
    }
  }

  /** The run that the call means, or undefined if it asks for work that has not begun. */
  async rejoin(call: RunCall, load: () => Promise<TaskRun[]>, signal: AbortSignal): Promise<DrivenRun | undefined> {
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
    return this.renamed.get(call.spec.runId);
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
      // Calls that come in turn keep their order, so among equals a lone one means the oldest.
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
    const origin = this.originOf(earlier, call);
    if (!origin) return true;
    const isSibling = origin.name === call.origin.name && origin.ordinal !== call.origin.ordinal;
    return origin.messageId === call.origin.messageId && !isSibling;
  }

  /** Undefined where the call cannot repeat the run's work. */
  private pairingOf(call: RunCall, earlier: TaskRun): Pairing | undefined {
    if (!this.isOpenTo(call, earlier)) return undefined;
    const [before, now] = [earlier.spec, call.spec];
    const origin = this.originOf(earlier, call);
    const doubtful = { call, earlier, fit: 0 };
    const isSameId = now.workflow.id === before.workflow.id;
    const likeness = before.runId === now.runId ? 1 : likenessOf(before.workflow, now.workflow);
    if (likeness < MIN_LIKENESS) {
      return likeness > 0 || shareOf(agentsOf(before.workflow), agentsOf(now.workflow)) > 0 ? doubtful : undefined;
    }
    const isSameInput = before.runtimeIntent === now.runtimeIntent && isDeepStrictEqual(before.context, now.context);
    if (earlier.hasEnded) {
      // A handler that gives each item a run id may leave out the items that are done.
      const isKeyed = now.runId !== runIdOf(this.task.id, call.origin);
      if (isKeyed && isSameId && before.runId !== now.runId) return isSameInput ? doubtful : undefined;
      // It may have served an earlier message of the task.
      if (!origin && this.messageIds().length > 1) return doubtful;
    }
    const tieBreak = (isSameInput ? 2 : 0) + (origin?.ordinal === call.origin.ordinal ? 1 : 0);
    return { call, earlier, fit: Math.round(likeness * 1000) * 4 + tieBreak };
  }

  /** Format 1 stored no origin, but the id of a run that was given none is derived from it. */
  private originOf({ origin, spec }: TaskRun, call: RunCall): RunOrigin | undefined {
    if (origin) return origin;
    const names = [call.origin.name, spec.workflow.id, spec.workflow.name, ''];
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

/** From 0 to 1. Step names and instructions weigh the same, so that a change of either alone leaves a half. */
function likenessOf(before: Workflow, now: Workflow): number {
  const shares = [stepNamesOf, instructionsOf].map((traitsOf) => shareOf(traitsOf(before), traitsOf(now)));
  return (shares[0]! + shares[1]!) / 2;
}

function stepNamesOf({ steps }: Workflow): Set<string> {
  return new Set(steps.map(({ name }) => name));
}

function instructionsOf({ steps }: Workflow): Set<string> {
  return new Set(steps.flatMap(({ subtasks }) => subtasks.map(({ description }) => description)));
}

function agentsOf({ steps }: Workflow): Set<string> {
  return new Set(steps.flatMap(({ subtasks }) => subtasks.map(({ agent }) => agent)));
}

/** How much of `before` is in `now`, from 0 to 1. */
function shareOf(before: ReadonlySet<string>, now: ReadonlySet<string>): number {
  return [...before].filter((each) => now.has(each)).length / Math.max(1, before.size);
}

function ambiguous(asked: Workflow, begun: readonly Workflow[]): A2atError {
  const quoted = ({ id, name }: Workflow) => JSON.stringify(id || name);
  const problem = `Before its takeover the task began ${begun.map(quoted).join(', ')}`;
  return new A2atError(
    'workflow.ambiguous_rejoin',
    `${problem}, and it is not clear which run the handler means by ${quoted(asked)}. No run was started`,
  );
}
