// What the JSON API answers. The console's scripts are checked against these types, so this file imports nothing.
// Times are in milliseconds since the epoch.

export type RunState = 'running' | 'suspended' | 'succeeded' | 'failed' | 'cancelled';
export type State = Exclude<RunState, 'suspended'> | 'pending' | 'waiting' | 'sleeping' | 'skipped' | 'undone';

export interface Timed {
  state: State;
  startedAt?: number;
  endedAt?: number;
}

export interface SessionView {
  /** Empty where no guard identifies the viewer. */
  readonly viewer: string;
  readonly seesAllCallers: boolean;
  /** Why this viewer cannot act. */
  readonly readOnly?: string;
}

export interface WaitView {
  readonly key: string;
  readonly step: string;
  readonly expiresAt: number;
  readonly prompt?: unknown;
}

export interface ListedRun {
  readonly executionId: string;
  readonly runId: string;
  readonly workflow: { readonly id: string; readonly name: string };
  readonly intent: string;
  readonly caller: { readonly id: string; readonly tenant?: string };
  readonly state: RunState;
  readonly startedAt: number;
  readonly endedAt?: number;
  readonly error?: string;
  readonly errorCode?: string;
  readonly waiting: readonly WaitView[];
}

export interface RunPage {
  readonly runs: readonly ListedRun[];
  readonly nextPageToken?: string;
}

export interface RunView extends ListedRun {
  readonly phase?: string;
  readonly retries: number;
  readonly mayRetry: boolean;
  /** The version of the control point that the run waits for. */
  readonly missingControlPoint?: string;
  /** The step at which the run failed, by position, and whose fault that was. */
  readonly cause?: { readonly step: number; readonly culprit: string };
  readonly active: readonly object[];
  /** The tries that may or may not have done their work. */
  readonly unknown: readonly UnknownTry[];
  /** Set where the run's earliest events are gone. */
  readonly isPartial: boolean;
  readonly steps: readonly StepView[];
}

export interface TryName {
  readonly taskId: string;
  readonly task: string;
  readonly agent: string;
  readonly itemIndex?: number;
  readonly attempt?: number;
  readonly undo?: true;
}

export interface UnknownTry extends TryName {
  readonly step: string;
}

export interface EdgeView {
  /** A step's position, or -1 where the path ends. */
  readonly to: number;
  readonly condition: string;
  readonly onFailure: boolean;
  readonly taken?: boolean;
  readonly reason?: string;
}

export interface StepView extends Timed {
  readonly name: string;
  readonly type: string;
  readonly agents: readonly string[];
  readonly next: readonly EdgeView[];
  readonly items?: { readonly done: number; readonly total: number };
  readonly error?: string;
  readonly undoing?: {
    readonly startedAt: number;
    readonly endedAt?: number;
    readonly done: number;
    readonly failed: number;
  };
}

export interface TryView extends TryName, Timed {
  readonly remoteTaskId?: string;
  readonly wakesAt?: number;
  readonly outcomeUnknown?: boolean;
  /** The start of the try's error, or else of what it sent. */
  readonly summary: string;
}

export type TryFilter = 'all' | 'failed' | 'open' | 'undo';

export interface TryPage {
  readonly counts: Readonly<Record<TryFilter, number>>;
  readonly pageSize: number;
  readonly tries: readonly TryView[];
}

/** One thing that was sent, received or decided in a try. */
export interface Message {
  readonly id: number;
  readonly kind: 'sent' | 'progress' | 'received' | 'negotiation' | 'waiting' | 'done' | 'error';
  readonly title: string;
  readonly body: string;
  readonly at: number;
}

export interface MessagesView {
  readonly messages: readonly Message[];
  readonly dropped: number;
}

export interface AuditView {
  readonly audit: readonly { readonly at: number; readonly type: string; readonly actor?: string }[];
}
