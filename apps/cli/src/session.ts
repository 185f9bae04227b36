import { addAbortSignal, type Readable } from 'node:stream';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import type { A2atLogger } from '../../../libs/platform/src/index.js';
import { A2atError } from '../../../libs/protocol/src/index.js';

/** The process, as the commands see it. */
export interface Terminal {
  readonly stdin: Readable & { readonly isTTY?: boolean; setRawMode?(raw: boolean): unknown };
  readonly stdout: { write(text: string): unknown };
  readonly stderr: { write(text: string): unknown };
  readonly env: Readonly<Record<string, string | undefined>>;
  /** Aborts on Ctrl-C. */
  readonly signal: AbortSignal;
}

export const USAGE = 'cli.usage';
export const usageError = (message: string) => new A2atError(USAGE, message);

const MAX_STDIN_BYTES = 4 * 1024 * 1024;

/** One command's input and output. Results go to stdout, and progress and logs to stderr. */
export class Session {
  readonly logger: A2atLogger;
  private isMidLine = false;

  constructor(
    readonly terminal: Terminal,
    readonly options: { readonly json?: boolean; readonly verbose?: boolean; readonly config?: string | false },
  ) {
    const always = (line: string) => this.warn(line);
    const ifVerbose = options.verbose ? always : () => undefined;
    // A command reports its own failures, so only the warnings that add something are shown unasked.
    const warn = (line: string) => (/^(INSECURE_TLS|PLAINTEXT_LOGIN|CONFIG) /.test(line) ? always : ifVerbose)(line);
    this.logger = { debug: ifVerbose, info: ifVerbose, warn, error: always };
  }

  get signal(): AbortSignal {
    return this.terminal.signal;
  }

  /** Text for people, unless `--json` is given. */
  print(text: string): void {
    this.endLine();
    this.write(`${text}\n`);
  }

  /** Like `print`, for a chunk of a text that may go on. */
  write(text: string): void {
    if (this.options.json || !text) return;
    this.terminal.stdout.write(printable(text));
    this.isMidLine = !text.endsWith('\n');
  }

  endLine(): void {
    if (this.isMidLine) this.write('\n');
  }

  /** One line of JSON, if `--json` is given. */
  emit(value: unknown): void {
    if (this.options.json) this.terminal.stdout.write(`${printable(JSON.stringify(value))}\n`);
  }

  progress(text: string): void {
    if (!this.options.json) this.warn(oneLine(text));
  }

  warn(text: string): void {
    this.endLine();
    this.terminal.stderr.write(`${printable(text)}\n`);
  }

  /** All of stdin, without the line end that `echo` adds. */
  async readInput(): Promise<string> {
    const chunks: Buffer[] = [];
    let size = 0;
    for await (const chunk of addAbortSignal(this.signal, this.terminal.stdin) as AsyncIterable<Buffer>) {
      if ((size += chunk.length) > MAX_STDIN_BYTES) throw usageError('The input is larger than 4 MiB');
      chunks.push(chunk);
    }
    const text = legacyHookDecode(Buffer.concat(chunks));
    if (text.includes('\uFFFD')) throw usageError('The input is not UTF-8 text');
    return text.replace(/\r?\n$/, '');
  }
}

/** A peer's text must not drive the terminal. The escapes are JSON's, so JSON stays valid. */
function printable(text: string): string {
  return text
    .replaceAll('\r\n', '\n')
    .replace(/(?![\n\t])\p{Cc}/gu, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

export const oneLine = (text: string) => text.replace(/\s+/g, ' ').trim();

/** `TASK_STATE_INPUT_REQUIRED` as `input-required`. */
export const stateWord = (state: string) => state.replace('TASK_STATE_', '').replaceAll('_', '-').toLowerCase();
