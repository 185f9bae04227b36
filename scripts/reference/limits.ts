// The fixed limits: each constant or property in libs/ whose doc comment has `@limit`, followed by what it bounds.
import { readFileSync } from 'node:fs';
import ts from 'typescript';
import { sourcesOf } from './comments.js';
import { table } from './table.js';

/** Each heading, with the rooms whose limits stand under it. */
const HEADINGS = {
  'Documents and memory': ['protocol', 'platform', 'config'],
  'Serving agents': ['server', 'nest'],
  'Calling agents': ['agents', 'net'],
  'A2A-T content': ['content'],
  Centers: ['centers'],
  'Workflows and runs': ['workflow', 'engine'],
  PostgreSQL: ['durable'],
  'The inspector': ['inspector'],
  'The testing kit': ['testing'],
};

type Unit = readonly [size: number, one: string, several?: string];

const times = (second: number): Unit[] => [
  [86_400 * second, 'day', 'days'],
  [3600 * second, 'hour', 'hours'],
  [60 * second, 'minute', 'minutes'],
  [second, 's'],
  [second / 1000, 'ms'],
];

/** The end of a limit's name says what it counts. The largest unit that divides its value is shown. */
const UNITS: [RegExp, Unit[]][] = [
  [/(_MS|Ms)$/, times(1000)],
  [/seconds$/i, times(1)],
  [
    /bytes$/i,
    [
      [1024 * 1024, 'MiB'],
      [1024, 'KiB'],
      [1, 'bytes'],
    ],
  ],
  [/(chars|length)$/i, [[1, 'characters']]],
];

export default () =>
  Object.entries(HEADINGS)
    .map(([heading, rooms]) => ({ heading, rows: rooms.flatMap(sourcesOf).flatMap(limitsIn) }))
    .filter(({ rows }) => rows.length > 0)
    .map(({ heading, rows }) => `### ${heading}\n\n${table(['Limit', 'Value'], rows)}`)
    .join('\n\n');

function limitsIn(path: string): string[][] {
  const text = readFileSync(path, 'utf8');
  if (!text.includes('@limit')) return [];
  const rows: string[][] = [];
  const visit = (node: ts.Node) => {
    if ((ts.isVariableDeclaration(node) || ts.isPropertyAssignment(node)) && node.initializer) {
      const tag = ts.getJSDocTags(node).find(({ tagName }) => tagName.text === 'limit');
      if (tag)
        rows.push([ts.getTextOfJSDocComment(tag.comment)!, shown(node.name.getText(), valueOf(node.initializer))]);
    }
    node.forEachChild(visit);
  };
  visit(ts.createSourceFile(path, text, ts.ScriptTarget.Latest, true));
  return rows;
}

/** A limit is a product of numbers and of other constants of its file. */
function valueOf(node: ts.Expression): number {
  if (ts.isNumericLiteral(node)) return Number(node.text);
  if (ts.isBinaryExpression(node) && node.operatorToken.kind === ts.SyntaxKind.AsteriskToken)
    return valueOf(node.left) * valueOf(node.right);
  const { statements, fileName } = node.getSourceFile();
  const constant = statements
    .filter(ts.isVariableStatement)
    .flatMap(({ declarationList }) => declarationList.declarations)
    .find(({ name }) => name.getText() === node.getText());
  if (constant?.initializer) return valueOf(constant.initializer);
  throw new Error(`${fileName}: a @limit cannot be read from ${node.getText()}`);
}

function shown(name: string, value: number): string {
  const units = UNITS.find(([ending]) => ending.test(name))?.[1];
  const [size, one, several = one] = units?.find(([size]) => Number.isInteger(value / size)) ?? [1, ''];
  return `${(value / size).toLocaleString('en')} ${value === size ? one : several}`.trim();
}
