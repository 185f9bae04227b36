import { abortable, MAX_TIMEOUT_MS } from '../../platform/src/index.js';
import type { ExecutionResult, Suspension } from '../../workflow/src/index.js';
import { notWaiting, type DrivenRun } from './run-driver.js';
import type { AuditEntry } from './run/audit-trail.js';
import { Execution, type EventListener, type RunServices } from './run/execution.js';
import type { RunHost } from './run/run-host.js';
import { RecentEvents } from './run/recent-events.js';
import {
  abortFactOf,
  infoOf,
  type Answer,
  type Cancellation,
  type RetryFact,
  type RunFact,
  type RunInfo,
  type RunSpec,
} from './run/run-facts.js';
import { notRetryable } from './run/run-state.js';
import { statusOf, type RunStatus } from './run/run-status.js';
import { summaryOf, type RunSummary } from './run/run-summary.js';
import { isRetryNeeded } from './steering.js';

export interface RunKeeper {
  onEnded(run: MemoryRun, result: ExecutionResult): void;
  /** Called before a retry. It throws to refuse the retry. */
  onRetry(run: MemoryRun): void;
}

const HISTORY_ENTRY_BYTES = 512;
const VALUE_BYTES = 16;

/** A run that lives in this process only. It begins when it is first followed, so that no event is missed. */
export class MemoryRun implements DrivenRun, RunHost {
  readonly info: RunInfo;
  readonly intent: string;
  /** Resolves with the run's result. A retry replaces the promise. */
  ended: Promise<ExecutionResult>;
  private end!: (result: ExecutionResult) => void;
  private readonly recent: RecentEvents;
  private readonly listeners = new Set<EventListener>();
  private readonly facts: RunFact[] = [];
  /**
   * By job: the answer to its wait, which may come before the job has begun to wait, or else the function that wakes
   * it.
   */
  private readonly answers = new Map<string, { answer?: Answer; wake?: () => void }>();
  private readonly trail: readonly AuditEntry[];
  /** Dropped when the run ends, unless the run can be retried. */
  private execution: Execution | undefined;
  private ending: { readonly status: RunStatus; readonly summary: RunSummary } | undefined;
  private hasBegun = false;
  private isDraining = false;

  constructor(
    spec: RunSpec,
    services: RunServices,
    maxReplayedEvents: number,
    private readonly keeper: RunKeeper,
  ) {
    this.intent = spec.runtimeIntent;
    this.info = infoOf(spec);
    this.ended = new Promise((resolve) => (this.end = resolve));
    this.recent = new RecentEvents(maxReplayedEvents);
    this.execution = new Execution(spec, services, this, (event) => {
      this.recent.add(event);
      for (const listener of this.listeners) listener(event);
    });
    this.trail = this.execution.state.audit.entries;
  }

  async follow(listener: EventListener, signal: AbortSignal): Promise<ExecutionResult> {
    for (const event of this.recent.toArray()) listener(event);
    this.listeners.add(listener);
    this.drain();
    try {
      return await abortable(this.ended, signal);
    } finally {
      this.listeners.delete(listener);
    }
  }

  status(onPast?: EventListener): Promise<RunStatus> {
    if (onPast) for (const event of this.recent.toArray()) onPast(event);
    return Promise.resolve(this.ending?.status ?? statusOf(this.execution!.state));
  }

  summary(): RunSummary {
    return this.ending?.summary ?? summaryOf(this.execution!.state);
  }

  audit(): Promise<AuditEntry[]> {
    return Promise.resolve([...this.trail]);
  }

  retry(fact: RetryFact): Promise<void> {
    if (!this.execution) throw notRetryable();
    if (isRetryNeeded(this.execution.state, fact)) {
      this.keeper.onRetry(this);
      this.ending = undefined;
      this.ended = new Promise((resolve) => (this.end = resolve));
      this.report(fact);
    }
    return Promise.resolve();
  }

  cancel(reason: Cancellation): Promise<void> {
    this.report(abortFactOf(reason));
    return Promise.resolve();
  }

  resume(key: string, answer: Answer): Promise<void> {
    const job = this.execution?.state.waitingFor(key)?.job.ref;
    return job !== undefined && this.answer(job, answer) ? Promise.resolve() : Promise.reject(notWaiting(key));
  }

  report(fact: RunFact): void {
    if (this.ending) return;
    this.facts.push(fact);
    this.drain();
  }

  async awaitAnswer(job: string, { expiresAt }: Suspension, signal: AbortSignal): Promise<Answer | undefined> {
    while (!this.isAnswered(job)) {
      let timer: NodeJS.Timeout | undefined;
      const woken = new Promise<void>((wake) => {
        this.answers.set(job, { wake });
        timer = setTimeout(wake, Math.min(expiresAt - Date.now(), MAX_TIMEOUT_MS));
      });
      await abortable(woken, signal).finally(() => clearTimeout(timer));
      if (Date.now() >= expiresAt) this.answer(job, undefined);
    }
    return this.answers.get(job)!.answer;
  }

  /** An estimate of what the ended run keeps. Outputs that its events repeat count again. */
  sizeWith({ history }: ExecutionResult): number {
    let bytes = sizeOf(this.intent);
    for (const { outputs, receivedMessages } of history) {
      bytes += HISTORY_ENTRY_BYTES + sizeOf(outputs) + (receivedMessages ? sizeOf(receivedMessages) : 0);
    }
    for (const { type, data } of this.recent.toArray()) if (type.startsWith('agent_')) bytes += sizeOf(data);
    return bytes;
  }

  private isAnswered(job: string): boolean {
    return 'answer' in (this.answers.get(job) ?? {});
  }

  /** The first answer stands, and an expiry counts as one. */
  private answer(job: string, answer: Answer | undefined): boolean {
    if (this.isAnswered(job)) return false;
    this.answers.get(job)?.wake?.();
    this.answers.set(job, { answer });
    return true;
  }

  /** A listener or a callback may cancel the run from inside this loop, so facts queue up rather than nest. */
  private drain(): void {
    const { execution, facts } = this;
    if (!execution || this.ending || this.isDraining) return;
    this.isDraining = true;
    if (!this.hasBegun) execution.state.begin();
    this.hasBegun = true;
    do {
      for (const fact of facts) execution.state.apply(fact, Date.now());
      facts.length = 0;
      execution.launch();
    } while (facts.length > 0);
    this.isDraining = false;
    const { result } = execution.state;
    if (!result) return;
    execution.finish(result);
    this.ending = { status: statusOf(execution.state), summary: summaryOf(execution.state) };
    if (!execution.state.isRetryable) this.execution = undefined;
    this.keeper.onEnded(this, result);
    this.end(result);
  }
}

function sizeOf(value: unknown): number {
  let bytes = VALUE_BYTES;
  if (typeof value === 'string') bytes += value.length;
  else if (typeof value === 'object' && value) for (const item of Object.values(value)) bytes += sizeOf(item);
  return bytes;
}
