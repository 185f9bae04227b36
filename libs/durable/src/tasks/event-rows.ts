import { StreamResponse, type Task } from '@a2a-js/sdk';
import { decodeJson } from '../../../protocol/src/index.js';
import { isSettledState, taskEvent, type TaskChange, type TaskEvent } from '../../../server/src/index.js';

export type Payload = NonNullable<StreamResponse['payload']>;

/** An event, and the part that it plays in its task. */
export interface EventRow {
  readonly seq: number;
  readonly event: string;
  readonly inHistory: boolean;
  /** The position of the event's artifact among the task's. It becomes null once that artifact is replaced. */
  artifact: number | null;
  /**
   * True for an event that is of no use once it has been passed on, and for a chunk. `tidy` later drops the one and
   * joins the other.
   */
  isLoose: boolean;
  readonly replaces: boolean;
}

export const encodePayload = (payload: Payload): string => JSON.stringify(StreamResponse.toJSON({ payload }));
export const decodePayload = (json: unknown): Payload => decodeJson(StreamResponse, json).payload!;
export const decodeEvent = (text: string): TaskEvent => taskEvent(decodePayload(JSON.parse(text)) as TaskChange);

/** Turns a task's further events into rows. */
export class EventRows {
  private readonly places: Map<string, number>;

  constructor(artifacts: Task['artifacts'] = []) {
    this.places = new Map(artifacts.map(({ artifactId }, place) => [artifactId, place]));
  }

  of(payloads: readonly Payload[], afterSeq: number): EventRow[] {
    const rows = payloads.map((payload, index) => this.rowOf(payload, afterSeq + index + 1));
    const replaced = new Set<number | null>();
    for (const row of rows.toReversed()) {
      if (replaced.has(row.artifact)) [row.artifact, row.isLoose] = [null, true];
      else if (row.replaces) replaced.add(row.artifact);
    }
    return rows;
  }

  private rowOf(payload: Payload, seq: number): EventRow {
    const row = {
      seq,
      event: encodePayload(payload),
      inHistory: true,
      artifact: null,
      isLoose: false,
      replaces: false,
    };
    if (payload.$case === 'task' || payload.$case === 'message') return row;
    if (payload.$case === 'statusUpdate') {
      const { state, message } = payload.value.status ?? {};
      return { ...row, inHistory: isSettledState(state) && !!message, isLoose: !isSettledState(state) };
    }
    const { artifact, append } = payload.value;
    if (!artifact) return { ...row, inHistory: false, isLoose: true };
    const isKnown = this.places.has(artifact.artifactId);
    if (!isKnown) this.places.set(artifact.artifactId, this.places.size);
    const place = this.places.get(artifact.artifactId)!;
    return { ...row, inHistory: false, artifact: place, isLoose: isKnown && append, replaces: isKnown && !append };
  }
}

/** An artifact as the one event that makes it whole. */
export function wholeArtifact(task: Pick<Task, 'id' | 'contextId'>, artifact: Task['artifacts'][number]): Payload {
  const { id: taskId, contextId } = task;
  const value = { taskId, contextId, artifact, append: false, lastChunk: false, metadata: undefined };
  return { $case: 'artifactUpdate', value };
}

/** Rows as the arrays that `unnest` takes, one for each key. */
export function columns<Row>(rows: readonly Row[], ...keys: (keyof Row)[]): unknown[][] {
  return keys.map((key) => rows.map((row) => row[key]));
}
