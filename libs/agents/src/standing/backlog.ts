/** One event that the `@OnNotification` method has not handled yet. */
export interface StoredEvent {
  readonly id: string;
  /** In milliseconds since the epoch. */
  readonly receivedAt: number;
  /** The ReceivedMessage as JSON. */
  readonly json: string;
  attempts: number;
}

/**
 * The changes to a backlog since the last sync. Applying them twice must do no harm, since a write is repeated if its
 * result was lost.
 */
export interface BacklogChanges {
  readonly added: readonly StoredEvent[];
  readonly tried: readonly StoredEvent[];
  readonly removed: readonly StoredEvent[];
  /** The agent's task for the present subscription. */
  readonly taskId: string | undefined;
  /** If this is given, the store returns the events that it has apart from these. */
  readonly knownIds: readonly string[] | undefined;
}

export interface SubscriptionClaim {
  readonly taskId: string | undefined;
  /** The stored events that were not in `knownIds`, oldest first. */
  readonly others: readonly StoredEvent[];
}

/** Where replicas agree on who holds a subscription, and keep its events. */
export interface SubscriptionStore {
  /** Writes the changes and claims the subscription. Resolves with undefined where another live replica holds it. */
  sync(name: string, changes: BacklogChanges): Promise<SubscriptionClaim | undefined>;
  release(name: string): Promise<void>;
  /** Calls the listener whenever the holder may have changed. Returns the function that stops the calls. */
  watch(listener: () => void): () => void;
}

export interface QueuedEvent extends StoredEvent {
  dueAt: number;
  failures: number;
}

/** A subscription's events, oldest first. The holder has them all in memory, and writes each change to the store. */
export class Backlog {
  bytes = 0;
  taskId: string | undefined;
  private readonly events = new Map<string, QueuedEvent>();
  private readonly added = new Set<QueuedEvent>();
  private readonly tried = new Set<QueuedEvent>();
  private readonly removed = new Set<QueuedEvent>();
  private isHeld = false;

  constructor(
    private readonly name: string,
    private readonly store: SubscriptionStore | undefined,
  ) {}

  get size(): number {
    return this.events.size;
  }

  /** How many events would be lost if this process ended. */
  get unstored(): number {
    return this.store ? this.added.size : this.size;
  }

  all(): Iterable<QueuedEvent> {
    return this.events.values();
  }

  add(event: StoredEvent): void {
    this.added.add(this.enqueue(event));
  }

  noteAttempt(event: QueuedEvent): void {
    event.attempts++;
    this.tried.add(event);
  }

  remove(event: QueuedEvent): void {
    this.dequeue(event);
    this.removed.add(event);
  }

  /** Writes the changes to the store, and resolves with whether this replica is the holder. Calls must not overlap. */
  async sync(readOthers: boolean): Promise<boolean> {
    const changes = { added: [...this.added], tried: [...this.tried], removed: [...this.removed] };
    const knownIds =
      readOthers || !this.isHeld ? [...this.events.keys(), ...changes.removed.map(({ id }) => id)] : undefined;
    const taskId = this.isHeld ? this.taskId : undefined;
    const claim = this.store
      ? await this.store.sync(this.name, { ...changes, taskId, knownIds })
      : { taskId, others: [] };
    for (const kind of ['added', 'tried', 'removed'] as const)
      changes[kind].forEach((event) => this[kind].delete(event));
    if (claim && !this.isHeld) this.taskId = claim.taskId;
    this.isHeld = claim !== undefined;
    for (const event of claim?.others ?? []) this.enqueue(event);
    if (!claim) for (const event of this.all()) if (!this.added.has(event)) this.dequeue(event);
    return this.isHeld;
  }

  private enqueue(stored: StoredEvent): QueuedEvent {
    const event = { ...stored, dueAt: 0, failures: 0 };
    this.events.set(event.id, event);
    this.bytes += Buffer.byteLength(event.json);
    return event;
  }

  private dequeue({ id, json }: QueuedEvent): void {
    if (this.events.delete(id)) this.bytes -= Buffer.byteLength(json);
  }
}
