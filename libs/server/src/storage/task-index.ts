import type { TaskState } from '@a2a-js/sdk';
import { OrderedList } from './ordered-list.js';
import { invalidPageToken, type TaskQuery } from './task-repository.js';

/** An entry's place in the index. Only the index writes these fields. */
export interface IndexEntry {
  readonly contextId: string;
  /** Rises with each status change; 0 before the first. */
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

/** One caller's tasks, in lists sorted by last change, so that a page is found by bisection. */
export class TaskIndex<E extends IndexEntry> {
  private readonly all = new OrderedList<E>();
  private readonly byState = new Map<TaskState, OrderedList<E>>();
  private readonly byContext = new Map<string, OrderedList<E>>();
  private lastOrder = 0;

  get size(): number {
    return this.all.size;
  }

  /** Puts the entry at the newest end, from wherever it was. */
  put(entry: E, state: TaskState, changedAt: number): void {
    if (entry.order > 0) this.unlist(entry);
    entry.order = ++this.lastOrder;
    entry.changedAt = Math.max(changedAt, this.all.last?.changedAt ?? 0);
    entry.listedState = state;
    this.all.push(entry);
    addTo(this.byState, state, entry);
    addTo(this.byContext, entry.contextId, entry);
  }

  remove(entry: E): void {
    this.unlist(entry);
    if (this.byContext.get(entry.contextId)?.size === 0) this.byContext.delete(entry.contextId);
  }

  page({ contextId, state, since, pageSize, pageToken }: TaskQuery): IndexPage<E> {
    const matches = this.matching(contextId, state);
    const before = pageToken ? orderIn(pageToken) : Infinity;
    const oldest = since === undefined ? 0 : matches.firstWhere((entry) => entry.changedAt >= since);
    const end = matches.firstWhere((entry) => entry.order >= before);
    const start = Math.max(oldest, end - pageSize);
    const entries = matches.descending(start, end);
    const last = start > oldest ? entries.at(-1) : undefined;
    const nextPageToken = last ? Buffer.from(`before ${last.order}`).toString('base64url') : '';
    return { entries, totalSize: matches.size - oldest, nextPageToken };
  }

  private unlist(entry: E): void {
    this.all.remove(entry);
    this.byState.get(entry.listedState)?.remove(entry);
    this.byContext.get(entry.contextId)?.remove(entry);
  }

  private matching(contextId: string | undefined, state: TaskState | undefined): OrderedList<E> {
    const matches = new OrderedList<E>();
    if (contextId === undefined) return state === undefined ? this.all : (this.byState.get(state) ?? matches);
    const inContext = this.byContext.get(contextId) ?? matches;
    if (state === undefined) return inContext;
    for (const entry of inContext.descending(0, inContext.size).reverse()) {
      if (entry.listedState === state) matches.push(entry);
    }
    return matches;
  }
}

function orderIn(pageToken: string): number {
  const order = /^before (\d{1,15})$/.exec(Buffer.from(pageToken, 'base64url').toString())?.[1];
  if (order === undefined) throw invalidPageToken();
  return Number(order);
}

function addTo<K, E extends IndexEntry>(lists: Map<K, OrderedList<E>>, key: K, entry: E): void {
  let list = lists.get(key);
  if (!list) lists.set(key, (list = new OrderedList()));
  list.push(entry);
}
