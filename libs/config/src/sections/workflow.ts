import { existsSync } from 'node:fs';
import { boolean, integer, object, path, seconds, text, type Conflict, type ValuesOf } from '../setting.js';

export const workflowSection = {
  localEnabled: boolean('Take workflows from `local-path`, and never from the center.').or(false),
  localPath: path(
    'A PSOP file, or a folder of them, read and checked at start-up. A run names one by its id, name or file name.',
    { mustExist: false },
  ).or('config/workflows/'),
  lang: text('The `language` that callbacks are given, where a run names none.').or('zh'),
  taskTimeoutSeconds: seconds(
    'The deadline of one subtask (`onTask`, sending and negotiation together) or route decision. Under `max-concurrent-calls` the time starts anew at the send. By default `agents.send-timeout-seconds`.',
  ),
  policies: object<Readonly<Record<string, object>>>(
    "Steps' policies by workflow id and then step name, laid over those in the PSOP. A name that is no step fails the run before it begins, or the boot for a local workflow.",
  ),
  maxLiveRuns: integer(
    "Runs in progress on one replica, parked ones aside. Past it, a new one fails with `workflow.busy`, but a dead replica's are still adopted.",
  ).or(10_000),
  maxStoredRuns: integer(
    'Ended runs that are kept in memory, with their run ids, without `store.url`; the oldest go first.',
  ).or(1000),
  maxStoredBytes: integer('The estimated size of those ended runs.').or(256 * 1024 * 1024),
  maxReplayedEvents: integer("A run's latest events that a late subscriber is given.").or(1000),
};

export function workflowConflicts({ localEnabled, localPath }: ValuesOf<typeof workflowSection>): (Conflict | false)[] {
  const fix = `nothing is at ${localPath}; correct the path, or turn local-enabled off`;
  return [localEnabled && !existsSync(localPath) && { key: 'localPath', fix }];
}
