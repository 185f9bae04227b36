import { fork, type ChildProcess } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { endProcess } from './programs.js';
import type { FromReplica } from './replica-side.js';

const RUN_TYPESCRIPT = new URL('../../../../scripts/run-typescript.js', import.meta.url);

export interface ReplicaOptions<News> {
  /** The module that calls `serveAsReplica`, without its extension. */
  readonly main: URL;
  /** Sent over IPC, since arguments would show its secrets in `ps`. */
  readonly settings: object;
  readonly onLog: (level: string, line: string) => void;
  readonly onNews: (news: News) => void;
}

/** One replica of an app, in a child process that can be killed or frozen. */
export class ReplicaProcess<News> {
  /** Its URL, once it listens. */
  readonly ready: Promise<string>;
  /** The signal or the exit code. */
  readonly exited: Promise<string>;
  private readonly child: ChildProcess;

  constructor({ main, settings, onLog, onNews }: ReplicaOptions<News>) {
    const child = (this.child = fork(RUN_TYPESCRIPT, [`${fileURLToPath(main)}.ts`]));
    this.exited = new Promise((resolve) => child.once('exit', (code, signal) => resolve(signal ?? `code ${code}`)));
    this.ready = new Promise((resolve, reject) => {
      void this.exited.then((how) => reject(new Error(`A replica ended with ${how} before it was ready`)));
      child.on('error', reject).on('message', (message: FromReplica<News>) => {
        if (message.kind === 'loaded') child.send(settings);
        else if (message.kind === 'listening') resolve(message.url);
        else if (message.kind === 'log') onLog(message.level, message.line);
        else onNews(message.news);
      });
    });
  }

  get pid(): number | undefined {
    return this.child.pid;
  }

  freeze(): void {
    this.child.kill('SIGSTOP');
  }

  thaw(): void {
    this.child.kill('SIGCONT');
  }

  /** The signal is sent before this returns. */
  kill(): Promise<void> {
    return endProcess(this.child, 'SIGKILL');
  }

  /** Resolves once the app has closed in good order. */
  terminate(): Promise<void> {
    return endProcess(this.child, 'SIGTERM');
  }

  close(): Promise<void> {
    return this.kill();
  }
}
