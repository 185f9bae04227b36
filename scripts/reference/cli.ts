// The commands of `a2at`, from commander's definitions.
import { Command, type Argument, type Option } from 'commander';
import { addCommands } from '../../apps/cli/src/program.js';
import { code, table } from './table.js';

/** An option that this many commands have is listed once for them all. */
const SHARED_BY = 3;

export default () => {
  const program = new Command('a2at');
  addCommands(program, () => Promise.resolve());
  const commands = leavesOf(program);
  const usersOf = ({ flags, description }: Option) =>
    commands.filter(({ options }) => options.some((each) => each.flags === flags && each.description === description));
  const isShared = (option: Option) => usersOf(option).length >= SHARED_BY;

  const shared = new Map<string, Option[]>();
  for (const option of commands.flatMap(({ options }) => options).filter(isShared)) {
    const users = usersOf(option);
    const names = users.map((user) => code(nameOf(user))).join(', ');
    if (users[0]!.options.includes(option)) shared.set(names, [...(shared.get(names) ?? []), option]);
  }
  const sectionOf = (command: Command) => {
    const { registeredArguments: args, options } = command;
    const usage = code(['a2at', nameOf(command), ...args.map(usageOf)].join(' '));
    const own = [...args.filter(({ description }) => description), ...options.filter((option) => !isShared(option))];
    return [`### ${usage}`, sentence(command.description()), ...(own.length > 0 ? [tableOf(own)] : [])];
  };
  return [
    ...commands.flatMap(sectionOf),
    '### Shared options',
    'Every command takes these, and `--help`:',
    tableOf(program.options),
    ...[...shared].flatMap(([names, options]) => [`${names} take these:`, tableOf(options)]),
  ].join('\n\n');
};

const leavesOf = (command: Command): Command[] =>
  command.commands.length > 0 ? command.commands.flatMap(leavesOf) : [command];

const nameOf = (command: Command): string =>
  command.parent?.parent ? `${nameOf(command.parent)} ${command.name()}` : command.name();

function usageOf(argument: Argument): string {
  const name = `${argument.name()}${argument.variadic ? '...' : ''}`;
  return argument.required ? `<${name}>` : `[${name}]`;
}

const sentence = (text: string) => `${text.charAt(0).toUpperCase()}${text.slice(1)}.`;

function tableOf(entries: readonly (Argument | Option)[]): string {
  const rows = entries.map((entry) => [
    code('flags' in entry ? entry.flags : usageOf(entry)),
    [
      sentence(entry.description),
      entry.argChoices && `One of ${entry.argChoices.map(code).join(', ')}.`,
      typeof entry.defaultValue === 'number' && `By default ${entry.defaultValue}.`,
    ]
      .filter(Boolean)
      .join(' '),
  ]);
  return table(['Argument or option', 'Meaning'], rows);
}
