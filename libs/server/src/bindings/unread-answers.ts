import type { IncomingMessage, ServerResponse } from 'node:http';
import { Holding, memoryBudget, SMALL_BYTES } from '../../../platform/src/index.js';
import { isFull } from './open-responses.js';

/** A smaller answer is not counted. It fits in a socket's buffer, and the limit on streams bounds those. */
export const MIN_HELD_BYTES = SMALL_BYTES / 4;

export const isReadOperation = (operation: string | undefined): boolean =>
  /^(Get|List|Subscribe)/.test(operation ?? '');

/**
 * Reserves memory for an answer until its caller has read it, or returns undefined where there is none. The answer to a
 * write must never be refused, since a 429 tells the caller that nothing was done.
 */
export function holdAnswer(size: number, holder: string | undefined, mayRefuse: boolean): Holding | undefined {
  const holding = new Holding(holder);
  // The answer's bytes wait outside the heap. The cap ensures that any task that fits the budget can also be read.
  const bytes = Math.min(size, Math.floor(memoryBudget.limit / 8));
  return (mayRefuse ? holding.carry(bytes) : holding.set(bytes)) ? holding : undefined;
}

/** Calls the listener, perhaps twice, when the response has been sent or never will be. */
export function onceOver({ socket }: IncomingMessage, response: ServerResponse, listener: () => void): void {
  if (socket.destroyed || response.destroyed) return listener();
  response.on('close', listener);
  if (response.socket) return;
  // A pipelined response that waits behind another gets no event if their connection closes first.
  socket.setMaxListeners(0).on('close', listener);
  response.on('close', () => socket.off('close', listener));
}

/** Releases the memory once the response has drained. Call it just after the write. */
export function releaseOnceRead(holding: Holding, response: ServerResponse): void {
  const { socket } = response.req;
  const queuedOn = response.socket ? undefined : socket;
  if (!isFull(response) || socket.destroyed) return holding.release();
  const release = () => {
    response.off('drain', release).off('close', release);
    queuedOn?.off('close', release);
    holding.release();
  };
  response.on('drain', release).on('close', release);
  queuedOn?.on('close', release);
}
