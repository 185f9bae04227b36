import { statSync } from 'node:fs';
import { log, type A2atLogger } from '../../platform/src/index.js';
import { messageOf } from '../../protocol/src/index.js';

const ROTATION_CHECK_MS = 1_000;

/**
 * A value loaded from files, and loaded again once they have changed. The files are looked at on use, at most once a
 * second. `stat` follows symbolic links, so this sees Kubernetes' swap of `..data`, which a file watcher misses.
 */
export class RotatingFiles<T> {
  #value: T;
  private version: string;
  private failedVersion: string | undefined;
  private checkedAt = performance.now();

  /** The first load throws to the caller. A later one that fails is logged, and the last good value stays. */
  constructor(
    private readonly paths: readonly string[],
    private readonly load: () => T,
    private readonly logger: A2atLogger,
  ) {
    this.version = versionOf(paths);
    this.#value = load();
  }

  /** Returns the same value until the files change. */
  current(): T {
    if (this.paths.length > 0 && performance.now() - this.checkedAt >= ROTATION_CHECK_MS) this.refresh();
    return this.#value;
  }

  private refresh(): void {
    this.checkedAt = performance.now();
    const version = versionOf(this.paths);
    if (version === this.version) return;
    try {
      this.#value = this.load();
      this.version = version;
      log(this.logger, 'info', 'FILES_RELOADED', { files: this.paths });
    } catch (error) {
      // The next check loads again even if the files are the same, since the cause may pass. The failure is logged
      // once.
      if (version === this.failedVersion) return;
      this.failedVersion = version;
      log(this.logger, 'error', 'RELOAD_FAILED', {
        reason: messageOf(error),
        action: 'the last good files stay in use',
      });
    }
  }
}

function versionOf(paths: readonly string[]): string {
  const versions = paths.map((path) => {
    try {
      const { ino, size, mtimeMs, ctimeMs } = statSync(path);
      return `${ino}/${size}/${mtimeMs}/${ctimeMs}`;
    } catch (error) {
      return (error as NodeJS.ErrnoException).code;
    }
  });
  return versions.join();
}
