import { A2atContent, A2ATError, type A2atContentOptions } from '../../../../libs/content/src/index.js';
import { A2atError } from '../../../../libs/protocol/src/index.js';
import { readCaseFolder } from './case-files.js';
import type { LabelledCase } from './case-format.js';
import { isServiceFailure } from './checks.js';

/** `unanswered` cases got no usable answer from the service. */
export type Score = Record<'passed' | 'failed' | 'unanswered', number>;

export async function evaluate(
  folder: string,
  options: A2atContentOptions,
  print: (line: string) => void,
): Promise<Score> {
  const files = readCaseFolder(folder).map((file) => ({
    ...file,
    content: new A2atContent({ ...options, language: file.language }),
  }));
  if (!files[0]?.content.hasLlm) {
    throw new A2atError(
      'llm.not_configured',
      'Set A2AT_LLM_MODEL, A2AT_LLM_BASE_URL and A2AT_LLM_API_KEY, or pass --env',
    );
  }
  const total: Score = { passed: 0, failed: 0, unanswered: 0 };
  for (const { name, cases, content } of files) {
    const before = total.passed;
    for (const labelled of cases) {
      const [outcome, reason] = await outcomeOf(labelled, content);
      total[outcome]++;
      if (outcome !== 'passed') print(`  ${outcome} ${labelled.id}: ${reason}`);
    }
    print(`${name}: ${total.passed - before} of ${cases.length} passed`);
  }
  print(`Total: ${total.passed} passed, ${total.failed} failed, ${total.unanswered} unanswered`);
  return total;
}

async function outcomeOf(labelled: LabelledCase, content: A2atContent): Promise<[keyof Score, string]> {
  try {
    const mismatches = await labelled.run(content);
    return [mismatches.length > 0 ? 'failed' : 'passed', mismatches.join('; ')];
  } catch (error) {
    if (!(error instanceof A2ATError)) throw error;
    return [isServiceFailure(error.code) ? 'unanswered' : 'failed', `${error.code}: ${error.message}`];
  }
}
