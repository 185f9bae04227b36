/** One event that the method has yet to take. */
export interface StoredEvent {
  readonly id: string;
  /** In milliseconds since the epoch. */
  readonly receivedAt: number;
  /** The ReceivedMessage as JSON. */
  readonly json: string;
  attempts: number;
}

/** Each may be applied twice, since a write whose answer was lost is repeated. */
export interface BacklogChanges {
  readonly added: readonly StoredEvent[];
  readonly tried: readonly StoredEvent[];
  readonly removed: readonly StoredEvent[];
  /** The agent's task for the present subscription. */
  readonly taskId: string | undefined;
  /** Where given, the stored events other than these are read. */
  readonly knownIds: readonly string[] | undefined;
}

export interface Holding {
  readonly taskId: string | undefined;
  /** Oldest first. */
  readonly others: readonly StoredEvent[];
}

/** Where replicas agree on who holds a subscription, and keep its events. */
export interface SubscriptionStore {
  /** Writes the changes and claims the subscription. Resolves with undefined where another live replica holds it. */
  sync(name: string, changes: BacklogChanges): Promise<Holding | undefined>;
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

  /** How many events would end with this process. */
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

  /** Resolves with whether this replica is the holder. Call it once at a time. */
  async sync(readOthers: boolean): Promise<boolean> {
    const changes = { added: [...this.added], tried: [...this.tried], removed: [...this.removed] };
    const knownIds =
      readOthers || !this.isHeld ? [...this.events.keys(), ...changes.removed.map(({ id }) => id)] : undefined;
    const taskId = this.isHeld ? this.taskId : undefined;
    const holding = this.store
      ? await this.store.sync(this.name, { ...changes, taskId, knownIds })
      : { taskId, others: [] };
    for (const kind of ['added', 'tried', 'removed'] as const)
      changes[kind].forEach((event) => this[kind].delete(event));
    if (holding && !this.isHeld) this.taskId = holding.taskId;
    this.isHeld = holding !== undefined;
    for (const event of holding?.others ?? []) this.enqueue(event);
    if (!holding) for (const event of this.all()) if (!this.added.has(event)) this.dequeue(event);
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
