import { isUnavailable } from '../database/index.js';

const MAX_ITEMS = 100;
const MAX_BYTES = 1024 * 1024;

interface Waiting<Item> {
  readonly item: Item;
  readonly resolve: (isStored: boolean) => void;
  readonly reject: (error: unknown) => void;
}

/**
 * Gathers the writes of one pass of the event loop into one statement and one commit. No write waits for an earlier
 * statement.
 */
export class SharedStatement<Item> {
  private waiting: Waiting<Item>[] = [];
  private bytes = 0;

  constructor(private readonly write: (items: Item[]) => Promise<boolean[]>) {}

  add(item: Item, bytes: number): Promise<boolean> {
    return new Promise((resolve, reject) => {
      if (this.waiting.length === 0) setImmediate(() => this.flush());
      this.waiting.push({ item, resolve, reject });
      this.bytes += bytes;
      if (this.waiting.length >= MAX_ITEMS || this.bytes >= MAX_BYTES) this.flush();
    });
  }

  private flush(): void {
    this.bytes = 0;
    if (this.waiting.length > 0) void this.send(this.waiting.splice(0));
  }

  private async send(batch: readonly Waiting<Item>[]): Promise<void> {
    try {
      const results = await this.write(batch.map(({ item }) => item));
      batch.forEach(({ resolve }, index) => resolve(results[index]!));
    } catch (error) {
      // An item that the database refuses must not take the others with it.
      if (batch.length > 1 && !isUnavailable(error)) for (const one of batch) void this.send([one]);
      else for (const { reject } of batch) reject(error);
    }
  }
}
