import { HEAP_BYTES } from '../../protocol/src/index.js';

/** Up to this size a holding is small. Small ones are still served when large ones have taken all that they may. */
export const SMALL_BYTES = 64 * 1024;
/** How full new work may make the budget. The rest is for work under way, and for reading and cancelling it. */
const OPEN_TO_LARGE = 3 / 4;
const OPEN_TO_SMALL = 7 / 8;
/** One holder may have so many times what is left for the others. */
const SHARE_RATIO = 3;
const GROWING_SHARE_RATIO = 7;

/** How much of something each identified caller holds. Others, whose holder is undefined, cannot be told apart. */
export class Shares {
  private readonly held = new Map<string, number>();

  constructor(private readonly isSharedOut = true) {}

  add(holder: string | undefined, amount: number): void {
    if (holder === undefined || !this.isSharedOut) return;
    const total = (this.held.get(holder) ?? 0) + amount;
    if (total > 0) this.held.set(holder, total);
    else this.held.delete(holder);
  }

  /** Whether the holder may take so much of what is free. Its first always fits, and a limit under 4 is not shared out. */
  allows(holder: string | undefined, more: number, free: number, ratio = SHARE_RATIO): boolean {
    const held = holder === undefined ? undefined : this.held.get(holder);
    return held === undefined || held + more <= ratio * (free - more + 1);
  }
}

/** What has ended and is kept only while there is room, oldest first. */
class Evictable {
  readonly holdings = new Map<Holding, () => void>();
  bytes = 0;
}

/** The memory that requests, tasks, runs and readers may hold together. */
export class MemoryBudget {
  /** What cannot be evicted. */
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

  /** Takes from the kind that holds more, so that a few large results do not push out all the small ones. */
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

/** One for the process, as the heap is. The rest of the heap is for the app, and for the copies that work makes. */
export const memoryBudget = new MemoryBudget(Math.floor(HEAP_BYTES / 3));

/** One thing's part of the budget. Each method takes the thing's whole size, and one that says no changes nothing. */
export class Holding {
  bytes = 0;
  private kept: Evictable | undefined;

  constructor(
    private holder?: string,
    private readonly budget = memoryBudget,
  ) {}

  /** For new work. */
  admit(bytes: number): boolean {
    const { limit, liveBytes, largest, shares } = this.budget;
    const more = bytes - this.bytes;
    const hasRoom = liveBytes + more <= (bytes > SMALL_BYTES ? largest : limit * OPEN_TO_SMALL);
    return (more <= 0 || (hasRoom && shares.allows(this.holder, more, largest - liveBytes))) && this.set(bytes);
  }

  /** For work under way. */
  grow(bytes: number): boolean {
    const { limit, liveBytes, shares } = this.budget;
    const [more, free] = [bytes - this.bytes, limit - liveBytes];
    const hasRoom = more <= free && shares.allows(this.holder, more, free, GROWING_SHARE_RATIO);
    return (more <= 0 || hasRoom) && this.set(bytes);
  }

  /** For bytes on their way in or out, which pass as long as they are few and anything is left. */
  carry(bytes: number): boolean {
    if (bytes > SMALL_BYTES) return this.admit(bytes);
    return this.budget.liveBytes + bytes - this.bytes <= this.budget.limit && this.set(bytes);
  }

  /** For what cannot be refused. */
  set(bytes: number): true {
    const { budget } = this;
    if (this.kept) this.release();
    budget.liveBytes += bytes - this.bytes;
    budget.shares.add(this.holder, bytes - this.bytes);
    this.bytes = bytes;
    budget.evict(this);
    return true;
  }

  /** Counts it against another holder. False, with nothing held, where that one has no room. */
  moveTo(holder: string | undefined): boolean {
    const { bytes } = this;
    this.release();
    this.holder = holder;
    return this.carry(bytes);
  }

  /** Keeps the bytes until they are needed, and then calls `evict`. */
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
