import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Language } from '../../../../libs/content/src/index.js';
import { describeErrors } from '../../../../libs/content/src/errors.js';
import { schemaCheck } from '../../../../libs/content/src/schema-check.js';
import { readDocumentFile } from '../../../../libs/platform/src/index.js';
import { A2atError, isRecord } from '../../../../libs/protocol/src/index.js';
import type { LabelledCase } from './case-format.js';
import { closedLoopSuite, complaintSamples, negotiationCases } from './openan-formats.js';
import { ownFormat } from './own-format.js';

const FORMATS = [negotiationCases, complaintSamples, closedLoopSuite, ownFormat];

export interface CaseFile {
  readonly name: string;
  readonly language: Language;
  readonly cases: readonly LabelledCase[];
}

/** Every JSON or YAML file in the folder. One bad file stops the run before any model is called. */
export function readCaseFolder(folder: string): CaseFile[] {
  const names = readdirSync(folder).filter((name) => /^[^.].*\.(json|ya?ml)$/i.test(name));
  const files = names.sort().map((name) => ({ name, ...readCaseFile(join(folder, name)) }));
  if (!files.some(({ cases }) => cases.length > 0)) throw invalid(`${folder} holds no cases`);
  return files;
}

export function readCaseFile(path: string): Omit<CaseFile, 'name'> {
  const document = readDocumentFile(path, { keepSpelling: true });
  const format = FORMATS.find((known) => known.matches(document));
  if (!format) throw invalid(`${path} must hold { "language": ..., "cases": [...] }`);
  const errors = schemaCheck(format.schema)(document);
  if (errors.length > 0) throw invalid(describeErrors(`${path} is not a valid case file`, errors));
  // OpenAN's files name no language.
  const guessed = /\p{Script=Han}/u.test(JSON.stringify(document)) ? 'zh-CN' : 'en-US';
  const language = ((isRecord(document) && document.language) || guessed) as Language;
  return { language, cases: format.read(document as never) };
}

const invalid = (message: string) => new A2atError('eval.invalid_cases', message);
