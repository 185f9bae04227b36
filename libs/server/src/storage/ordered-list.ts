const BLOCK_SIZE = 256;

/** Items in rising `order`, kept in small blocks, so that taking one out moves few others. */
export class OrderedList<E extends { readonly order: number }> {
  size = 0;
  private blocks: E[][] = [];

  get first(): E | undefined {
    return this.blocks[0]?.[0];
  }

  get last(): E | undefined {
    return this.blocks.at(-1)?.at(-1);
  }

  /** Adds an item whose order is past all the others. */
  push(item: E): void {
    const block = this.blocks.at(-1);
    if (!block) this.blocks = [[item]];
    else if (block.length < BLOCK_SIZE) block.push(item);
    else this.blocks.push([item]);
    this.size++;
  }

  remove(item: E): void {
    const [index, offset] = this.locate(({ order }) => order >= item.order);
    const block = this.blocks[index];
    if (block?.[offset] !== item) return;
    if (block.length === 1) this.blocks.splice(index, 1);
    else if (offset === block.length - 1) block.pop();
    else if (offset === 0) block.shift();
    else block.splice(offset, 1);
    this.size--;
  }

  /** The first position from which the test holds to the end of the list. */
  firstWhere(holds: (item: E) => boolean): number {
    const [index, offset] = this.locate(holds);
    let position = this.size + offset;
    for (let later = index; later < this.blocks.length; later++) position -= (this.blocks[later] as E[]).length;
    return position;
  }

  /** The items from position `end - 1` down to `start`. */
  descending(start: number, end: number): E[] {
    const items: E[] = [];
    for (let index = this.blocks.length - 1, from = this.size; index >= 0 && from > start; index--) {
      const block = this.blocks[index] as E[];
      from -= block.length;
      if (from < end) items.push(...block.slice(Math.max(0, start - from), end - from).reverse());
    }
    return items;
  }

  private locate(holds: (item: E) => boolean): [block: number, offset: number] {
    const index = bisect(this.blocks, (block) => holds(block.at(-1) as E));
    return [index, bisect(this.blocks[index] ?? [], holds)];
  }
}

function bisect<T>(list: readonly T[], holds: (item: T) => boolean): number {
  let low = 0;
  let high = list.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (holds(list[middle] as T)) high = middle;
    else low = middle + 1;
  }
  return low;
}
