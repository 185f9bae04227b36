import { randomUUID } from 'node:crypto';
import type { A2atContent } from '../../../../libs/content/src/index.js';
import { isRecord } from '../../../../libs/protocol/src/index.js';
import { listOf, OBJECT, objectOf, TEXT, type CaseFormat } from './case-format.js';
import { compareValues, expectSame, holds, judged, type Mismatches } from './checks.js';

type OwnCase = { id: string; text: string } & (
  | { kind: 'generate'; scenario: string | null; slots?: Record<string, unknown> }
  | { kind: 'check'; compliant: boolean }
  | { kind: 'propose' | 'accept' | 'reject' | 'abort'; templateUri: string; mentions: string[] }
);

const FROM_TEXT = {
  propose: 'generateNegotiationProposePromptFromText',
  accept: 'generateNegotiationAcceptPromptFromText',
  reject: 'generateNegotiationRejectPromptFromText',
  abort: 'generateNegotiationAbortPromptFromText',
} as const;

const forKinds = (kinds: string[], then: object) => ({ if: objectOf({ kind: { enum: kinds } }), then });

/** `{ language, cases }`, as in this app's `cases` folder. */
export const ownFormat: CaseFormat = {
  matches: (document) => isRecord(document) && 'cases' in document,
  schema: objectOf({
    language: TEXT,
    cases: listOf({
      ...objectOf({ id: TEXT, text: TEXT, kind: { enum: ['generate', 'check', ...Object.keys(FROM_TEXT)] } }),
      allOf: [
        forKinds(['generate'], objectOf({ scenario: { type: ['string', 'null'] } }, { slots: OBJECT })),
        forKinds(['check'], objectOf({ compliant: { type: 'boolean' } })),
        forKinds(Object.keys(FROM_TEXT), objectOf({ templateUri: TEXT, mentions: { ...listOf(TEXT), minItems: 1 } })),
      ],
    }),
  }),
  read: ({ cases }: { cases: OwnCase[] }) =>
    cases.map((labelled) => ({ id: labelled.id, run: (content) => run(labelled, content) })),
};

async function run(labelled: OwnCase, content: A2atContent): Promise<Mismatches> {
  if (labelled.kind === 'check') {
    const result = judged(await content.checkTaskPrompt(labelled.text));
    return expectSame('compliant', result.success, labelled.compliant);
  }
  if (labelled.kind === 'generate') {
    const result = judged(await content.generateTaskPrompt(labelled.text));
    if (!result.success) {
      return labelled.scenario === null && result.failure.code === 'scenario_not_matched'
        ? []
        : [result.failure.message];
    }
    return [
      ...expectSame('scenario', result.scenarioCode, labelled.scenario),
      ...compareValues(result.slots, labelled.slots ?? {}),
    ];
  }
  const context = { id: randomUUID(), round: 1 };
  const { promptText } = await content[FROM_TEXT[labelled.kind]](labelled.text, context, labelled.templateUri);
  return labelled.mentions
    .filter((fact) => !holds(promptText, fact))
    .map((fact) => `the message lacks ${JSON.stringify(fact)}`);
}
