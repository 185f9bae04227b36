import { once } from 'node:events';

interface Closable {
  close(): Promise<void>;
}

/** Has the thing closed when the program ends, and gives it back. */
export type Keep = <T extends Closable>(thing: T) => T;

/** Runs a program that starts servers, and closes them, last first, however it ends: Ctrl-C too. Then it exits. */
export async function runWithServers(main: (keep: Keep) => Promise<void>): Promise<never> {
  const kept: Closable[] = [];
  const interruptions = ['SIGINT', 'SIGTERM', 'SIGHUP', 'uncaughtException'].map(async (event) => {
    // It stays, so that a second one does not cut the closing short.
    process.on(event, () => undefined);
    const [cause] = (await once(process, event)) as unknown[];
    throw new Error(cause instanceof Error ? cause.stack : `Stopped by ${event}`);
  });
  const fail = (error: unknown) => {
    console.error(error instanceof Error ? error.message : error);
    process.exitCode = 1;
  };
  await Promise.race([main((thing) => (kept.push(thing), thing)), ...interruptions]).catch(fail);
  for (let thing = kept.pop(); thing; thing = kept.pop()) await thing.close().catch(fail);
  await new Promise((flushed) => process.stdout.write('', flushed));
  process.exit();
}
