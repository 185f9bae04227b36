import { randomUUID } from 'node:crypto';
import { checkedOptions } from '../../config/src/checked-options.js';
import { agentsSection } from '../../config/src/sections/agents.js';
import { workflowSection } from '../../config/src/sections/workflow.js';
import type { ValuesOf } from '../../config/src/setting.js';
import { AbortScope, callSafely, defaultLogger, log, onAbort, type A2atLogger } from '../../platform/src/index.js';
import { A2atError, AbortCode, abortErrorOf, messageOf, snapshot } from '../../protocol/src/index.js';
import type { ExecutionResult } from '../../workflow/src/index.js';
import { controlPointOf, isVersioned, type ControlPoints } from './control-points.js';
import { DispatchGate } from './dispatch/dispatch-gate.js';
import { MemoryDriver } from './memory-driver.js';
import { throughOutages } from './outages.js';
import { failureOf } from './run-definition.js';
import { runnerClosed, runNotFound, type DrivenRun, type RunDriver } from './run-driver.js';
import { CANCELLED, FollowedRun, type RunHandle } from './run-handle.js';
import { pageOf, type RunPage, type RunQuery } from './run-list.js';
import { RunObservers, type RunObserver } from './run-observers.js';
import { RUN_ID, RunOpener } from './run-opener.js';
import type { AuditEntry } from './run/audit-trail.js';
import type { RunOptions, WorkflowRunnerOptions } from './runner-options.js';
import { actorOf, retryFactOf, type RetryOptions, type RunAction, type RunLookup } from './steering.js';
import { StepPolicies } from './step-policies.js';
import { nextOriginOf, runIdOf } from './task-binding.js';
import { TaskProgress } from './task-progress.js';
import { centerSource, localSource, noSource } from './workflow-source.js';

const CODE_OPTIONS = [
  'engineClient',
  'orchestration',
  'dispatch',
  'hostNames',
  'controlPoints',
  'logger',
  'driver',
  'proofClaims',
];

/**
 * Starts, finds and steers runs: with a store those of every replica, and otherwise this process's. A method that takes
 * a `runId` takes an execution id too.
 */
export class WorkflowRunner {
  private readonly settings: ValuesOf<typeof workflowSection>;
  private readonly logger: A2atLogger;
  private readonly driver: RunDriver;
  private readonly observers: RunObservers;
  private readonly opener: RunOpener;
  /** Aborts when the runner stops taking work. */
  private readonly accepting = new AbortScope();
  /** Aborts when the driver has closed. */
  private readonly following = new AbortScope();
  private closed: Promise<void> | undefined;

  constructor(private readonly options: WorkflowRunnerOptions = {}) {
    const { engineClient, orchestration, logger = defaultLogger, driver = new MemoryDriver() } = options;
    this.settings = checkedOptions(workflowSection, options, CODE_OPTIONS);
    const { localEnabled, localPath, taskTimeoutSeconds } = this.settings;
    this.logger = logger;
    this.driver = driver;
    this.observers = new RunObservers(logger);
    const gate = DispatchGate.of(options.dispatch, logger, options.proofClaims);
    const { hostNames = () => [] } = options;
    const policies = new StepPolicies(this.settings.policies, logger);
    const source = localEnabled
      ? localSource(localPath, (workflows) => policies.checkLocal(workflows))
      : orchestration
        ? centerSource(orchestration, hostNames)
        : noSource;
    const clientTimeoutMs = engineClient?.sendTimeoutMs ?? agentsSection.sendTimeoutSeconds.defaultValue * 1000;
    const taskTimeoutMs = taskTimeoutSeconds === undefined ? clientTimeoutMs : Math.ceil(taskTimeoutSeconds * 1000);
    this.opener = new RunOpener({
      ...{ driver, logger, gate, source, policies, taskTimeoutMs },
      language: this.settings.lang,
      controlPoints: () => this.controlPoints(),
      closing: this.accepting.signal,
    });
    driver.attach(
      {
        engineClient,
        logger,
        controlPoint: (name) => controlPointOf(this.controlPoints(), name),
        versions: () => Object.keys(this.controlPoints()).filter(isVersioned),
        announce: (run) => this.observers.announce(run),
      },
      this.settings,
    );
  }

  /**
   * Runs a workflow to its end. A run that fails, is cancelled or has an invalid definition resolves too, with
   * `success: false`. It rejects where there is no run, as when the workflow is not found or an option is wrong, and
   * with `app.handover` where the run goes on elsewhere.
   */
  run(options: RunOptions): Promise<ExecutionResult> {
    return this.start(options).result;
  }

  /** Starts a run, and returns its handle at once. */
  start(options: RunOptions): RunHandle {
    const { task, workflow, onEvent } = options;
    const executionId = randomUUID();
    const workflowId = typeof workflow === 'string' ? workflow : String(workflow?.id ?? '');
    const origin = task && nextOriginOf(task, workflowId, options.runId);
    const runId = options.runId ?? (origin ? runIdOf(task.id, origin) : executionId);
    const wanted = new AbortScope({ parents: [options.signal, task?.signal] });
    const followed = new AbortScope({ parents: [this.following.signal] });
    const isWatched = Boolean(task ?? onEvent ?? options.signal);
    const progress = task && new TaskProgress(task, this.logger);
    const run = this.opener.open({ options, executionId, runId, origin, progress, signal: wanted.signal });
    const handle = new FollowedRun({
      runId,
      run,
      maxReplayedEvents: this.settings.maxReplayedEvents,
      signal: isWatched ? followed.signal : this.following.signal,
      leaving: options.parkTask ? { isWilling: () => true, leave: (id) => task?.park?.(id) ?? false } : undefined,
      onCancel: () => wanted.abort(new A2atError(CANCELLED.errorCode, CANCELLED.error)),
      onEvent: (event) => {
        progress?.report(event);
        if (onEvent) callSafely(this.logger, 'LISTENER_FAILED', onEvent, event);
      },
    });
    const release = () => [wanted, followed].forEach((scope) => scope.dispose());
    (isWatched ? handle.result : handle.followUnasked()).then(release, release);
    run.then(
      (driven) => {
        if (task?.resumed) handle.runId = driven.info.runId;
        onAbort(wanted.signal, () => this.stop(driven, abortErrorOf(wanted.signal), followed));
      },
      (error: unknown) => {
        log(this.logger, 'warn', 'WORKFLOW_NOT_STARTED', { runId, reason: messageOf(error) });
        progress?.reportNotStarted(error);
      },
    );
    return handle;
  }

  /** The run with this run id or execution id, whichever replica has it. */
  async find(runId: string, lookup: RunLookup = {}): Promise<RunHandle | undefined> {
    const run = await this.lookUp(runId, lookup);
    return run && this.handleOf(run);
  }

  /** A page of runs, newest first. A run's place never changes, so runs that arrive or expire shift no page. */
  list(query: RunQuery = {}): Promise<RunPage> {
    return pageOf(query, (filter) => this.driver.list(filter));
  }

  /**
   * Who started, answered, cancelled and retried the run, what was undone, and how it ended, oldest first. On a store,
   * an answer or a cancel appears once a replica has taken it up.
   */
  async audit(runId: string, lookup: RunLookup = {}): Promise<AuditEntry[]> {
    return (await this.require(runId, lookup)).audit();
  }

  /**
   * Stops the run, cancels its remote tasks, and undoes its steps that have `undo`. It does nothing to a run that has
   * ended.
   */
  async cancel(runId: string, action: RunAction = {}): Promise<void> {
    await (await this.require(runId, action)).cancel({ ...CANCELLED, actor: actorOf(action) });
  }

  /**
   * Takes a failed run on from what failed, under the same ids and with a new `timeoutMs` period. The history goes on.
   * While a retry is under way, on any replica, another one joins it.
   */
  async retry(runId: string, options: RetryOptions = {}): Promise<RunHandle> {
    if (this.accepting.signal.aborted) throw runnerClosed();
    const fact = retryFactOf(options);
    const run = await this.require(runId, options);
    await run.retry(fact);
    return this.handleOf(run);
  }

  /** Ends the wait that `TaskResult.suspend` began under the key. The value becomes that subtask's output. */
  async resume(runId: string, key: string, value?: unknown, action: RunAction = {}): Promise<void> {
    const answer = { value: snapshot(value, 'The value'), actor: actorOf(action) };
    await (await this.require(runId, action)).resume(key, answer);
  }

  /**
   * Adds an observer of every run that this process executes, and returns the function that removes it. Observers are
   * called after the run has moved on, so they can neither delay nor fail it.
   */
  observe(observer: RunObserver): () => void {
    return this.observers.add(observer);
  }

  /** @internal */
  get isAccepting(): boolean {
    return !this.closed;
  }

  /** Takes no more runs. Those still going after the grace period are cancelled or, on a store, handed over. */
  close({ graceMs = 0 }: { readonly graceMs?: number } = {}): Promise<void> {
    return (this.closed ??= this.shutDown(graceMs));
  }

  private async shutDown(graceMs: number): Promise<void> {
    this.accepting.abort(runnerClosed());
    await this.driver.close(graceMs);
    // Followers of runs that have just ended take their results first.
    await new Promise(setImmediate);
    this.following.abort(new A2atError(AbortCode.handover, 'This replica has closed; the run goes on elsewhere'));
    this.observers.flush();
  }

  /** Cancels a run that its starter no longer wants. On a handover a stored run goes on, and only its following ends. */
  private stop(run: DrivenRun, reason: A2atError, followed: AbortScope): void {
    if (reason.code === AbortCode.handover && !(this.driver instanceof MemoryDriver)) return followed.abort(reason);
    throughOutages(() => run.cancel(failureOf(reason)), followed.signal).catch((error: unknown) => {
      followed.abort(A2atError.is(error) ? error : reason);
    });
  }

  private handleOf(run: DrivenRun): RunHandle {
    const { maxReplayedEvents } = this.settings;
    const { signal } = this.following;
    return new FollowedRun({ runId: run.info.runId, run: Promise.resolve(run), maxReplayedEvents, signal });
  }

  private async lookUp(runId: string, { caller }: RunLookup): Promise<DrivenRun | undefined> {
    const [run, another] = RUN_ID.test(runId) ? await this.driver.find(runId, caller) : [];
    if (another) {
      throw new A2atError('workflow.ambiguous_run', `Several callers have a run ${JSON.stringify(runId)}; say whose`);
    }
    return run;
  }

  /** @internal */
  async require(runId: string, lookup: RunLookup): Promise<DrivenRun> {
    const run = await this.lookUp(runId, lookup);
    if (!run) throw runNotFound(runId);
    return run;
  }

  private controlPoints(): ControlPoints {
    const { controlPoints = {} } = this.options;
    return typeof controlPoints === 'function' ? controlPoints() : controlPoints;
  }
}
