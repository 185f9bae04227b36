import { createRequire } from 'node:module';
import { Command, CommanderError, Option } from 'commander';
import { redactText } from '../../../libs/platform/src/index.js';
import { A2atError, messageOf } from '../../../libs/protocol/src/index.js';
import { positive, type Perform } from './options.js';
import { addRunsCommands } from './runs-commands.js';
import { Session, USAGE, type Terminal } from './session.js';

const EXIT = { fine: 0, failed: 1, usage: 2 };
const { version } = createRequire(import.meta.url)('nestjs-a2at/package.json') as { version: string };

/** Runs one command line, and resolves with its exit code. Each command is loaded only when it is used. */
export async function runCli(argv: readonly string[], terminal: Terminal): Promise<number> {
  const program = new Command('a2at')
    .addHelpText('after', '\nExit codes: 0 fine, 1 what was checked or run failed, 2 wrong usage.')
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({
      writeOut: (text) => terminal.stdout.write(text),
      writeErr: (text) => terminal.stderr.write(text),
    })
    .showHelpAfterError('(add --help for usage)')
    .exitOverride();

  let succeeded = true;
  let session: Session | undefined;
  addCommands(program, async (work) => {
    session = new Session(terminal, program.opts());
    succeeded = await work(session);
    session.endLine();
  });
  try {
    await program.parseAsync(argv, { from: 'user' });
    return succeeded ? EXIT.fine : EXIT.failed;
  } catch (error) {
    if (error instanceof CommanderError) {
      if (error.exitCode === 0) return EXIT.fine;
      const message = error.code === 'commander.help' ? 'Name a command' : error.message.replace(/^error: /, '');
      new Session(terminal, program.opts()).emit({ error: { code: USAGE, message, details: {} } });
      return EXIT.usage;
    }
    // Our own messages hold no secret, and masking them would garble advice such as "password: set it".
    const { code, message, details } = A2atError.is(error)
      ? error
      : new A2atError('unexpected', redactText(messageOf(error)));
    session?.emit({ error: { code, message, details } });
    session?.warn(`error: ${message} [${code}]`);
    return code === USAGE ? EXIT.usage : EXIT.failed;
  }
}

/** Every command, argument and option. The reference in the docs is made from them too. */
export function addCommands(program: Command, perform: Perform): void {
  program
    .description('Check, call and run A2A agents and A2A-T workflows.')
    .version(version)
    .option('--json', 'print JSON, one value per line')
    .option('-c, --config <file>', "the app's settings (default: A2AT_CONFIG, else config/a2at.yaml)")
    .option('--no-config', 'read no settings file')
    .option('-v, --verbose', 'log to stderr, with the redacted traffic to agents');

  program
    .command('validate')
    .description('check workflows, cards, settings and credentials files')
    .argument('<file...>', 'the files; the content of each tells its kind')
    .addOption(
      new Option(
        '--as <kind>',
        "the files' kind; a card is checked as a peer would read it, and an own-card may be partial",
      ).choices(['workflow', 'card', 'own-card', 'config', 'credentials']),
    )
    .action((files: string[], options: object) =>
      perform(async (session) => (await import('./commands/validate.js')).validate(session, files, options)),
    );

  program
    .command('graph')
    .description('print a workflow as a Mermaid flowchart, with its policies and failure edges')
    .argument('<psop>', 'a workflow file')
    .action((file: string) => perform(async (session) => (await import('./commands/graph.js')).graph(session, file)));

  calling(program.command('card'))
    .description("show an agent's card")
    .argument('<url|file>', "the agent's URL, or its card")
    .action((agent: string, options: object) =>
      perform(async (session) => (await import('./commands/card.js')).card(session, agent, options)),
    );

  calling(program.command('send'))
    .description('send an agent a task, and stream its answer')
    .argument('<url|file>', "the agent's URL, or its card")
    .argument('<text>', 'the message, or - to read up to 4 MiB from stdin')
    .option('--context <id>', 'go on in the context of an earlier task')
    .option('--task <id>', 'answer the question of this task')
    .action((agent: string, text: string, options: object) =>
      perform(async (session) => (await import('./commands/send.js')).send(session, agent, text, options)),
    );

  calling(program.command('tasks'))
    .description("list an agent's tasks, or cancel some")
    .argument('<url|file>', "the agent's URL, or its card")
    .addOption(new Option('--state <state>', 'list only tasks in this state').choices(STATES))
    .option('--limit <count>', 'list at most so many', positive(true), 100)
    .addOption(new Option('--cancel <id...>', 'cancel these tasks').conflicts('state'))
    .action((agent: string, options: { limit: number }) =>
      perform(async (session) => (await import('./commands/tasks.js')).tasks(session, agent, options)),
    );

  calling(program.command('run'))
    .description('run a workflow, with live progress')
    .argument('<psop>', 'a workflow file')
    .option(
      '--card <url|file>',
      "an agent's card or a folder of them, in place of the configured ones; repeatable",
      collect,
    )
    .addOption(
      new Option('--mock', 'run against up to 500 stand-in agents on loopback, and read no settings').conflicts('card'),
    )
    .option(
      '--fail <step[:item]>',
      "with --mock, fail each try of a step, or of one item: by its index from 0, its value or a field's value; repeatable",
      collect,
    )
    .option(
      '--items <[step=]list>',
      "a for_each step's items: a JSON or YAML file, a JSON array, or with --mock a count (by default 3); repeatable",
      collect,
    )
    .option('--intent <text>', 'what the run is about; it is added to each message')
    .option(
      '--allow <edge>',
      'take a conditional edge: from:target, target or all, of which the most exact wins; repeatable',
      collect,
    )
    .option('--deny <edge>', 'do not take a conditional edge, named as for --allow; repeatable', collect)
    .action((file: string, options: object) =>
      perform(async (session) => (await import('./commands/run.js')).run(session, file, options)),
    );

  addRunsCommands(program, perform);

  program
    .command('keygen')
    .description('print a new key for A2AT_CRED_KEY, or make the key that signs cards')
    .option('--signing <file>', 'write a signing key there unless the file exists, and print its JWKS')
    .option('--key-id <id>', "that key's id, as in server.signing.key-id; by default its thumbprint")
    .action((options: object) =>
      perform(async (session) => (await import('./commands/secrets.js')).keygen(session, options)),
    );

  program
    .command('encrypt')
    .description('encrypt a secret from a prompt or stdin, for the credentials file')
    .action(() => perform(async (session) => (await import('./commands/secrets.js')).encrypt(session)));

  program
    .command('doctor')
    .description('check each configured center and agent, and print the fix for each failure')
    .option('--send <text>', 'where an agent has no live task to watch for buffering, send it this one, and cancel it')
    .option(
      '--timeout <seconds>',
      "the deadline of each check; streaming has three times as long, and a center's search its configured one",
      positive(false),
      10,
    )
    .action((options: { timeout: number }) =>
      perform(async (session) => (await import('./doctor/doctor.js')).doctor(session, options)),
    );
}

const STATES = [
  'submitted',
  'working',
  'input-required',
  'auth-required',
  'completed',
  'failed',
  'canceled',
  'rejected',
];

/** The options of every command that calls agents. They win over the settings. */
function calling(command: Command): Command {
  return command
    .option('--ca <file>', 'the CAs to trust')
    .option('--credentials <file>', 'the credentials file, also for an agent that is not configured')
    .option('--no-ssl-verify', 'skip the check of the certificate chain')
    .addOption(new Option('--protocol <binding>', 'the binding to prefer').choices(['HTTP+JSON', 'JSONRPC', 'GRPC']))
    .option('--slash', 'call message/send in place of message:send')
    .option('--timeout <seconds>', 'the deadline of each call', positive(false));
}

const collect = (value: string, earlier: string[] = []) => [...earlier, value];
