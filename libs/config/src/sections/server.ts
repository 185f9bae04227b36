import { integer, seconds } from '../setting.js';

/** The `server` keys for the life of tasks. */
export const serverSection = {
  taskTimeoutSeconds: seconds('How long one call of `handle` may take. 0 is no limit.', 0).or(3600),
  shutdownGraceSeconds: seconds('How long live tasks may go on once the app is closing.', 0).or(20),
  maxLiveTasks: integer('Tasks that have not ended. Past it, a new one gets 429.').or(10_000),
  maxStoredTasks: integer('Ended tasks that the in-memory store keeps; the oldest go first.').or(10_000),
  maxStreams: integer('Open streams. Past it, a new one gets 429.').or(10_000),
};
