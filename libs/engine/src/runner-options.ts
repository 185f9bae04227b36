import type { EngineClient } from '../../agents/src/index.js';
import type { OrchestrationClient } from '../../centers/src/index.js';
import type { workflowSection } from '../../config/src/sections/workflow.js';
import type { OptionsOf } from '../../config/src/setting.js';
import type { A2atLogger } from '../../platform/src/index.js';
import type { Caller } from '../../protocol/src/index.js';
import type { Policies, Workflow, WorkflowDefinition, WorkflowEvent } from '../../workflow/src/index.js';
import type { ControlPoints } from './control-points.js';
import type { DispatchOptions } from './dispatch/dispatch-gate.js';
import type { ProofClaims } from './dispatch/proof.js';
import type { RunDriver } from './run-driver.js';
import type { BoundTask } from './task-binding.js';

/** The options of a `WorkflowRunner` that is made without Nest: the `workflow` settings in camelCase, and these. */
export interface WorkflowRunnerOptions extends OptionsOf<typeof workflowSection> {
  /** Calls the agents. Its owner closes it. Workflows of local steps need none. */
  readonly engineClient?: EngineClient;
  /** The center that serves workflows, unless `localEnabled` is set. */
  readonly orchestration?: Pick<OrchestrationClient, 'search' | 'load'>;
  /** The `orchestration.dispatch` settings, for runs that are bound to a task. */
  readonly dispatch?: DispatchOptions;
  /** Gives the names on the host's own cards. A search prefers a workflow that names one as its host. */
  readonly hostNames?: () => readonly string[];
  /** The control points by name, such as `{ default: point }`. A function is asked whenever a callback is needed. */
  readonly controlPoints?: ControlPoints | (() => ControlPoints);
  /** Where the runner logs. */
  readonly logger?: A2atLogger;
  /** @internal */
  readonly driver?: RunDriver;
  /** @internal */
  readonly proofClaims?: ProofClaims;
}

/** The options of `WorkflowRunner.run` and `start`. */
export interface RunOptions {
  /**
   * An id or a definition. Without it, the run takes the workflow that the center dispatched, or else the center's best
   * match for `intent`. Under `workflow.local-enabled` it takes the only local workflow in place of that match.
   */
  readonly workflow?: string | WorkflowDefinition | Workflow;
  /** @internal A definition as JSON or YAML, in place of `workflow`. */
  readonly workflowText?: string;
  /** By step name. Each part, such as `retry`, takes the place of the PSOP's and of `workflow.policies`'s. */
  readonly policies?: Policies;
  /** Callbacks read it as `workflowInput.runtimeIntent`. By default the task's text. */
  readonly intent?: string;
  /**
   * Binds the run to an A2A task, whose text, caller and cancel become the run's. The task's progress shows the steps'
   * states, such as `merge: running`, and nothing that an agent said.
   */
  readonly task?: BoundTask;
  /**
   * On a store, takes the task out of memory too while the run is at a long wait. `run` then rejects with
   * `app.handover`; let that pass. When the run wakes, the handler is called again with `task.resumed`, and rejoins it.
   */
  readonly parkTask?: boolean;
  /**
   * An idempotency key of at most 256 characters. The same caller's second start under it gives the first run, whatever
   * its other options, for as long as that run is kept.
   */
  readonly runId?: string;
  /** The name of the control point, where the app has several. */
  readonly controlPoint?: string;
  /** The host's own JSON, for callbacks and the AuthProvider. It is stored with the run, so keep secrets out of it. */
  readonly context?: unknown;
  /** Who starts the run. By default the task's caller. */
  readonly caller?: Caller;
  /** The `language` that callbacks are given. By default `workflow.lang`. */
  readonly lang?: string;
  /** Cancels the run, and its remote tasks, when it aborts. */
  readonly signal?: AbortSignal;
  /** The deadline of the whole run. By default only its subtasks have one. */
  readonly timeoutMs?: number;
  /** Gets each of the run's events. What it throws is logged and changes nothing. */
  readonly onEvent?: (event: WorkflowEvent) => unknown;
}
