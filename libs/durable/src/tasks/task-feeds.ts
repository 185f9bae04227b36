import type { TaskEvent, TaskWatcher } from '../../../server/src/index.js';
import type { Queryable } from '../database/index.js';
import { readEvents, type TaskHead } from './task-reads.js';

const EVENTS_PER_READ = 500;

interface Reader {
  readonly watcher: TaskWatcher;
  /** The number of the last event that the watcher has been given. */
  seq: number;
}

interface Feed {
  readonly readers: Set<Reader>;
  holds: number;
  /** The last event that is known to be stored. */
  latest: number;
  isReading: boolean;
}

/** Brings each watched task's events to its watchers in this process, in order and once, whoever wrote them. */
export class TaskFeeds {
  private readonly feeds = new Map<string, Feed>();

  constructor(
    private readonly sql: Queryable,
    private readonly onError: (error: unknown) => void,
  ) {}

  get ids(): string[] {
    return [...this.feeds.keys()];
  }

  /** True while a task is being read or written for a watcher that has not joined yet. */
  isHeld(id: string): boolean {
    return (this.feeds.get(id)?.holds ?? 0) > 0;
  }

  /** Tracks the task's new events while the work runs, so that a watcher that joins during the work misses none. */
  async hold<T>(id: string, work: () => Promise<T>): Promise<T> {
    const feed = this.feedOf(id);
    feed.holds++;
    try {
      return await work();
    } finally {
      feed.holds--;
      this.tidy(id, feed);
    }
  }

  /** Gives the watcher the events after the head. Returns the function that stops that. */
  join({ id, seq }: TaskHead, watcher: TaskWatcher): () => void {
    const feed = this.feedOf(id);
    const reader = { watcher, seq };
    feed.readers.add(reader);
    void this.catchUp(id, feed);
    return () => {
      feed.readers.delete(reader);
      this.tidy(id, feed);
    };
  }

  /** Notes that a task has reached this head. `events` are the ones that took it there, if they are at hand. */
  advance({ id, seq }: TaskHead, events: readonly TaskEvent[] = []): void {
    const feed = this.feeds.get(id);
    if (!feed) return;
    feed.latest = Math.max(feed.latest, seq);
    deliver(feed, seq - events.length, events);
    void this.catchUp(id, feed);
  }

  /** Tells the task's watchers that nothing more will come. */
  end(id: string): void {
    const feed = this.feeds.get(id);
    if (feed) this.drop(id, feed, () => true);
  }

  private async catchUp(id: string, feed: Feed): Promise<void> {
    if (feed.isReading) return;
    feed.isReading = true;
    try {
      for (let after = slowest(feed); after < feed.latest; after = slowest(feed)) {
        const events = await readEvents(this.sql, id, after, Math.min(feed.latest, after + EVENTS_PER_READ));
        if (events) deliver(feed, after, events);
        // A stream ends rather than skip an event; its client subscribes again, and gets the whole task.
        else this.drop(id, feed, (reader) => reader.seq === after);
      }
    } catch (error) {
      // The read is tried again when the task next changes or is polled.
      this.onError(error);
    } finally {
      feed.isReading = false;
    }
  }

  private drop(id: string, feed: Feed, isLost: (reader: Reader) => boolean): void {
    for (const reader of feed.readers) if (isLost(reader) && feed.readers.delete(reader)) reader.watcher.lost();
    this.tidy(id, feed);
  }

  private feedOf(id: string): Feed {
    const feed = this.feeds.get(id) ?? { readers: new Set(), holds: 0, latest: 0, isReading: false };
    this.feeds.set(id, feed);
    return feed;
  }

  private tidy(id: string, feed: Feed): void {
    if (feed.holds === 0 && feed.readers.size === 0 && this.feeds.get(id) === feed) this.feeds.delete(id);
  }
}

function slowest({ readers }: Feed): number {
  let seq = Infinity;
  for (const reader of readers) seq = Math.min(seq, reader.seq);
  return seq;
}

function deliver({ readers }: Feed, after: number, events: readonly TaskEvent[]): void {
  events.forEach((event, index) => {
    for (const reader of readers) {
      if (reader.seq !== after + index) continue;
      reader.seq++;
      reader.watcher.event(event);
    }
  });
}
