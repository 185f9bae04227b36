import { Option, type Command } from 'commander';
import type { Runs } from './commands/runs.js';
import { positive, type Perform } from './options.js';

const STATES = ['running', 'suspended', 'succeeded', 'failed', 'cancelled'];

export function addRunsCommands(program: Command, perform: Perform): void {
  const group = program.command('runs').description("list and steer a running app's runs, through its console");
  /** `work` is given the arguments that follow the URL, and then the options. */
  const add = <Args extends unknown[]>(
    usage: string,
    about: string,
    work: (runs: Runs, ...args: Args) => Promise<void>,
  ) => {
    const command = group.command(usage);
    return command
      .description(about)
      .option('--token-file <file>', 'a file with the bearer token (default: the variable A2AT_TOKEN)')
      .option('--token-header <name>', 'send the bare token in this header, such as x-api-key')
      .option('--ca <file>', 'the CAs to trust')
      .option('--cert <file>', 'a client certificate')
      .option('--cert-key <file>', "that certificate's key")
      .option('--timeout <seconds>', 'the deadline of each call', positive(false), 30)
      .action((url: string, ...args: unknown[]) =>
        perform(async (session) => {
          const { withRuns } = await import('./commands/runs.js');
          return withRuns(session, url, command.opts(), (runs) => work(runs, ...(args as Args)));
        }),
      );
  };

  add('list <url>', 'list runs, newest first', (runs, flags: { limit: number }) => runs.list(flags))
    .addOption(new Option('--state <state>', 'only those in this state').choices(STATES))
    .option('--waiting', 'only those that wait for a person')
    .option('--workflow <id>', 'only those of this workflow')
    .option('--since <time>', 'only those begun since an ISO time, or an age such as 30m, 12h or 7d')
    .option('--text <text>', "find this in a run's intent, ids, workflow, caller or error")
    .option('--caller <id>', "only this caller's")
    .option('--tenant <tenant>', "that caller's tenant")
    .option('--limit <count>', 'list at most so many', positive(true), 50);
  add('show <url> <run>', "show a run's steps, waits and audit trail", (runs, id: string) => runs.show(id));
  add(
    'follow <url> <run>',
    "stream a run's events, past and live; exit with 1 unless it succeeds",
    (runs, id: string) => runs.follow(id),
  );
  add(
    'resume <url> <run> <key> [json]',
    'answer a wait with a JSON value, by default null',
    (runs, id: string, key: string, json?: string) => runs.resume(id, key, json),
  );
  add('cancel <url> <run>', "ask for a run's cancel, and do not wait for it", (runs, id: string) => runs.cancel(id));
  add(
    'retry <url> <run>',
    'retry a failed run from what failed',
    (runs, id: string, { resend }: { resend?: string[] }) => runs.retry(id, resend),
  ).option('--resend <taskId...>', 'send this work of unknown outcome again');
}
