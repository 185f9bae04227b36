// The entry of every measured process: loads one module of subjects/ and calls its exports for the parent.
import { setImmediate as nextLoop } from 'node:timers/promises';

export interface Request {
  readonly name: string;
  readonly args: unknown[];
}

export type Reply = { readonly value: unknown } | { readonly error: unknown };

const probes = {
  cpuMs(): number {
    const { user, system } = process.cpuUsage();
    return (user + system) / 1000;
  },

  /** What is still held after a full collection, in the heap and in buffers. */
  async heldBytes(): Promise<number> {
    // The first pass leaves what finalizers and weak references free afterwards.
    for (let pass = 0; pass < 3; pass++) {
      globalThis.gc!();
      await nextLoop();
    }
    const { heapUsed, external } = process.memoryUsage();
    return heapUsed + external;
  },
};

export type Probes = typeof probes;
type Functions = Record<string, (...args: unknown[]) => unknown>;

const subject = import(`../subjects/${process.argv[2]}.js`) as Promise<Functions>;

async function answer({ name, args }: Request): Promise<Reply> {
  try {
    const functions: Functions = { ...probes, ...(await subject) };
    return { value: await functions[name]!(...args) };
  } catch (error) {
    return { error };
  }
}

process.on('message', (request: Request) => void answer(request).then((reply) => process.send!(reply)));
// An exit, unlike a signal, writes the CPU profile.
process.on('disconnect', () => process.exit());
