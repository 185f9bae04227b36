// The CommonJS copy of dist/libs, for loaders that cannot `require` ES modules, such as Jest's.
// Node itself never loads it: the `module-sync` export gives its `require` the ES modules, so an app has one copy.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { build } from 'esbuild';

const FOLDER = 'dist/cjs';
/** The dependencies that are ES modules alone, or that require one. */
const INLINED = ['@a2a-js/sdk', '@exodus/bytes', 'jose', 'oauth4webapi'];

const fromFolder = (path) => JSON.stringify(relative(FOLDER, path).replaceAll('\\', '/'));
const isInlined = (specifier) => INLINED.some((name) => specifier === name || specifier.startsWith(`${name}/`));

const packaging = {
  name: 'packaging',
  setup(bundler) {
    bundler.onResolve({ filter: /^[^./]/ }, ({ path }) => (isInlined(path) ? undefined : { path, external: true }));
    // A file finds its resources from where it lies in dist/libs.
    bundler.onLoad({ filter: /[\\/]dist[\\/]libs[\\/].*\.js$/ }, ({ path }) => {
      const url = `require('node:url').pathToFileURL(require('node:path').join(__dirname, ${fromFolder(path)})).href`;
      return { contents: readFileSync(path, 'utf8').replaceAll('import.meta.url', url) };
    });
  },
};

function licenceOf(name) {
  const folder = join('node_modules', name);
  const file = readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
  return `${name}\n\n${readFileSync(join(folder, file), 'utf8')}`;
}

/** One bundle holds every entry point, so that they share their classes. Each is loaded only when it is asked for. */
export async function buildCommonJs(exports) {
  const entries = Object.values(exports).filter((entry) => entry.require);
  const loaders = entries.map((entry) => `() => require(${fromFolder(entry.default.default)})`);
  mkdirSync(FOLDER);
  await build({
    stdin: { contents: `module.exports = [${loaders.join(', ')}];`, resolveDir: resolve(FOLDER) },
    outfile: join(FOLDER, 'bundle.cjs'),
    ...{ bundle: true, platform: 'node', format: 'cjs', target: 'node20.19', keepNames: true, logLevel: 'warning' },
    supported: { 'dynamic-import': false },
    plugins: [packaging],
  });
  for (const [index, entry] of entries.entries()) {
    writeFileSync(entry.require.default, `module.exports = require('./bundle.cjs')[${index}]();\n`);
    writeFileSync(entry.require.types, `export * from ${fromFolder(entry.default.default)};\n`);
  }
  writeFileSync(join(FOLDER, 'bundle-licences.txt'), INLINED.map(licenceOf).join('\n\n'));
}
