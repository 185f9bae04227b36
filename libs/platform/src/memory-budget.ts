import { HEAP_BYTES } from '../../protocol/src/index.js';

/** A holding up to this size counts as small. Small ones are still admitted after large ones have filled their part. */
export const SMALL_BYTES = 64 * 1024;
/**
 * The fraction of the budget that new work may fill. The rest is kept for work that is under way, and for the requests
 * that read or cancel it.
 */
const OPEN_TO_LARGE = 3 / 4;
const OPEN_TO_SMALL = 7 / 8;
/** One caller may hold this many times as much as remains free for the others. */
const SHARE_RATIO = 3;
const GROWING_SHARE_RATIO = 7;

/**
 * Counts how much of a resource each identified caller holds. Anonymous callers have no holder, and are not counted.
 */
export class Shares {
  private readonly held = new Map<string, number>();

  constructor(private readonly isSharedOut = true) {}

  add(holder: string | undefined, amount: number): void {
    if (holder === undefined || !this.isSharedOut) return;
    const total = (this.held.get(holder) ?? 0) + amount;
    if (total > 0) this.held.set(holder, total);
    else this.held.delete(holder);
  }

  /**
   * Whether the holder may take `more` out of what is `free`. A holder that has nothing yet always may. Under a limit
   * of less than 4, one holder may take everything.
   */
  allows(holder: string | undefined, more: number, free: number, ratio = SHARE_RATIO): boolean {
    const held = holder === undefined ? undefined : this.held.get(holder);
    return held === undefined || held + more <= ratio * (free - more + 1);
  }
}

/** The holdings of work that has ended, oldest first. They are kept only while the budget has room. */
class Evictable {
  readonly holdings = new Map<Holding, () => void>();
  bytes = 0;
}

/** The memory that requests, tasks, runs and readers may hold together. */
export class MemoryBudget {
  /** The bytes of live work, which cannot be evicted. */
  liveBytes = 0;
  readonly shares = new Shares();
  readonly small = new Evictable();
  readonly large = new Evictable();

  constructor(readonly limit: number) {}

  /** New work that is larger than this would find no room however long it waited. */
  get largest(): number {
    return this.limit * OPEN_TO_LARGE;
  }

  get usedBytes(): number {
    return this.liveBytes + this.small.bytes + this.large.bytes;
  }

  /**
   * Evicts ended work until the budget fits. It takes from the large or the small holdings, whichever have more bytes,
   * so that a few large results do not push out all the small ones.
   */
  evict(spared: Holding): void {
    while (this.usedBytes > this.limit) {
      const kinds = this.large.bytes > this.small.bytes ? [this.large, this.small] : [this.small, this.large];
      const oldest = kinds
        .map(({ holdings }) => holdings.entries().next().value)
        .find((one) => one && one[0] !== spared);
      if (!oldest) return;
      oldest[0].release();
      oldest[1]();
    }
  }
}

/** The process has one budget, as it has one heap. The rest of the heap is for the app, and for short-lived copies. */
export const memoryBudget = new MemoryBudget(Math.floor(HEAP_BYTES / 3));

/**
 * The part of the budget that one request, task, run or reader holds. Each method takes the new total size, not the
 * growth. A method that returns false has changed nothing.
 */
export class Holding {
  bytes = 0;
  private kept: Evictable | undefined;

  constructor(
    private holder?: string,
    private readonly budget = memoryBudget,
  ) {}

  /** Reserves memory for new work. */
  admit(bytes: number): boolean {
    const { limit, liveBytes, largest, shares } = this.budget;
    const more = bytes - this.bytes;
    const hasRoom = liveBytes + more <= (bytes > SMALL_BYTES ? largest : limit * OPEN_TO_SMALL);
    return (more <= 0 || (hasRoom && shares.allows(this.holder, more, largest - liveBytes))) && this.set(bytes);
  }

  /** Reserves more memory for work that is under way, which may fill the whole budget. */
  grow(bytes: number): boolean {
    const { limit, liveBytes, shares } = this.budget;
    const [more, free] = [bytes - this.bytes, limit - liveBytes];
    const hasRoom = more <= free && shares.allows(this.holder, more, free, GROWING_SHARE_RATIO);
    return (more <= 0 || hasRoom) && this.set(bytes);
  }

  /** Reserves memory for bytes that are being received or sent. A small amount may fill the whole budget. */
  carry(bytes: number): boolean {
    if (bytes > SMALL_BYTES) return this.admit(bytes);
    return this.budget.liveBytes + bytes - this.bytes <= this.budget.limit && this.set(bytes);
  }

  /** Counts memory that cannot be refused, even past the limit. */
  set(bytes: number): true {
    const { budget } = this;
    if (this.kept) this.release();
    budget.liveBytes += bytes - this.bytes;
    budget.shares.add(this.holder, bytes - this.bytes);
    this.bytes = bytes;
    budget.evict(this);
    return true;
  }

  /** Counts the bytes against another holder. If that holder has no room, they are released and the result is false. */
  moveTo(holder: string | undefined): boolean {
    const { bytes } = this;
    this.release();
    this.holder = holder;
    return this.carry(bytes);
  }

  /** Marks the work as ended. Its bytes are kept until the budget needs the room, and then `evict` is called. */
  retire(bytes: number, evict: () => void): void {
    this.release();
    const kept = (this.kept = bytes > SMALL_BYTES ? this.budget.large : this.budget.small);
    kept.holdings.set(this, evict);
    kept.bytes += this.bytes = bytes;
    this.budget.evict(this);
  }

  release(): void {
    const { budget, kept, bytes } = this;
    this.kept = undefined;
    this.bytes = 0;
    if (kept) {
      kept.holdings.delete(this);
      kept.bytes -= bytes;
    } else {
      budget.liveBytes -= bytes;
      budget.shares.add(this.holder, -bytes);
    }
  }
}
