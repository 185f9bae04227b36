import { A2atError } from '../../../protocol/src/index.js';
import type { TaskHost, TaskRepository, TaskStorage } from '../../../server/src/index.js';
import type { Database } from '../database/index.js';
import { PostgresTasks } from './postgres-tasks.js';

export interface PostgresTaskStorageOptions {
  /** Opened with `taskMigrations`, and closed after the servers. */
  readonly database: Database;
  readonly retentionSeconds: number;
  /** 64 hex digits. With it, push configs are stored encrypted. */
  readonly encryptionKey?: string;
  /**
   * Cancels whatever durable runs the task still has. It is called, at least once, for a task that was marked
   * resumable and then ended other than by completing.
   */
  readonly cancelRuns?: (taskId: string) => Promise<unknown>;
}

/** Keeps the tasks of an app's agents in PostgreSQL. */
export class PostgresTaskStorage implements TaskStorage {
  private readonly names = new Set<string>();

  constructor(private readonly options: PostgresTaskStorageOptions) {}

  open(host: TaskHost): TaskRepository {
    if (this.names.has(host.name)) {
      throw new A2atError('server.invalid_agent', `Two agents are named ${host.name}, so they would share their tasks`);
    }
    this.names.add(host.name);
    const { database, retentionSeconds, cancelRuns, encryptionKey } = this.options;
    return new PostgresTasks(host, { database, retentionSeconds, cancelRuns, encryptionKey }, () =>
      this.names.delete(host.name),
    );
  }

  get servedNames(): string[] {
    return [...this.names];
  }

  /** The tasks, of any agent, that a durable run backs. */
  async resumableIds(): Promise<string[]> {
    const text = 'SELECT id FROM a2at.tasks WHERE resumption IS NOT NULL';
    return (await this.options.database.query<{ id: string }>(text)).rows.map(({ id }) => id);
  }
}
