import type { JsonValue } from '../../protocol/src/index.js';

/** When a step succeeds, and where its subtasks run. */
export const StepType = {
  /** Every subtask must succeed. After one has failed, the others still finish. */
  ALL_SUCCESS: 'AllSuccess',
  /** The first subtask to succeed wins. The others are cancelled, with their remote tasks. */
  ANY_SUCCESS: 'AnySuccess',
  /** The subtasks run in the host, through `onSelfTask`, and all must succeed. Nothing loops. */
  SELF_LOOP: 'SelfLoop',
} as const;
export type StepType = (typeof StepType)[keyof typeof StepType];
export const STEP_TYPES = Object.values(StepType);

/** Each ends its path. `retry` retries nothing. */
export const TERMINAL_TARGETS: readonly string[] = ['end', 'endNode', 'retry'];
/** In `contextFrom`: every ancestor that ran. */
export const ALL_ANCESTORS = '*';

/** A subtask's input: `{ text }` or `{ data }`. */
export type BusinessInput =
  { readonly text: string; readonly data?: undefined } | { readonly data: JsonValue; readonly text?: undefined };

export interface Subtask {
  /** The exact name on the agent's card. */
  readonly agent: string;
  readonly skill: string;
  readonly description: string;
  readonly input?: BusinessInput;
  /** Set where `agent` is a role's id, which the center has yet to resolve. Such a workflow cannot run. */
  readonly binding?: 'role';
}

export interface WorkflowEdge {
  readonly step: string;
  /** Text for the host's `onRoute`. Empty on an edge that is always taken. */
  readonly condition: string;
  /** Such an edge is taken when its step fails, and the step's other edges are not. */
  readonly on?: 'failure';
}

export const POLICY_LIMITS = {
  /** @limit The items of one step, times its subtasks. */
  items: 100_000,
  /** @limit The items of one step, as JSON. */
  itemBytes: 16 * 1024 * 1024,
  concurrency: 1_000,
  attempts: 100,
  /** @limit One try, a pause between tries, or a subtask's wait in the queue of its agent. */
  seconds: 24 * 60 * 60,
} as const;

export interface ForEachPolicy {
  /** How many items are in progress at a time. 1 by default. */
  readonly concurrency: number;
  /** How many items may fail without failing the step. 0 by default. */
  readonly maxFailures: number;
  /** The field of an item that holds its agent's name. */
  readonly agentFrom?: string;
}

export interface RetryPolicy {
  /** Counts the first. 3 by default. */
  readonly attempts: number;
  /** The first pause, 1 by default. Each further one is twice as long, up to `maxDelaySeconds`, 60 by default. */
  readonly delaySeconds: number;
  readonly maxDelaySeconds: number;
  /** The codes of failed work that is tried again too. */
  readonly on: readonly string[];
}

/** A step's checked `policy`, with its defaults filled in. */
export interface StepPolicy {
  /** Runs the subtasks for each item that `onItems` gives. */
  readonly forEach?: ForEachPolicy;
  /** Tries again where a send provably made no task, or the failure's code is in `on`. */
  readonly retry?: RetryPolicy;
  /** The deadline of one try, from when it is sent. */
  readonly timeoutSeconds?: number;
  /** Asks `onUndo` for what was done, when the run fails or is cancelled. */
  readonly undo?: boolean;
}

/** One step of a checked workflow. */
export interface WorkflowStep {
  /** Unique in the workflow. */
  readonly name: string;
  /** When the step succeeds, and where its subtasks run. */
  readonly type: StepType;
  /** The step's work. Its subtasks start together. */
  readonly subtasks: readonly Subtask[];
  /** The edges to later steps. */
  readonly next: readonly WorkflowEdge[];
  /** Has no effect on the order of steps. */
  readonly layer: number;
  /** Whose results the step receives. Absent, its direct predecessors'. */
  readonly contextFrom?: readonly string[];
  /** Items, retries, a deadline and undoing. */
  readonly policy?: StepPolicy;
}

/** A checked, immutable PSOP. */
export interface Workflow {
  /** The id by which a run asks for the workflow. */
  readonly id: string;
  /** Shown in events and reports. */
  readonly name: string;
  /** What the workflow is for. */
  readonly description: string;
  /** The steps. Their edges decide the order, and their place in this list does not. */
  readonly steps: readonly WorkflowStep[];
  /** The agent that runs the workflow. */
  readonly workflowHost?: string;
  /** Added by the orchestration center, which asks for it when a run is reported. */
  readonly revision?: string;
  /** Added by the orchestration center too, and sent back with `revision`. */
  readonly executionReportingSource?: string;
}

/** A workflow written in code, with the keys of a PSOP in camelCase or snake_case. */
export interface WorkflowDefinition {
  readonly id?: string;
  readonly name?: string;
  readonly description?: string;
  readonly workflowHost?: string;
  readonly steps: readonly StepDefinition[];
}

/** A step written in code, with the keys of a PSOP's step. */
export interface StepDefinition {
  readonly name: string;
  /** `AllSuccess` (the default), `AnySuccess` or `SelfLoop`; also spelled `ALL_SUCCESS` and so on. */
  readonly type?: StepType | (string & {}) | null;
  readonly stepType?: StepDefinition['type'];
  readonly step_type?: StepDefinition['type'];
  readonly subtasks?: readonly SubtaskDefinition[] | null;
  readonly next?: readonly (string | EdgeDefinition)[] | null;
  readonly layer?: number | null;
  readonly contextFrom?: string | readonly string[] | null;
  readonly context_from?: StepDefinition['contextFrom'];
  readonly policy?: PolicyDefinition | null;
}

interface EdgeDefinition {
  readonly step: string;
  readonly condition?: string | null;
  readonly on?: 'failure' | (string & {}) | null;
}

/** A step's policy as it is written, in either spelling. */
export interface PolicyDefinition {
  readonly forEach?: Partial<ForEachPolicy> & { readonly max_failures?: number; readonly agent_from?: string };
  readonly for_each?: PolicyDefinition['forEach'];
  readonly retry?: Partial<RetryPolicy> & { readonly delay_seconds?: number; readonly max_delay_seconds?: number };
  readonly timeoutSeconds?: number;
  readonly timeout_seconds?: number;
  readonly undo?: boolean;
}

/** Policies by step name. */
export type Policies = Readonly<Record<string, PolicyDefinition>>;

/** A subtask written in code, with the keys of a PSOP's subtask. */
export interface SubtaskDefinition {
  readonly agent?: string;
  readonly skill?: string;
  readonly description?: string;
  readonly input?: string | { readonly text: string } | { readonly data: unknown } | null;
}

export interface WorkflowProblem {
  /** Such as `steps[2].next[0]`. */
  readonly path: string;
  readonly step?: string;
  readonly message: string;
}
