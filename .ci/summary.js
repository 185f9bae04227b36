// Prints the closing line of .ci/run. A failed check, or a test file that did not load, counts as a failure.
import { existsSync, readFileSync } from 'node:fs';

const [resultsFile, failedChecks, testsStatus] = process.argv.slice(2);
const results = existsSync(resultsFile) ? JSON.parse(readFileSync(resultsFile, 'utf8')) : {};
const { numPassedTests = 0, numFailedTests = 0, numRuntimeErrorTestSuites = 0, numPendingTests = 0 } = results;
const failedTests = Math.max(numFailedTests + numRuntimeErrorTestSuites, testsStatus === '0' ? 0 : 1);
const failed = failedTests + Number(failedChecks);

if (numPendingTests > 0) console.log(`Skipped tests: ${numPendingTests}`);
console.log(`${numPassedTests} passed, ${failed} failed`);
process.exitCode = failed > 0 ? 1 : 0;
