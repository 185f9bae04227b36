import type { ErrorEntry } from '../../libs/protocol/src/error-codes/entry.js';
import { ERROR_CODES, ERROR_GROUPS, statusesOf } from '../../libs/protocol/src/index.js';
import { code, table } from './table.js';

const COLUMNS: Record<string, (name: string, entry: ErrorEntry) => string | number | undefined> = {
  Code: (name) => code(name),
  Meaning: (_, { meaning }) => meaning,
  HTTP: (name) => statusesOf(name)?.http,
  gRPC: (name, { caller }) => (caller === 'refusal' ? code(statusesOf(name)!.name) : undefined),
  'JSON-RPC': (_, { jsonRpc }) => jsonRpc,
  'A caller sees': (_, { caller, refusedAs }) =>
    refusedAs ? code(`a2a.${refusedAs.toLowerCase()}`) : caller && `the ${caller}`,
};

export default () =>
  Object.entries(ERROR_GROUPS)
    .map(([title, group]) => `## ${title}\n\n${groupTable(Object.keys(group))}`)
    .join('\n\n');

/** Has only the columns that say something of these codes. */
function groupTable(names: readonly string[]): string {
  const cell = (heading: string, name: string) => String(COLUMNS[heading]!(name, ERROR_CODES.get(name)!) ?? '');
  const headings = Object.keys(COLUMNS).filter((heading) => names.some((name) => cell(heading, name)));
  return table(
    headings,
    names.map((name) => headings.map((heading) => cell(heading, name))),
  );
}
