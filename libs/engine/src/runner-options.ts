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
