import { boolean, integer, path, seconds, texts, type Conflict, type ValuesOf } from '../setting.js';

const MIB = 1024 * 1024;

/** The `server` keys for the life of tasks. */
export const serverSection = {
  taskTimeoutSeconds: seconds('How long one call of `handle` may take. 0 is no limit.', 0).or(3600),
  inputTimeoutSeconds: seconds('How long a task waits for its caller before it fails. 0 is no limit.', 0).or(3600),
  replyWindowSeconds: seconds(
    'How long a silent handler has to `reply` before a caller that does not block is told of a task.',
    0,
  ).or(0.025),
  shutdownGraceSeconds: seconds('How long live tasks may go on once the app is closing.', 0).or(20),
  deduplicateMessages: boolean('Answer a message that its caller sends again with the task that it made.').or(true),
  maxLiveTasks: integer('Tasks that have not ended. Past it, a new one gets 429.').or(10_000),
  maxLiveBytes: integer('The size of the live tasks in memory. Past it, a new one gets 429.').or(1024 * MIB),
  maxStoredTasks: integer('Ended tasks that the in-memory store keeps; the oldest go first.').or(10_000),
  maxStoredBytes: integer('The size of the ended tasks that the in-memory store keeps.').or(256 * MIB),
  maxTaskBytes: integer("The size of one task's messages and artifacts. Past it, the task fails.").or(64 * MIB),
  maxStreams: integer('Open streams. Past it, a new one gets 429.').or(10_000),
  maxStreamBacklogBytes: integer('The size of the events that a stream or a webhook has yet to take.').or(16 * MIB),
  pushNotifications: {
    enabled: boolean("Send task updates to callers' webhooks.").or(false),
    allowedTargets: texts('Where webhooks may be: host names, `*.example.com`, addresses and CIDR ranges.'),
    caCertsPath: path("The CAs that sign webhooks' certificates, in PEM, in place of Node's."),
    timeoutSeconds: seconds('How long one delivery may take.').or(10),
    maxAttempts: integer('Deliveries of one update to a webhook that does not answer 2xx.', 1, 10).or(3),
    maxConfigsPerTask: integer('Webhooks on one task.').or(10),
  },
};

export function serverConflicts({ pushNotifications: push }: ValuesOf<typeof serverSection>): (Conflict | false)[] {
  const hasNoTarget = push.enabled && push.allowedTargets.length === 0;
  return [hasNoTarget && { key: 'pushNotifications.enabled', fix: 'also set allowed-targets' }];
}
