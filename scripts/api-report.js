// Writes the public surface of each entry point to api/, from dist/. With --check it fails where api/ differs.
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { CompilerState, Extractor, ExtractorConfig } from '@microsoft/api-extractor';

const { name, exports } = JSON.parse(readFileSync('package.json', 'utf8'));
const entries = Object.entries(exports).filter(([, entry]) => entry.default);
const silent = { logLevel: 'none', addToApiReportFile: false };

const allTypes = entries.map(([, entry]) => entry.default.types);
// One TypeScript program serves every entry point.
let compilerState;

for (const [subpath, entry] of entries) {
  const { types } = entry.default;
  const config = ExtractorConfig.prepare({
    configObjectFullPath: undefined,
    packageJsonFullPath: resolve('package.json'),
    configObject: {
      projectFolder: resolve('.'),
      mainEntryPointFilePath: resolve(types),
      newlineKind: 'lf',
      compiler: {
        overrideTsconfig: {
          compilerOptions: { module: 'nodenext', target: 'es2023', strict: true, skipLibCheck: true, types: ['node'] },
          files: allTypes,
        },
      },
      apiReport: {
        enabled: true,
        reportFileName: subpath === '.' ? name : subpath.slice(2),
        reportFolder: resolve('api'),
        reportTempFolder: resolve('node_modules/.cache/api'),
        // A type that a signature uses is part of the promise, exported or not.
        includeForgottenExports: true,
      },
      messages: {
        compilerMessageReporting: { default: { logLevel: 'error' } },
        extractorMessageReporting: { default: silent },
        tsdocMessageReporting: { default: silent },
      },
    },
  });
  compilerState ??= CompilerState.create(config);
  const { succeeded } = Extractor.invoke(config, { compilerState, localBuild: !process.argv.includes('--check') });
  if (!succeeded) process.exitCode = 1;
}
if (process.exitCode) console.error('The public surface differs from api/. If that is meant, run: npm run api');
