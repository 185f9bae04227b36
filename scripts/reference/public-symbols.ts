import { resolve } from 'node:path';
import ts from 'typescript';

export const ENTRY_POINTS = {
  'nestjs-a2at': 'libs/nest/src/public.ts',
  'nestjs-a2at/engine': 'libs/engine/src/public.ts',
  'nestjs-a2at/content': 'libs/content/src/public.ts',
  'nestjs-a2at/testing': 'libs/testing/src/public.ts',
};

export interface PublicSymbol {
  readonly name: string;
  readonly declarations: readonly ts.Declaration[];
  /** Empty for a type that is not exported, but that a public signature uses. */
  readonly entryPoints: string[];
}

export const isHidden = (node: ts.Declaration) =>
  (ts.getCombinedModifierFlags(node) & ts.ModifierFlags.NonPublicAccessibilityModifier) !== 0 ||
  ts.getJSDocTags(node).some(({ tagName }) => tagName.text === 'internal');

/** What the entry points export, and the types that those signatures name. */
export function publicSymbols(): PublicSymbol[] {
  const options = { module: ts.ModuleKind.NodeNext, noLib: true, types: [] };
  const host = ts.createCompilerHost(options);
  // Only our own declarations are needed, and reading the dependencies' would take ten times as long.
  host.fileExists = (path) => !path.includes('node_modules') && ts.sys.fileExists(path);
  const program = ts.createProgram(Object.values(ENTRY_POINTS), options, host);
  const checker = program.getTypeChecker();
  const target = (symbol: ts.Symbol) =>
    symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;
  const found = new Map<ts.Symbol, PublicSymbol>();
  const add = (symbol: ts.Symbol, name = symbol.name) =>
    found.get(symbol) ??
    found.set(symbol, { name, declarations: symbol.declarations ?? [], entryPoints: [] }).get(symbol)!;

  for (const [entryPoint, path] of Object.entries(ENTRY_POINTS)) {
    const module = checker.getSymbolAtLocation(program.getSourceFile(resolve(path))!)!;
    for (const symbol of checker.getExportsOfModule(module))
      add(target(symbol), symbol.name).entryPoints.push(entryPoint);
  }

  const addTypesNamedIn = (node: ts.Node): void => {
    if (ts.isBlock(node) || ((ts.isClassElement(node) || ts.isTypeElement(node)) && isHidden(node))) return;
    const name = ts.isTypeReferenceNode(node)
      ? node.typeName
      : ts.isExpressionWithTypeArguments(node) && node.expression;
    const symbol = name && checker.getSymbolAtLocation(name);
    if (symbol && target(symbol).declarations?.some(isPlainType)) add(target(symbol));
    node.forEachChild(addTypesNamedIn);
  };
  // A Map's iterator also visits what is added meanwhile.
  for (const { declarations } of found.values()) declarations.forEach(addTypesNamedIn);
  return [...found.values()].sort((a, b) => a.name.localeCompare(b.name, 'en'));
}

/** The settings' types are left to the configuration reference. */
const isPlainType = (node: ts.Declaration) =>
  (ts.isInterfaceDeclaration(node) || ts.isTypeAliasDeclaration(node)) &&
  !isHidden(node) &&
  !node.getSourceFile().fileName.includes('libs/config/');
