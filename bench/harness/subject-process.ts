import { fork, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import type { Probes, Reply, Request } from './child.js';

const CALL_TIMEOUT_MS = 180_000;
const EXIT_TIMEOUT_MS = 10_000;

type Args<F> = F extends (...args: infer A) => unknown ? A : never;
type Result<F> = F extends (...args: never[]) => infer R ? Awaited<R> : never;

/** A module of subjects/ in a process of its own. It takes one call at a time. */
export class SubjectProcess<Module> {
  private readonly child: ChildProcess;
  private readonly exited: Promise<void>;
  private settle: ((reply: Reply) => void) | undefined;

  constructor(
    private readonly module: string,
    nodeOptions: readonly string[],
  ) {
    this.child = fork(new URL('./child.js', import.meta.url), [module], {
      execArgv: ['--expose-gc', ...nodeOptions],
      env: { ...process.env, NODE_ENV: 'production', LANGSMITH_TRACING: 'false', LANGCHAIN_TRACING_V2: 'false' },
      serialization: 'advanced',
      // Standard output is for the table alone.
      stdio: ['ignore', process.stderr, process.stderr, 'ipc'],
    });
    this.child.on('message', (reply: Reply) => this.settle?.(reply));
    this.exited = once(this.child, 'exit').then(([code, signal]) => {
      this.settle?.({ error: new Error(`The process ended with ${code ?? signal}`) });
    });
  }

  call<Name extends keyof (Module & Probes) & string>(
    name: Name,
    ...args: Args<(Module & Probes)[Name]>
  ): Promise<Result<(Module & Probes)[Name]>> {
    return new Promise((resolve, reject) => {
      const settle = (reply: Reply) => {
        clearTimeout(timer);
        if ('error' in reply) reject(new Error(`${this.module}.${name} failed`, { cause: reply.error }));
        else resolve(reply.value as Result<(Module & Probes)[Name]>);
      };
      const timer = setTimeout(() => settle({ error: `No answer in ${CALL_TIMEOUT_MS} ms` }), CALL_TIMEOUT_MS);
      this.settle = settle;
      this.child.send({ name, args } satisfies Request, (error) => error && settle({ error }));
    });
  }

  async stop(): Promise<void> {
    if (this.child.connected) this.child.disconnect();
    const timer = setTimeout(() => this.child.kill('SIGKILL'), EXIT_TIMEOUT_MS);
    await this.exited;
    clearTimeout(timer);
  }
}
