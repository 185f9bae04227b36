import type { ClientConfig } from 'pg';
import type { WatchedClientClass } from './watched-client.js';

const MAX_KEPT_STATEMENTS = 100;

/**
 * A connection for DBOS, each of whose steps repeats the same seven short statements. Planning them and waiting for
 * each answer costs more than running them, so the server keeps their plans, and a BEGIN travels with the read after it.
 * It must not go through a pooler, whose server sessions outlive their clients.
 */
export function thriftyClientClass(Base: WatchedClientClass): WatchedClientClass {
  return class extends Base {
    private readonly statementNames = new Map<string, string>();
    private heldBegin: string | undefined;

    constructor(config: ClientConfig, limitMs: number) {
      super({ ...config, pipeline: true }, limitMs);
    }

    override query(statement: unknown, ...rest: unknown[]): never {
      const text = typeof statement === 'string' ? statement : '';
      const begin = this.heldBegin;
      // Older versions of `pg` have no pipeline.
      if (!begin && this.pipeline && rest.length === 0 && /^BEGIN[ A-Z]*$/.test(text)) {
        this.heldBegin = text;
        return Promise.resolve() as never;
      }
      const name = Array.isArray(rest[0]) ? this.nameOf(text) : undefined;
      const send = (): unknown => super.query((name ? { text, name } : statement) as string, ...(rest as []));
      if (!begin) return send() as never;
      this.heldBegin = undefined;
      // A write waits for the answer: were the BEGIN to fail, the write would commit by itself.
      if (!text.startsWith('SELECT')) return super.query(begin).then(send) as never;
      this.connection.stream.cork();
      const answers = Promise.all([super.query(begin), send()]);
      this.connection.stream.uncork();
      return answers.then(([, answer]) => answer) as never;
    }

    private nameOf(text: string): string | undefined {
      const names = this.statementNames;
      if (names.has(text) || !text || names.size >= MAX_KEPT_STATEMENTS) return names.get(text);
      // A kept `SELECT *` fails once a newer replica's migration adds a column.
      if (!/(SELECT|RETURNING)\s+\*/i.test(text)) names.set(text, `a2at_${names.size}`);
      return names.get(text);
    }
  };
}
