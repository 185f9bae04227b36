import { boolean, integer, path, seconds, texts, type Conflict, type ValuesOf } from '../setting.js';

const MIB = 1024 * 1024;

/** The `server` keys for the life of tasks. */
export const serverSection = {
  taskTimeoutSeconds: seconds(
    "How long one call of an agent's method may take before its task fails. 0 is no limit.",
    0,
  ).or(3600),
  inputTimeoutSeconds: seconds('How long a task waits for its caller before it fails. 0 is no limit.', 0).or(3600),
  replyWindowSeconds: seconds(
    'How long a silent handler has to `reply` before a caller that does not block is told of a task.',
    0,
  ).or(0.025),
  shutdownGraceSeconds: seconds(
    'How long live tasks and runs may go on once the app is closing. Then they fail, or are handed to another replica.',
    0,
  ).or(20),
  deduplicateMessages: boolean('Answer a message that its caller sends again with the task that it made.').or(true),
  maxLiveTasks: integer(
    "One agent's tasks that have not ended, with those that wait for their caller where tasks are in memory. Past it, a new one gets 429.",
  ).or(10_000),
  maxLiveBytes: integer(
    "The size of one agent's live tasks in memory, estimated at one byte a character. Past it, a new one gets 429.",
  ).or(1024 * MIB),
  maxStoredTasks: integer('The ended tasks that one agent keeps in memory; the oldest go first.').or(10_000),
  maxStoredBytes: integer('The size of the ended tasks that one agent keeps in memory; the oldest go first.').or(
    256 * MIB,
  ),
  maxTaskBytes: integer("The size of one task's messages and artifacts. Past it, the task fails.").or(64 * MIB),
  maxStreams: integer("One agent's open streams. Past it, a new one gets 429.").or(10_000),
  maxStreamBacklogBytes: integer(
    'The size of the events that a stream or a webhook has yet to take; for a stream, appended chunks do not count. Past it, the stream ends or the webhook loses its waiting updates, and the task goes on.',
  ).or(16 * MIB),
  pushNotifications: {
    enabled: boolean("Send task updates to callers' webhooks.").or(false),
    allowedTargets: texts('Where webhooks may be: host names, `*.example.com`, addresses and CIDR ranges.'),
    caCertsPath: path(
      "The CAs that sign webhooks' certificates, in PEM, in place of Node's. A change to the file holds for new connections.",
    ),
    timeoutSeconds: seconds('How long one delivery may take.').or(10),
    maxAttempts: integer(
      'The tries at one update, after a timeout, a connection error, 408, 429 or 5xx. The pauses are random, up to 250 ms at first and twice as long each time, or up to a minute where `Retry-After` asks. An update that still fails is logged and skipped.',
      1,
      10,
    ).or(3),
    maxConfigsPerTask: integer('The webhooks of one task. One more gets 400.').or(10),
  },
};

export function serverConflicts({ pushNotifications: push }: ValuesOf<typeof serverSection>): (Conflict | false)[] {
  const hasNoTarget = push.enabled && push.allowedTargets.length === 0;
  return [hasNoTarget && { key: 'pushNotifications.enabled', fix: 'also set allowed-targets' }];
}
