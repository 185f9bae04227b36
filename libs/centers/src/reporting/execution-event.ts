import { v5 as nameBasedUuid } from 'uuid';
import type { JsonObject } from '../../../protocol/src/index.js';

export type ExecutionEventKind =
  | `execution.${'started' | 'finished' | 'gap.declared'}`
  | `step.${'started' | 'finished'}`
  | `task.${'started' | 'progressed' | 'finished'}`;

/** Something that happened in a run, before it has a number. */
export interface ReportEntry {
  readonly kind: ExecutionEventKind;
  /** ISO 8601. */
  readonly time: string;
  readonly data: JsonObject;
}

/** A CloudEvent, as the orchestration center takes it. */
export interface ExecutionEvent {
  readonly specversion: '1.0';
  readonly id: string;
  readonly source: string;
  /** The execution id. */
  readonly subject: string;
  readonly type: string;
  /** Counts a run's events from "1", with no holes. */
  readonly seq: string;
  readonly time: string;
  readonly data: JsonObject;
}

export type ReportedRun = Pick<ExecutionEvent, 'source' | 'subject'>;

export const eventTypeOf = (kind: ExecutionEventKind) => `dev.openan.workflow.${kind}.v1`;

/**
 * The same arguments give the same event with the same id, so the center recognises one that another replica sends
 * again.
 */
export function executionEvent(run: ReportedRun, seq: number, { kind, time, data }: ReportEntry): ExecutionEvent {
  const { source, subject } = run;
  const id = nameBasedUuid(`${seq}:${kind}`, subject);
  return { specversion: '1.0', id, source, subject, type: eventTypeOf(kind), seq: String(seq), time, data };
}
