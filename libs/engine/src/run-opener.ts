import { log, type A2atLogger } from '../../platform/src/index.js';
import { A2atError, ANONYMOUS_CALLER, snapshot } from '../../protocol/src/index.js';
import { RULES } from '../../workflow/src/index.js';
import { controlPointOf, pinnedName, type ControlPoints } from './control-points.js';
import type { DispatchGate } from './dispatch/dispatch-gate.js';
import { EarlierRuns } from './earlier-runs.js';
import { throughOutages } from './outages.js';
import { definitionFor } from './run-definition.js';
import { runnerClosed, type DrivenRun, type RunDriver, type RunOrigin } from './run-driver.js';
import { refusalOfMissingCallback } from './run/missing-callbacks.js';
import type { RunSpec } from './run/run-facts.js';
import type { RunOptions } from './runner-options.js';
import type { StepPolicies } from './step-policies.js';
import type { TaskProgress } from './task-progress.js';
import type { WorkflowSource } from './workflow-source.js';

export const RUN_ID = /^[^\p{Cc}\p{Cs}]{1,256}$/u;

interface RunOpenerParts {
  readonly driver: RunDriver;
  readonly logger: A2atLogger;
  readonly gate: DispatchGate | undefined;
  readonly source: WorkflowSource;
  readonly policies: StepPolicies;
  readonly controlPoints: () => ControlPoints;
  readonly language: string;
  readonly taskTimeoutMs: number;
  /** Aborts when the runner stops taking work. */
  readonly closing: AbortSignal;
}

/** One call of `WorkflowRunner.start`. `origin` and `progress` are set where the run is bound to a task. */
interface StartCall extends Pick<RunSpec, 'executionId' | 'runId'> {
  readonly options: RunOptions;
  readonly origin: RunOrigin | undefined;
  readonly progress: TaskProgress | undefined;
  readonly signal: AbortSignal;
}

/**
 * Decides which run a call of `start` means: the run that has its id already, a run that its task began under another
 * name before a takeover, or else a new run.
 */
export class RunOpener {
  constructor(private readonly parts: RunOpenerParts) {}

  async open({ options, executionId, runId, origin, progress, signal }: StartCall): Promise<DrivenRun> {
    const { driver, logger, gate, source, policies, controlPoints, closing } = this.parts;
    const { task, timeoutMs, caller = task?.caller ?? ANONYMOUS_CALLER } = options;
    if (closing.aborted) throw runnerClosed();
    checkStart(runId, timeoutMs);
    const controlPoint = pinnedName(controlPoints(), options.controlPoint);
    const callbacks = controlPointOf(controlPoints(), controlPoint);
    const context = options.context === undefined ? undefined : snapshot(options.context, 'The context');
    const earlier = EarlierRuns.of(task);
    const reached = earlier?.reached ?? 0;
    const turn = (await task?.markResumable?.()) ?? undefined;
    // A task has been accepted already, so its run waits for the store to come back. Any other run is refused.
    const askStore = <T>(call: () => Promise<T>) => (task ? throughOutages(call, signal) : call());
    const loadEarlier = () => askStore(async () => (await driver.runsOf?.(task!.id)) ?? []);

    const [existing] = runId === executionId ? [] : await askStore(() => driver.find(runId, caller));
    // After a takeover the center's proof may have expired, so a stored run keeps the trust that it began with.
    const isResumed = existing && existing.info.taskId === task?.id;
    const dispatch = task && gate && !isResumed ? await askStore(() => gate.admit(task)) : undefined;
    if (isResumed ? existing.info.dispatch : dispatch?.trust) progress?.sendCenterEvents();
    const runtimeIntent = options.intent ?? task?.text ?? '';
    if (existing) {
      if (origin && earlier && !(await earlier.claim(existing, origin, { runtimeIntent, context }, loadEarlier))) {
        /** @log A resumed `handle` was given its earlier run, though it now asks with another `context` or `intent`. */
        log(logger, 'warn', 'RUN_INPUT_CHANGED', logFieldsOf(existing));
      }
      return existing;
    }

    const definition = await definitionFor(
      { ...options, dispatch, intent: runtimeIntent },
      source,
      (workflow) => policies.applyTo(workflow, options.policies),
      signal,
      closing,
    );
    // Without its events the center would record a refused run as a success, and such a run has no outputs to hide.
    const isRefused = definition.refusal?.errorCode === 'dispatch.refused';
    if (isRefused) progress?.sendCenterEvents();
    const spec: RunSpec = {
      executionId,
      runId,
      workflow: definition.workflow,
      refusal: definition.refusal ?? refusalOfMissingCallback(definition.workflow, callbacks),
      rules: RULES,
      dispatch: isRefused ? 'refused' : dispatch?.trust,
      runtimeIntent,
      language: options.lang ?? this.parts.language,
      controlPoint,
      context,
      caller,
      taskId: task?.id,
      taskDeadline: task?.deadlineAt,
      startedAt: Date.now(),
      taskTimeoutMs: this.parts.taskTimeoutMs,
      timeoutMs,
    };

    const renamed = origin && !spec.refusal && (await earlier?.rejoin({ spec, origin, reached }, loadEarlier, signal));
    if (!renamed)
      return askStore(() => driver.start(spec, origin && { origin, turn: spec.refusal ? undefined : turn }));
    /**
     * @log A resumed `handle` was given its earlier run under another name. The run keeps its definition and its run
     * id.
     */
    log(logger, 'info', 'RUN_REJOINED', { ...logFieldsOf(renamed), askedFor: spec.workflow.id });
    if (renamed.info.dispatch) progress?.sendCenterEvents();
    return renamed;
  }
}

function checkStart(runId: string, timeoutMs: number | undefined): void {
  if (typeof runId !== 'string' || !RUN_ID.test(runId)) {
    throw new A2atError('workflow.invalid_options', 'A runId is 1 to 256 characters, none of them a control character');
  }
  if (timeoutMs !== undefined && !(timeoutMs > 0 && Number.isFinite(timeoutMs))) {
    throw new A2atError('workflow.invalid_options', 'timeoutMs must be a number above 0');
  }
}

const logFieldsOf = ({ info }: DrivenRun) => ({ executionId: info.executionId, workflow: info.workflow.id });
