import { Observable, Subject } from 'rxjs';
import { AbortCode } from '../../protocol/src/index.js';
import type { ExecutionResult, Failure, WorkflowEvent } from '../../workflow/src/index.js';
import type { DrivenRun, Leaving } from './run-driver.js';
import type { EventListener } from './run/execution.js';
import { RecentEvents } from './run/recent-events.js';
import type { RunInfo } from './run/run-facts.js';
import type { RunStatus } from './run/run-status.js';

/** One run, whichever replica executes it. */
export interface RunHandle {
  /**
   * The id that was given; else one of ours. `find`, `cancel` and `resume` take it. Where a resumed task rejoins a run
   * of another name, it becomes that run's once `started` resolves.
   */
  readonly runId: string;
  /** Resolves once the workflow is found and the run is stored. */
  readonly started: Promise<RunInfo>;
  /**
   * The run's events. A late subscriber is first given the latest `workflow.max-replayed-events`. It completes, and
   * never errors.
   */
  readonly events: Observable<WorkflowEvent>;
  /** Resolves for a failed or cancelled run too. It rejects only if the run cannot be started or followed. */
  readonly result: Promise<ExecutionResult>;
  /** What the run is doing, or how it ended. */
  status(): Promise<RunStatus>;
  /** Stops the run and cancels its remote tasks. `result` resolves when that is done. */
  cancel(): Promise<void>;
}

export const CANCELLED: Failure = { error: 'The run was cancelled', errorCode: AbortCode.cancelled };

export interface FollowOptions {
  readonly runId: string;
  readonly run: Promise<DrivenRun>;
  readonly maxReplayedEvents: number;
  /** Ends the following. */
  readonly signal: AbortSignal;
  readonly onEvent?: EventListener;
  readonly leaving?: Leaving;
  /** Called on a cancel, to stop whatever comes before the run, such as a search at the center. */
  readonly onCancel?: () => void;
}

/**
 * A handle that follows its run only from the first use of `events` or `result`, so that asking for the status alone
 * stays cheap.
 */
export class FollowedRun implements RunHandle {
  runId: string;
  private recent: RecentEvents;
  private readonly live = new Subject<WorkflowEvent>();
  private isAsked = false;
  private following: Promise<ExecutionResult> | undefined;

  constructor(private readonly options: FollowOptions) {
    this.runId = options.runId;
    this.recent = new RecentEvents(options.maxReplayedEvents);
  }

  get started(): Promise<RunInfo> {
    return this.options.run.then(({ info }) => info);
  }

  get events(): Observable<WorkflowEvent> {
    return new Observable((subscriber) => {
      void this.result;
      for (const event of this.recent.toArray()) subscriber.next(event);
      return this.live.subscribe(subscriber);
    });
  }

  get result(): Promise<ExecutionResult> {
    this.isAsked = true;
    return this.following ?? this.follow(this.options.leaving);
  }

  /** Follows a run that nobody has asked about, until it ends or is parked. It is read again if somebody asks later. */
  followUnasked(): Promise<unknown> {
    const leave = () => {
      [this.following, this.recent] = [undefined, new RecentEvents(this.options.maxReplayedEvents)];
      return true;
    };
    return this.follow({ isWilling: () => !this.isAsked, leave });
  }

  async status(): Promise<RunStatus> {
    return (await this.options.run).status();
  }

  async cancel(): Promise<void> {
    this.options.onCancel?.();
    // A run that never began has nothing to cancel.
    const run = await this.options.run.catch(() => undefined);
    await run?.cancel(CANCELLED);
  }

  private follow(leaving: Leaving | undefined): Promise<ExecutionResult> {
    const { run, signal, onEvent } = this.options;
    const listener: EventListener = (event) => {
      this.recent.add(event);
      if (this.live.observed) this.live.next(event);
      onEvent?.(event);
    };
    const following = (this.following = run.then((driven) => driven.follow(listener, signal, leaving)));
    const complete = () => following === this.following && this.live.complete();
    following.then(complete, complete);
    return following;
  }
}
