import { resolve } from 'node:path';
import ts from 'typescript';
import { PAGES } from '../../scripts/reference/generated.js';
import { codeBlocks } from './spec-support/markdown.js';

const DOORS = { '': 'nest', '/engine': 'engine', '/content': 'content', '/testing': 'testing' };
// A sample may leave out where a name comes from. What it does with our names must still be right.
const UNDECLARED_NAME = [2304, 2552, 2582, 2593, 18004];

it('the samples of the docs that import the package compile against its public doors', () => {
  const samples = new Map(
    // The tutorial's files import each other, and stock-projects.spec.ts builds them.
    PAGES.filter((page) => page !== 'docs/tutorial.md').flatMap((page) =>
      codeBlocks(page, 'ts')
        .map(({ code }, index) => [resolve(`${page}.${index + 1}.ts`), code])
        .filter(([, code]) => code.includes("from 'nestjs-a2at")),
    ),
  );
  expect(samples.size).toBeGreaterThan(10);
  samples.set(resolve('docs/given.d.ts'), "declare const client: import('nestjs-a2at').EngineClient;");

  const paths = Object.entries(DOORS).map(([door, room]) => [
    `nestjs-a2at${door}`,
    [resolve(`libs/${room}/src/public.ts`)],
  ]);
  const { compilerOptions } = ts.readConfigFile('tsconfig.json', ts.sys.readFile).config;
  const given = {
    ...compilerOptions,
    paths: Object.fromEntries(paths),
    noUncheckedIndexedAccess: false,
    declaration: false,
  };
  const { options } = ts.convertCompilerOptionsFromJson(given, '.');
  const host = ts.createCompilerHost(options);
  const readFile = host.readFile;
  host.readFile = (path) => samples.get(resolve(path)) ?? readFile(path);
  const program = ts.createProgram([...samples.keys()], options, host);

  const problems = [...samples.keys()]
    .map((path) => program.getSourceFile(path))
    .flatMap((file) => [...program.getSyntacticDiagnostics(file), ...program.getSemanticDiagnostics(file)])
    .filter(({ code }) => !UNDECLARED_NAME.includes(code));
  expect(ts.formatDiagnostics(problems, host)).toBe('');
}, 300_000);
