import ts from 'typescript';
import { ENTRY_POINTS, isHidden, publicSymbols, type PublicSymbol } from './public-symbols.js';
import { code, table } from './table.js';

const printer = ts.createPrinter({ removeComments: true });
const MAX_SHOWN_VALUE = 120;

export default function api(): string {
  const symbols = publicSymbols();
  // Two entry points may each have a type of one name, and a repeated heading's anchor is numbered.
  const anchorOf = (symbol: PublicSymbol) => {
    const repeat = symbols.filter(({ name }) => name === symbol.name).indexOf(symbol);
    return symbol.name.toLowerCase() + (repeat > 0 ? `-${repeat}` : '');
  };
  const index = Object.keys(ENTRY_POINTS).map((entryPoint) => [
    code(entryPoint),
    symbols
      .filter(({ entryPoints }) => entryPoints.includes(entryPoint))
      .map((symbol) => `[${symbol.name}](#${anchorOf(symbol)})`)
      .join(', '),
  ]);
  return [table(['Entry point', 'Exports'], index), ...symbols.map(section)].join('\n\n');
}

function section({ name, declarations, entryPoints }: PublicSymbol): string {
  const origin = entryPoints.length > 0 ? `From ${entryPoints.map(code).join(', ')}.` : 'Not exported.';
  const rows = declarations.flatMap(membersOf).map((member) => [code(signatureOf(member)), commentOf(member)]);
  const comments = declarations.map(commentOf);
  const heads = declarations.map(headOf).filter(Boolean).map(code);
  const members = rows.length > 0 ? table(['Member', 'Meaning'], rows) : '';
  return [`## ${name}`, [...comments, origin].filter(Boolean).join(' '), ...heads, members]
    .filter(Boolean)
    .join('\n\n');
}

/** What a declaration says beyond its name and its members. */
function headOf(node: ts.Declaration): string {
  if (ts.isInterfaceDeclaration(node) || ts.isClassDeclaration(node))
    return node.heritageClauses?.map(textOf).join(' ') ?? '';
  if (ts.isTypeAliasDeclaration(node)) return textOf(node.type);
  return objectOf(node) ? '' : signatureOf(node);
}

function membersOf(node: ts.Declaration): ts.Declaration[] {
  if (ts.isTypeAliasDeclaration(node)) return documentedIn(node.type);
  const members: readonly ts.Declaration[] =
    ts.isInterfaceDeclaration(node) || ts.isClassDeclaration(node) ? node.members : (objectOf(node)?.properties ?? []);
  const properties = members
    .filter(ts.isConstructorDeclaration)
    .flatMap((constructor) =>
      constructor.parameters.filter((each) => ts.isParameterPropertyDeclaration(each, constructor)),
    );
  return [...members, ...properties].filter((member) => !isHidden(member));
}

/** The members of a union or an intersection that have a comment. The type's own text shows the others. */
function documentedIn(node: ts.Node): ts.Declaration[] {
  const found: ts.Declaration[] = ts.isTypeElement(node) && commentOf(node) && !isHidden(node) ? [node] : [];
  node.forEachChild((child) => void found.push(...documentedIn(child)));
  return found;
}

function objectOf(node: ts.Declaration): ts.ObjectLiteralExpression | undefined {
  let value = ts.isVariableDeclaration(node) ? node.initializer : undefined;
  while (value && (ts.isAsExpression(value) || ts.isSatisfiesExpression(value))) value = value.expression;
  return value && ts.isObjectLiteralExpression(value) ? value : undefined;
}

function signatureOf(node: ts.Declaration): string {
  const { name, questionToken, type, initializer } = node as Partial<ts.PropertyDeclaration>;
  const isStatic = ts.getCombinedModifierFlags(node) & ts.ModifierFlags.Static;
  const label = `${isStatic ? 'static ' : ''}${name ? textOf(name) : ''}${questionToken ? '?' : ''}`;
  const callable = ts.isAccessor(node) ? undefined : [node, initializer].find(ts.isFunctionLike);
  if (callable) {
    const parameters = callable.parameters.map(parameterOf).join(', ');
    const result = callable.type ? `: ${textOf(callable.type)}` : '';
    return `${ts.isConstructorDeclaration(node) ? 'constructor' : label}(${parameters})${result}`;
  }
  if (type) return `${label}: ${textOf(type)}`;
  const value = initializer && textOf(initializer);
  return value && value.length <= MAX_SHOWN_VALUE ? `${label} = ${value}` : label;
}

function parameterOf({ dotDotDotToken, name, questionToken, initializer, type }: ts.ParameterDeclaration): string {
  const label = `${dotDotDotToken ? '...' : ''}${ts.isIdentifier(name) ? name.text : 'options'}`;
  return `${label}${questionToken || initializer ? '?' : ''}${type ? `: ${textOf(type)}` : ''}`;
}

function commentOf(node: ts.Declaration): string {
  const comment = ts.getJSDocCommentsAndTags(node).findLast(ts.isJSDoc);
  const deprecation = ts.getJSDocDeprecatedTag(node);
  return [
    ts.getTextOfJSDocComment(comment?.comment),
    deprecation && `**Deprecated.** ${ts.getTextOfJSDocComment(deprecation.comment)}`,
  ]
    .filter(Boolean)
    .join(' ');
}

const textOf = (node: ts.Node) =>
  printer
    .printNode(ts.EmitHint.Unspecified, node, node.getSourceFile())
    .replace(/\breadonly /g, '')
    .replace(/\s+/g, ' ')
    .trim();
