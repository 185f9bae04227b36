import type { Client, ClientConfig } from 'pg';
import { requireChannelBinding } from './channel-binding.js';

/** A connection that is cut when the server does not answer in time. The driver's own timeout would leave it in use. */
export interface WatchedClient extends Client {
  /** How long each statement may take. */
  limitMs: number;
  /** Runs with each BEGIN. */
  transactionSetup: string | undefined;
  /** Gives the statement in progress, if any, only so much longer. */
  hurry(withinMs: number): void;
  /** Fails what is in progress. A pool drops the connection. */
  cut(): void;
}

/** The event of a connection whose statement has run out of time. */
export const MUTE = 'mute';

const GOODBYE_MS = 1000;

export type WatchedClientClass = new (config: ClientConfig, limitMs: number) => WatchedClient;

export function watchedClientClass(Base: typeof Client): WatchedClientClass {
  return class extends Base implements WatchedClient {
    transactionSetup: string | undefined;
    private timer: NodeJS.Timeout | undefined;
    private dueAt = Infinity;

    constructor(
      config: ClientConfig,
      public limitMs: number,
    ) {
      super(config);
      if (config.enableChannelBinding) requireChannelBinding(this);
      const rest = () => this.expectAnswer(Infinity);
      // A lost connection also fails its query, but an `error` event without a listener would end the process.
      this.on('error', rest).on('drain', rest).on('end', rest);
    }

    override query(statement: unknown, ...rest: unknown[]): never {
      this.expectAnswer(this.limitMs, () => this.emit(MUTE));
      const { transactionSetup } = this;
      const begins = transactionSetup && typeof statement === 'string' && statement.startsWith('BEGIN');
      const text = begins ? `${statement}; ${transactionSetup}` : statement;
      return super.query(text as string, ...(rest as [])) as never;
    }

    override end(...callback: unknown[]): never {
      this.expectAnswer(GOODBYE_MS);
      return super.end(...(callback as [])) as never;
    }

    hurry(withinMs: number): void {
      if (this.timer && performance.now() + withinMs < this.dueAt) this.expectAnswer(withinMs);
    }

    cut(): void {
      // DBOS tries a statement again after an error with this code.
      this.connection.stream.destroy(Object.assign(new Error('The database did not answer'), { code: 'ETIMEDOUT' }));
    }

    private expectAnswer(withinMs: number, onSilence?: () => void): void {
      clearTimeout(this.timer);
      this.timer = undefined;
      this.dueAt = performance.now() + withinMs;
      if (withinMs === Infinity) return;
      const giveUp = () => {
        if (this.timer !== timer) return;
        this.cut();
        onSilence?.();
      };
      // After a stall of this process the answer may be there, and it is read before an immediate runs.
      const timer = (this.timer = setTimeout(() => setImmediate(giveUp), withinMs).unref());
    }
  };
}
