import { relative } from 'node:path';

/** Lists what a run skipped. A skipped suite's title says what it needs. */
export default class SkipReporter {
  onRunComplete(_contexts, { testResults }) {
    const skipped = testResults.flatMap(({ testFilePath, testResults: tests }) =>
      tests
        .filter(({ status }) => status === 'pending')
        .map(({ ancestorTitles, title }) => [
          relative('.', testFilePath),
          [...ancestorTitles, title].find((name) => /\bneeds\b/.test(name)),
        ])
        .filter(([, reason]) => reason)
        .map(([file, reason]) => `  ${file}: ${reason}`),
    );
    if (skipped.length > 0) console.error(['Skipped:', ...new Set(skipped)].join('\n'));
  }
}
