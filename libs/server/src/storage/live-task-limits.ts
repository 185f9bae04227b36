import type { Shares } from '../../../platform/src/index.js';
import { sharesOf } from '../caller-shares.js';
import type { ServerSettings } from '../server-settings.js';
import { busyError, shareError } from './task-repository.js';

/** Holds the tasks that have not ended to `max-live-tasks` and `max-live-bytes`, and each caller to its share of both. */
export class LiveTaskLimits {
  private tasks = 0;
  private bytes = 0;
  private readonly taskShares: Shares;
  private readonly byteShares: Shares;

  constructor(private readonly settings: ServerSettings) {
    this.taskShares = sharesOf(settings, 'maxLiveTasks');
    this.byteShares = sharesOf(settings, 'maxLiveBytes');
  }

  /** Throws if the agent has no room for another task. */
  checkRoom(): void {
    const { maxLiveTasks, maxLiveBytes } = this.settings;
    if (this.tasks >= maxLiveTasks) throw busyError('live tasks', maxLiveTasks);
    if (this.bytes >= maxLiveBytes) throw busyError('bytes of live tasks', maxLiveBytes);
  }

  /** Throws if a task of this size would take its caller past its share. */
  checkShare(holder: string | undefined, bytes: number): void {
    const { maxLiveTasks, maxLiveBytes } = this.settings;
    if (!this.taskShares.allows(holder, 1, maxLiveTasks - this.tasks)) throw shareError('live tasks');
    if (!this.byteShares.allows(holder, bytes, maxLiveBytes - this.bytes)) throw shareError('bytes of live tasks');
  }

  /** Counts tasks and bytes in or, with negative numbers, out. */
  add(holder: string | undefined, tasks: number, bytes: number): void {
    this.tasks += tasks;
    this.bytes += bytes;
    if (tasks !== 0) this.taskShares.add(holder, tasks);
    this.byteShares.add(holder, bytes);
  }
}
