import type { ServerResponse } from 'node:http';
import type { Writable } from 'node:stream';
import { atMost } from '../../../platform/src/index.js';

/** How long the last bytes of a response may take once the app is closing. */
export const FLUSH_MS = 1_000;

/** Resolves once the stream takes writes again or is gone. `onStall` must end the stream. */
export function drained(stream: Writable, stallMs: number, onStall: () => void): Promise<void> {
  return new Promise((resolve) => {
    const done = () => {
      clearTimeout(timer);
      stream.off('drain', done).off('close', done);
      resolve();
    };
    const timer = setTimeout(() => (onStall(), done()), stallMs);
    stream.on('drain', done).on('close', done);
  });
}

/** Whether the response's buffer is full. An HTTP/2 response has that flag on its stream. */
export const isFull = (response: ServerResponse): boolean =>
  ((response as { stream?: Writable }).stream ?? response).writableNeedDrain;

/** Under the `compression` middleware, bytes leave only on a flush. */
const flush = (response: ServerResponse): void => (response as { flush?(): void }).flush?.();

/** The responses in progress. One timer sends the heartbeats of all streams, and runs only while there is one. */
export class OpenResponses {
  private readonly open = new Set<ServerResponse>();
  private readonly streams = new Set<ServerResponse>();
  private heartbeat: NodeJS.Timeout | undefined;
  private onEmpty: (() => void) | undefined;
  private readonly onClose: (this: ServerResponse) => void;

  constructor(private readonly heartbeatMs: number) {
    const forget = (response: ServerResponse) => this.forget(response);
    this.onClose = function () {
      forget(this);
    };
  }

  add(response: ServerResponse): void {
    this.open.add(response);
    response.on('close', this.onClose);
  }

  has(response: ServerResponse): boolean {
    return this.open.has(response);
  }

  keepAlive(response: ServerResponse): void {
    if (this.heartbeatMs === 0 || !this.open.has(response)) return;
    this.streams.add(response);
    this.heartbeat ??= setInterval(() => this.beat(), this.heartbeatMs);
  }

  /** Waits for the responses to finish, and cuts those that do not. */
  async close(): Promise<void> {
    if (this.open.size === 0) return;
    await atMost(FLUSH_MS, new Promise<void>((resolve) => (this.onEmpty = resolve)));
    for (const response of this.open) response.destroy();
  }

  private beat(): void {
    for (const response of this.streams) {
      if (!response.headersSent || response.writableEnded || isFull(response)) continue;
      response.write(': heartbeat\n\n');
      flush(response);
    }
  }

  private forget(response: ServerResponse): void {
    this.open.delete(response);
    if (this.streams.delete(response) && this.streams.size === 0) {
      clearInterval(this.heartbeat);
      this.heartbeat = undefined;
    }
    if (this.open.size === 0) this.onEmpty?.();
  }
}
