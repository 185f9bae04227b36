import type { TaskState } from '@a2a-js/sdk';
import { invalidPageToken, type TaskQuery } from './task-repository.js';

/** Where an entry stands in the index. Only the index writes these. */
export interface IndexEntry {
  readonly contextId: string;
  /** Rises with each status change. */
  order: number;
  /** The time of that change. It never falls as `order` rises. */
  changedAt: number;
  listedState: TaskState;
}

export interface IndexPage<E> {
  readonly entries: E[];
  readonly totalSize: number;
  readonly nextPageToken: string;
}

/** One caller's tasks, in arrays sorted by last change, so that a page is found by bisection. */
export class TaskIndex<E extends IndexEntry> {
  private readonly all: E[] = [];
  private readonly byState = new Map<TaskState, E[]>();
  private readonly byContext = new Map<string, E[]>();
  private lastOrder = 0;

  get size(): number {
    return this.all.length;
  }

  /** Puts an entry that is not in the index at its newest end. */
  add(entry: E, state: TaskState, changedAt: number): void {
    entry.order = ++this.lastOrder;
    entry.changedAt = Math.max(changedAt, this.all.at(-1)?.changedAt ?? 0);
    entry.listedState = state;
    this.all.push(entry);
    addTo(this.byState, state, entry);
    addTo(this.byContext, entry.contextId, entry);
  }

  remove(entry: E): void {
    removeSorted(this.all, entry);
    removeFrom(this.byState, entry.listedState, entry);
    removeFrom(this.byContext, entry.contextId, entry);
  }

  page({ contextId, state, since, pageSize, pageToken }: TaskQuery): IndexPage<E> {
    const matches = this.matching(contextId, state);
    const before = pageToken ? orderIn(pageToken) : Infinity;
    const oldest = since === undefined ? 0 : firstWhere(matches, (entry) => entry.changedAt >= since);
    const end = firstWhere(matches, (entry) => entry.order >= before);
    const start = Math.max(oldest, end - pageSize);
    const entries = matches.slice(start, end).reverse();
    const last = start > oldest ? entries.at(-1) : undefined;
    const nextPageToken = last ? Buffer.from(`before ${last.order}`).toString('base64url') : '';
    return { entries, totalSize: matches.length - oldest, nextPageToken };
  }

  private matching(contextId: string | undefined, state: TaskState | undefined): E[] {
    if (contextId === undefined) return state === undefined ? this.all : (this.byState.get(state) ?? []);
    const inContext = this.byContext.get(contextId) ?? [];
    return state === undefined ? inContext : inContext.filter((entry) => entry.listedState === state);
  }
}

function orderIn(pageToken: string): number {
  const order = /^before (\d{1,15})$/.exec(Buffer.from(pageToken, 'base64url').toString())?.[1];
  if (order === undefined) throw invalidPageToken();
  return Number(order);
}

function addTo<K, E>(lists: Map<K, E[]>, key: K, entry: E): void {
  const list = lists.get(key);
  if (list) list.push(entry);
  else lists.set(key, [entry]);
}

function removeFrom<K, E extends IndexEntry>(lists: Map<K, E[]>, key: K, entry: E): void {
  const list = lists.get(key) ?? [];
  removeSorted(list, entry);
  if (list.length === 0) lists.delete(key);
}

function removeSorted<E extends IndexEntry>(list: E[], entry: E): void {
  if (list.at(-1) === entry) list.pop();
  else if (list[0] === entry) list.shift();
  else
    list.splice(
      firstWhere(list, ({ order }) => order >= entry.order),
      1,
    );
}

/** The first position from which the test holds to the end of the list. */
function firstWhere<E>(list: readonly E[], holds: (entry: E) => boolean): number {
  let [low, high] = [0, list.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (holds(list[middle] as E)) high = middle;
    else low = middle + 1;
  }
  return low;
}
