export const times = <T>(count: number, make: (index: number) => T): T[] =>
  Array.from({ length: count }, (_, index) => make(index));

/** About so many bytes of `[{},{},…]`. */
export const emptyObjects = (bytes: number): string => `[${'{},'.repeat(Math.floor(bytes / 3))}{}]`;

let keyCount = 0;

/** Objects that each have a key of their own, which is what takes most of the heap for its size. */
export const newKeys = (count: number): string => `[${times(count, () => `{"${keyCount++}k":0}`).join()}]`;

/** A table of measurements, as users really send them. */
export const measurements = (rows: number): string =>
  JSON.stringify(times(rows, (row) => ({ cell: `cell-${row}`, at: '2026-01-31T08:00:00Z', prb: row / 7, users: row })));

/** A message with one part, whose JSON is given. */
export const messageWith = (part: string): string =>
  `{"message":{"messageId":"${crypto.randomUUID()}","role":"ROLE_USER","parts":[${part}]}}`;

export const textMessage = (text: string): string => messageWith(JSON.stringify({ text }));
export const dataMessage = (data: string): string => messageWith(`{"data":${data}}`);
