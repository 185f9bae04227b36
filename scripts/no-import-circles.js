import { readFileSync, statSync } from 'node:fs';
import { dirname, relative, resolve } from 'node:path';
import ts from 'typescript';

const scanned = new Map();

/** The relative imports in `text`, type-only and dynamic ones included: the file that each names, and its offset. */
function importsIn(file, text) {
  return ts
    .preProcessFile(text)
    .importedFiles.filter(({ fileName }) => fileName.startsWith('.'))
    .map(({ fileName, pos }) => {
      const named = resolve(dirname(file), fileName);
      return { target: file.endsWith('.ts') ? named.replace(/\.js$/, '.ts') : named, pos };
    });
}

/** An editor keeps ESLint running, so a file is scanned again once it has changed. */
function importsOf(file) {
  const changed = statSync(file, { throwIfNoEntry: false })?.mtimeMs;
  if (changed === undefined) return [];
  if (scanned.get(file)?.changed !== changed) {
    scanned.set(file, { changed, imports: importsIn(file, readFileSync(file, 'utf8')) });
  }
  return scanned.get(file).imports;
}

/** The files on a chain of imports that leads from `file` to `goal`, if there is one. */
function chain(file, goal, visited) {
  if (file === goal) return [goal];
  if (visited.has(file)) return undefined;
  visited.add(file);
  for (const { target } of importsOf(file)) {
    const rest = chain(target, goal, visited);
    if (rest) return [file, ...rest];
  }
  return undefined;
}

/** An ESLint rule that refuses an import which leads back to the importing file. */
export const noImportCircles = {
  meta: { type: 'problem', messages: { circle: 'This import closes a circle: {{files}}' } },
  create: (context) => ({
    Program() {
      const { cwd, filename, sourceCode } = context;
      const visited = new Set();
      for (const { target, pos } of importsIn(filename, sourceCode.text)) {
        const circle = chain(target, filename, visited);
        if (!circle) continue;
        const files = [filename, ...circle].map((file) => relative(cwd, file)).join(' → ');
        context.report({ loc: sourceCode.getLocFromIndex(pos), messageId: 'circle', data: { files } });
      }
    },
  }),
};
