import { randomUUID } from 'node:crypto';
import type { EngineClient } from '../../agents/src/index.js';
import type { OrchestrationClient } from '../../centers/src/index.js';
import { checkedOptions } from '../../config/src/checked-options.js';
import { agentsSection } from '../../config/src/sections/agents.js';
import { workflowSection } from '../../config/src/sections/workflow.js';
import type { OptionsOf, ValuesOf } from '../../config/src/setting.js';
import { AbortScope, defaultLogger, log, onAbort, type A2atLogger } from '../../platform/src/index.js';
import {
  A2atError,
  AbortCode,
  abortErrorOf,
  ANONYMOUS_CALLER,
  failureEvents,
  messageOf,
  snapshot,
  type Caller,
} from '../../protocol/src/index.js';
import {
  RULES,
  type ExecutionResult,
  type Policies,
  type Workflow,
  type WorkflowDefinition,
  type WorkflowEvent,
} from '../../workflow/src/index.js';
import { controlPointOf, isVersioned, pinnedName, type ControlPoints } from './control-points.js';
import { DispatchGate, type DispatchOptions } from './dispatch/dispatch-gate.js';
import type { ProofClaims } from './dispatch/proof.js';
import { EarlierRuns } from './earlier-runs.js';
import { pageOf, type RunPage, type RunQuery } from './run-list.js';
import { MemoryDriver } from './memory-driver.js';
import { throughOutages } from './outages.js';
import { definitionFor, failureOf } from './run-definition.js';
import { runnerClosed, runNotFound, type DrivenRun, type RunDriver, type RunOrigin } from './run-driver.js';
import { CANCELLED, FollowedRun, type RunHandle } from './run-handle.js';
import { callSafely, RunObservers, type RunObserver } from './run-observers.js';
import type { AuditEntry } from './run/audit-trail.js';
import { refusalOfMissingCallback } from './run/missing-callbacks.js';
import type { RunSpec } from './run/run-facts.js';
import {
  nextOriginOf,
  reportProgress,
  reportToCenter,
  runIdOf,
  sendCenterEvent,
  type BoundTask,
} from './task-binding.js';
import { actorOf, retryFactOf, type RetryOptions, type RunAction, type RunLookup } from './steering.js';
import { StepPolicies } from './step-policies.js';
import { centerSource, localSource, noSource, type WorkflowSource } from './workflow-source.js';

export interface WorkflowRunnerOptions extends OptionsOf<typeof workflowSection> {
  /** Calls the agents. Its owner closes it. Workflows of local steps need none. */
  readonly engineClient?: EngineClient;
  readonly orchestration?: Pick<OrchestrationClient, 'search' | 'load'>;
  /** The `orchestration.dispatch` settings, for runs that are bound to a task. */
  readonly dispatch?: DispatchOptions;
  /** Gives the names on the host's own cards. A search prefers a workflow that names one as its host. */
  readonly hostNames?: () => readonly string[];
  /** A function is asked whenever a callback is needed. */
  readonly controlPoints?: ControlPoints | (() => ControlPoints);
  readonly logger?: A2atLogger;
  /** @internal */
  readonly driver?: RunDriver;
  /** @internal */
  readonly proofClaims?: ProofClaims;
}

export interface RunOptions {
  /** An id or a definition. Without it, the one that the center dispatched, or else a search by `intent`. */
  readonly workflow?: string | WorkflowDefinition | Workflow;
  /** @internal A definition as JSON or YAML, in place of `workflow`. */
  readonly workflowText?: string;
  /** By step name. Each part, such as `retry`, takes the place of the PSOP's and of `workflow.policies`'s. */
  readonly policies?: Policies;
  /** Callbacks read it as `workflowInput.runtimeIntent`. By default the task's text. */
  readonly intent?: string;
  /** Binds the run to an A2A task: its text, caller and signal, with steps and their states as its progress. */
  readonly task?: BoundTask;
  /**
   * On a store, takes the task out of memory too while the run is at a long wait. `run` then rejects with
   * `app.handover`; let that pass. When the run wakes, the handler is called again with `task.resumed`, and rejoins it.
   */
  readonly parkTask?: boolean;
  /** An idempotency key: the same caller's second start under it gives the first run. */
  readonly runId?: string;
  readonly controlPoint?: string;
  /** The host's own JSON, for callbacks and the AuthProvider. It is stored with the run, so keep secrets out of it. */
  readonly context?: unknown;
  readonly caller?: Caller;
  readonly lang?: string;
  /** Cancels the run. */
  readonly signal?: AbortSignal;
  /** The deadline of the whole run. By default only its subtasks have one. */
  readonly timeoutMs?: number;
  readonly onEvent?: (event: WorkflowEvent) => unknown;
}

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
const RUN_ID = /^[^\p{Cc}\p{Cs}]{1,256}$/u;

/** Finds workflows and runs them. */
export class WorkflowRunner {
  private readonly settings: ValuesOf<typeof workflowSection>;
  private readonly logger: A2atLogger;
  private readonly source: WorkflowSource;
  private readonly policies: StepPolicies;
  private readonly gate: DispatchGate | undefined;
  private readonly driver: RunDriver;
  private readonly observers: RunObservers;
  private readonly taskTimeoutMs: number;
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
    this.gate = DispatchGate.of(options.dispatch, logger, options.proofClaims);
    const { hostNames = () => [] } = options;
    this.policies = new StepPolicies(this.settings.policies, logger);
    this.source = localEnabled
      ? localSource(localPath, (workflows) => this.policies.checkLocal(workflows))
      : orchestration
        ? centerSource(orchestration, hostNames)
        : noSource;
    const clientTimeoutMs = engineClient?.sendTimeoutMs ?? agentsSection.sendTimeoutSeconds.defaultValue * 1000;
    this.taskTimeoutMs = taskTimeoutSeconds === undefined ? clientTimeoutMs : Math.ceil(taskTimeoutSeconds * 1000);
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

  /** Runs a workflow to its end. A run that fails resolves too, with `success: false`. */
  run(options: RunOptions): Promise<ExecutionResult> {
    return this.start(options).result;
  }

  start(options: RunOptions): RunHandle {
    const { task, workflow, onEvent } = options;
    const executionId = randomUUID();
    const workflowId = typeof workflow === 'string' ? workflow : String(workflow?.id ?? '');
    const origin = task && nextOriginOf(task, workflowId, options.runId);
    const runId = options.runId ?? (origin ? runIdOf(task.id, origin) : executionId);
    const wanted = new AbortScope({ parents: [options.signal, task?.signal] });
    const followed = new AbortScope({ parents: [this.following.signal] });
    const isWatched = Boolean(task ?? onEvent ?? options.signal);
    let report = reportProgress;
    const run = this.open(options, { executionId, runId }, origin, wanted.signal, () => (report = reportToCenter));
    const handle = new FollowedRun({
      runId,
      run,
      maxReplayedEvents: this.settings.maxReplayedEvents,
      signal: isWatched ? followed.signal : this.following.signal,
      leaving: options.parkTask ? { isWilling: () => true, leave: (id) => task?.park?.(id) ?? false } : undefined,
      onCancel: () => wanted.abort(new A2atError(CANCELLED.errorCode, CANCELLED.error)),
      onEvent: (event) => {
        if (task) callSafely(this.logger, 'LISTENER_FAILED', (value) => report(task, value), event);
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
        if (!task || report !== reportToCenter || !A2atError.is(error)) return;
        for (const event of failureEvents({ error: error.message, error_code: error.code })) {
          callSafely(this.logger, 'LISTENER_FAILED', (value) => sendCenterEvent(task, value), event);
        }
      },
    );
    return handle;
  }

  /** The run with this run id or execution id, whichever replica has it. */
  async find(runId: string, lookup: RunLookup = {}): Promise<RunHandle | undefined> {
    const run = await this.lookUp(runId, lookup);
    return run && this.handleOf(run);
  }

  /** A page of runs, newest first, from every replica. */
  list(query: RunQuery = {}): Promise<RunPage> {
    return pageOf(query, (filter) => this.driver.list(filter));
  }

  /** Who started, answered, cancelled and retried the run, what was undone, and how it ended. Oldest first. */
  async audit(runId: string, lookup: RunLookup = {}): Promise<AuditEntry[]> {
    return (await this.require(runId, lookup)).audit();
  }

  async cancel(runId: string, action: RunAction = {}): Promise<void> {
    await (await this.require(runId, action)).cancel({ ...CANCELLED, actor: actorOf(action) });
  }

  /** Takes a failed run on from what failed. While a retry is under way, another one joins it. */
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

  /** Adds an observer of every run, and returns the function that removes it. It can neither delay nor fail a run. */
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

  /** Calls `onDrawn`, before the first event, where the task's caller gets the center's events. */
  private async open(
    options: RunOptions,
    ids: Pick<RunSpec, 'executionId' | 'runId'>,
    origin: RunOrigin | undefined,
    signal: AbortSignal,
    onDrawn: () => void,
  ) {
    const { task, timeoutMs, caller = task?.caller ?? ANONYMOUS_CALLER } = options;
    if (this.accepting.signal.aborted) throw runnerClosed();
    if (typeof ids.runId !== 'string' || !RUN_ID.test(ids.runId)) {
      throw new A2atError(
        'workflow.invalid_options',
        'A runId is 1 to 256 characters, none of them a control character',
      );
    }
    if (timeoutMs !== undefined && !(timeoutMs > 0 && Number.isFinite(timeoutMs))) {
      throw new A2atError('workflow.invalid_options', 'timeoutMs must be a number above 0');
    }
    const controlPoint = pinnedName(this.controlPoints(), options.controlPoint);
    const point = controlPointOf(this.controlPoints(), controlPoint);
    const context = options.context === undefined ? undefined : snapshot(options.context, 'The context');
    const earlier = EarlierRuns.of(task);
    const reached = earlier?.reached ?? 0;
    const turn = (await task?.markResumable?.()) ?? undefined;
    // A task has been accepted already, so its run waits for the store where another would be refused.
    const stored = <T>(call: () => Promise<T>) => (task ? throughOutages(call, signal) : call());
    const [existing] = ids.runId === ids.executionId ? [] : await stored(() => this.driver.find(ids.runId, caller));
    const { gate } = this;
    // After a takeover the proof may be too old, so the run says how it was let in.
    const isResumed = existing && existing.info.taskId === task?.id;
    const dispatch = task && gate && !isResumed ? await stored(() => gate.admit(task)) : undefined;
    if (isResumed ? existing.info.dispatch : dispatch?.trust) onDrawn();
    const runtimeIntent = options.intent ?? task?.text ?? '';
    const load = () => stored(async () => (await this.driver.runsOf?.(task!.id)) ?? []);
    if (existing && origin && earlier && !(await earlier.claim(existing, origin, { runtimeIntent, context }, load))) {
      const { executionId, workflow } = existing.info;
      log(this.logger, 'warn', 'RUN_INPUT_CHANGED', { executionId, workflow: workflow.id });
    }
    if (existing) return existing;
    const definition = await definitionFor(
      { ...options, dispatch, intent: runtimeIntent },
      this.source,
      (workflow) => this.policies.applyTo(workflow, options.policies),
      signal,
      this.accepting.signal,
    );
    // A refused run has no outputs to hide, and the center would record it as a success.
    const isRefused = definition.refusal?.errorCode === 'dispatch.refused';
    if (isRefused) onDrawn();
    const spec: RunSpec = {
      ...ids,
      ...definition,
      refusal: definition.refusal ?? refusalOfMissingCallback(definition.workflow, point),
      rules: RULES,
      dispatch: isRefused ? 'refused' : dispatch?.trust,
      ...{ runtimeIntent, language: options.lang ?? this.settings.lang, controlPoint, context, caller },
      ...{
        taskId: task?.id,
        taskDeadline: task?.deadlineAt,
        startedAt: Date.now(),
        taskTimeoutMs: this.taskTimeoutMs,
        timeoutMs,
      },
    };
    const renamed = origin && !spec.refusal && (await earlier?.rejoin({ spec, origin, reached }, load, signal));
    if (!renamed)
      return stored(() => this.driver.start(spec, origin && { origin, turn: spec.refusal ? undefined : turn }));
    const { executionId, workflow } = renamed.info;
    log(this.logger, 'info', 'RUN_REJOINED', { executionId, workflow: workflow.id, askedFor: spec.workflow.id });
    if (renamed.info.dispatch) onDrawn();
    return renamed;
  }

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
