import { readdirSync, readFileSync } from 'node:fs';
import ts from 'typescript';
import { ERROR_CODES, ERROR_GROUPS } from '../libs/protocol/src/index.js';

// A code's type allows any text, for the sake of hosts and peers, so the compiler cannot hold our own to the catalogue.

/** Texts that look like a code of ours, or stand where one would: span attributes, keys, and others' codes. */
const NO_CODES = [
  ...['a2a.agent', 'a2a.operation', 'a2a.context_id', 'a2a.task_id'],
  ...[
    'content.action',
    'content.conclusion',
    'content.<>',
    'llm.<>',
    'dispatch.key',
    'llm.model',
    'llm.provider',
    'llm.temperature',
  ],
  ...['commander.help', 'unknown', 'ended'],
];
const CODE_NAME = /^(codes?|errorCode|error_code|errorType|[A-Z_]*CODES)$/;

const parse = (path, text = readFileSync(path, 'utf8')) =>
  ts.createSourceFile(path, text, ts.ScriptTarget.Latest, true);
const sources = ['libs', 'apps/cli']
  .flatMap((root) => readdirSync(root, { recursive: true, encoding: 'utf8' }).map((name) => `${root}/${name}`))
  .filter((path) => path.endsWith('.ts') && !/\bspec\b|error-codes/.test(path))
  .map((path) => parse(path));

function nodesOf(node, found = []) {
  found.push(node);
  node.forEachChild((child) => void nodesOf(child, found));
  return found;
}

/** A literal's text, with `<>` for each computed part. */
function textOf(node) {
  if (ts.isStringLiteralLike(node)) return node.text;
  if (ts.isTemplateExpression(node))
    return [node.head, ...node.templateSpans.map((span) => span.literal)].map(({ text }) => text).join('<>');
}

const nameOf = (node) => (node?.name ?? node)?.text ?? '';

/** The literals that an expression may give, or hold as a list or a table. */
function literalsOf(node) {
  if (!node) return [];
  if (textOf(node) !== undefined) return [node];
  if (ts.isConditionalExpression(node)) return [node.whenTrue, node.whenFalse].flatMap(literalsOf);
  if (ts.isBinaryExpression(node) && /\?\?|\|\|/.test(node.operatorToken.getText()))
    return [node.left, node.right].flatMap(literalsOf);
  if (ts.isParenthesizedExpression(node) || ts.isAsExpression(node)) return literalsOf(node.expression);
  if (ts.isArrayLiteralExpression(node)) return node.elements.flatMap(literalsOf);
  return ts.isObjectLiteralExpression(node) ? node.properties.flatMap((each) => literalsOf(each.initializer)) : [];
}

/** The codes in the files: what is passed, assigned or compared as one, and whatever has the family of one. */
function codesIn(files) {
  const families = new Set([...ERROR_CODES.keys()].map((code) => /^\w+\./.exec(code)?.[0]));
  return files.flatMap((file) => {
    const functions = [...(codeTakers.get(file) ?? takersIn(file)), ...sharedTakers];
    return nodesOf(file)
      .flatMap((node) => {
        if (ts.isNewExpression(node) && ERROR_CLASS.test(nameOf(node.expression))) return literalsOf(node.arguments[0]);
        if (ts.isCallExpression(node)) {
          const isSuper = node.expression.kind === ts.SyntaxKind.SuperKeyword;
          if (isSuper && /extends A2atError/i.test(file.text)) return literalsOf(node.arguments[0]);
          const taker = functions.find(({ name }) => name === nameOf(node.expression));
          return taker ? node.arguments.slice(taker.from, taker.to).flatMap(literalsOf) : [];
        }
        if (node.initializer && CODE_NAME.test(nameOf(node))) return literalsOf(node.initializer);
        if (ts.isBinaryExpression(node) && CODE_NAME.test(nameOf(node.left))) return literalsOf(node.right);
        const text = textOf(node) ?? '';
        return families.has(/^(\w+\.)([a-z_]+|<>)$/.exec(text)?.[1] ?? '') ? [node] : [];
      })
      .map((node) => ({ code: textOf(node), file: file.fileName }))
      .filter(({ code }) => /^[a-z<][a-z\d_.<>]*$/.test(code) && !NO_CODES.includes(code));
  });
}

const ERROR_CLASS = /^(A2atError|A2AT\w*Error|BusinessFailure|Negotiation(?!Content)\w+Exception)$/;

/** The file's functions that take a code, with the positions of those arguments. */
function takersIn(file) {
  return nodesOf(file)
    .filter((node) => ts.isParameter(node) && CODE_NAME.test(nameOf(node)))
    .map((parameter) => {
      const owner = parameter.parent.name ? parameter.parent : parameter.parent.parent;
      const from = parameter.parent.parameters.indexOf(parameter);
      const isExported = !!(ts.getCombinedModifierFlags(owner) & ts.ModifierFlags.Export);
      return { name: nameOf(owner), from, to: parameter.dotDotDotToken ? undefined : from + 1, isExported };
    })
    .filter(({ name }) => name);
}

const codeTakers = new Map(sources.map((file) => [file, takersIn(file)]));
const sharedTakers = [...codeTakers.values()].flat().filter(({ isExported }) => isExported);

const shapeOf = (code) => code.replace(/<\w+>/, '<>');
const declared = new Set([...ERROR_CODES.keys()].map(shapeOf));
const undeclaredIn = (files) => codesIn(files).filter(({ code }) => !declared.has(code.replace(/\d{3}$/, '<>')));

describe('the catalogue of errors (libs/protocol/src/error-codes)', () => {
  it('declares every code that the library and the command use', () => {
    expect(undeclaredIn(sources)).toEqual([]);
  });

  it('declares no code that nothing uses', () => {
    const used = new Set(codesIn(sources).map(({ code }) => code));
    const texts = sources.flatMap((file) => nodesOf(file).map(textOf)).filter(Boolean);
    // The server refuses with any reason that an error of the SDK has, and the command prints one code in a line of text.
    const isUsed = ([code, { jsonRpc }]) =>
      jsonRpc || used.has(shapeOf(code)) || texts.some((text) => text.includes(`[${code}]`));
    expect([...ERROR_CODES].filter((entry) => !isUsed(entry)).map(([code]) => code)).toEqual([]);
  });

  it('declares each code once', () => {
    expect(Object.values(ERROR_GROUPS).flatMap(Object.keys)).toEqual([...ERROR_CODES.keys()]);
  });

  it.each([
    "new A2atError('novel.code', '')",
    "new A2ATError(late ? 'novel_code' : 'render_failed', '')",
    'new A2atError(`novel.${part}`, "")',
    "hasCode(error, 'net.tls', 'novel.code')",
    "if (error.code === 'novel.code') retry()",
    "const failure = { errorCode: given ?? 'novel.code' }",
    "const fail = (why, code) => 0; fail('late', 'novel_code')",
    "recast(error, A2ATError, { render_failed: 'novel_code' })",
    "const LATE = 'net.novel'",
  ])('finds the undeclared code in %s', (text) => {
    expect(undeclaredIn([parse('sample.ts', text)])).toEqual([
      { code: expect.stringContaining('novel'), file: 'sample.ts' },
    ]);
  });
});
