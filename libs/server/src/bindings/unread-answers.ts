import type { IncomingMessage, ServerResponse } from 'node:http';
import { Holding, memoryBudget, SMALL_BYTES } from '../../../platform/src/index.js';
import { isFull } from './open-responses.js';

/** Less than this fits in a socket's buffer, which the limit on streams bounds. */
export const MIN_HELD_BYTES = SMALL_BYTES / 4;

export const isReadOperation = (operation: string | undefined): boolean =>
  /^(Get|List|Subscribe)/.test(operation ?? '');

/**
 * Room for an answer until its caller has read it; nothing where there is none. The answer to a write is never
 * refused, since a 429 says that nothing was done.
 */
export function holdAnswer(size: number, holder: string | undefined, mayRefuse: boolean): Holding | undefined {
  const holding = new Holding(holder);
  // Its bytes wait outside the heap. So capped, any task that fits the budget can also be read.
  const bytes = Math.min(size, Math.floor(memoryBudget.limit / 8));
  return (mayRefuse ? holding.carry(bytes) : holding.set(bytes)) ? holding : undefined;
}

/** Calls the listener, perhaps twice, when the response has been sent or never will be. */
export function onceOver({ socket }: IncomingMessage, response: ServerResponse, listener: () => void): void {
  if (socket.destroyed || response.destroyed) return listener();
  response.on('close', listener);
  if (response.socket) return;
  // It waits behind another on its connection, and gets no event if that closes first.
  socket.setMaxListeners(0).on('close', listener);
  response.on('close', () => socket.off('close', listener));
}

/** Call it just after the write. */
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
