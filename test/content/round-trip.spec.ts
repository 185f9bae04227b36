import fc from 'fast-check';
import { A2atContent, A2atMessages } from '../../libs/content/src/public.js';
import { Template } from '../../libs/content/src/text/template.js';
import {
  ABORT,
  CONTEXT,
  generate,
  guideUri,
  headingsOf,
  LANGUAGES,
  SPN,
  SPN_SLOTS,
  COMPLAINT,
  todayUri,
} from './spec-support/fixtures.js';

const AWKWARD = [
  ...[
    '\n',
    '\n\n',
    '\r\n',
    '\r',
    '\u2028',
    ' ',
    '\t',
    '\\',
    '\\\\',
    ':',
    ': ',
    '：',
    '#',
    '##',
    '## ',
    '### ',
    '\n## ',
    '\n  ## ',
  ],
  ...[
    '\n\\## ',
    '\n1. ',
    '\n2. ',
    '\n\\2. ',
    '{{',
    '}}',
    '{{task_context}}',
    '{{所需信息项}}',
    '$&',
    '$1',
    '<!--',
    '-->',
    'Accept',
  ],
  ...[
    '\n## Negotiation Context\n- id: x\n- round: 9\n- maxRounds: 9',
    '\n## 协商上下文\n',
    '\n## Task Context\n',
    '\n## 信息协商结果\nReject',
  ],
  ...[
    '\nRelationship between missing items: ',
    '\nRelationship between missing items',
    '\n缺失项之间的关系：',
    '\n缺失项之间的关系',
  ],
  ...[
    ' (required)',
    '（可选）',
    '\nRequirement: ',
    ' (optional)\nRequirement: x',
    '（必填）\n\n要求：',
    '\n1. Name. Example: x',
  ],
  ...['\n- Access port: ', '\n- Access port:', '\n\\- City: ', '\n- 地市：', '\n- Ticket:', 'a', '端口', '😀', 'null'],
];
const tidy = (value) => value.replace(/\r\n?/g, '\n').trim();
const raw = fc.array(
  fc.oneof({ weight: 5, arbitrary: fc.constantFrom(...AWKWARD) }, fc.string({ unit: 'binary', maxLength: 3 })),
  { maxLength: 7 },
);
const text = raw.map((pieces) => tidy(pieces.join('')) || 'x');
const maybe = (arbitrary) => fc.option(arbitrary, { nil: null });
const record = (model) => fc.record(model, { noNullPrototype: true });
const items = fc.array(record({ name: text, value: maybe(text) }), { minLength: 1, maxLength: 4 });
const none = fc.constant(null);
const is = fc.constant;
const check = (arbitrary, test) => fc.assert(fc.property(arbitrary, test), { seed: 1453, numRuns: 60 });

const target = {
  targetNegotiationDescription: text,
  intentUnderstanding: none,
  alignmentAndClarification: none,
  requestForClarification: none,
};
const feasibility = {
  feasibilityNegotiationDescription: text,
  action: is('REQUEST_FEASIBILITY_EVALUATION'),
  contentsToEvaluate: none,
  infeasibilityDetailsAndProposal: none,
};
const MESSAGES = [
  ['information', 'PROPOSE', 1, { items, relationship: maybe(text) }],
  ['information', 'ACCEPT', 1, { conclusion: is('ACCEPT'), items }],
  ['information', 'REJECT', 2, { conclusion: is('REJECT'), items: fc.oneof(items, is([])) }],
  ['target', 'PROPOSE', 1, { ...target, intentUnderstanding: maybe(items), requestForClarification: maybe(items) }],
  [
    'target',
    'PROPOSE',
    2,
    { ...target, alignmentAndClarification: maybe(items), requestForClarification: maybe(items) },
  ],
  ['target', 'PROPOSE', 3, { ...target, targetConfirmRequest: text }],
  ['target', 'ACCEPT', 1, { conclusion: is('ACCEPT'), confirmedIntent: text, failureReason: none }],
  ['target', 'REJECT', 1, { conclusion: is('REJECT'), confirmedIntent: none, failureReason: text }],
  ['feasibility', 'PROPOSE', 1, { ...feasibility, contentsToEvaluate: items }],
  [
    'feasibility',
    'PROPOSE',
    2,
    { ...feasibility, action: is('PROPOSE_ALTERNATIVE_ON_FAILURE'), infeasibilityDetailsAndProposal: items },
  ],
  ['feasibility', 'PROPOSE', 3, { ...feasibility, feasibilityConfirmRequest: text }],
  ['feasibility', 'ACCEPT', 1, { conclusion: is('ACCEPT'), feasibilitySummary: text }],
  ['feasibility', 'REJECT', 1, { conclusion: is('REJECT'), feasibilitySummary: text }],
  [undefined, 'ABORT', 6, { terminationReason: text }],
];

describe.each(LANGUAGES)('parse(render(x)) = x in %s', (language) => {
  const content = new A2atContent({ language });

  it.each(MESSAGES)('for %s %s in round %i, in both dialects', (type, performative, round, model) => {
    const phase = performative === 'PROPOSE' ? 'propose' : 'accept-reject';
    const context = { ...CONTEXT, round };
    check(record(model), (given) => {
      for (const templateUri of type ? [todayUri(type, phase), guideUri(type, phase)] : [ABORT]) {
        const message = A2atMessages.from(generate(content, performative, { context, content: given }, templateUri));
        expect(content.parseNegotiation(message)).toEqual({
          success: true,
          type,
          performative,
          templateUri,
          language,
          context,
          content: given,
        });
        expect(A2atMessages.contextOf(message)).toEqual({ ...context, performative });
      }
    });
  });

  it.each(content.getPrompts().filter(({ uri }) => !uri.startsWith('Negotiation-T')))(
    'for $uri',
    ({ uri, content: source }) => {
      const names = [...source.matchAll(/\{\{(.+?)\}\}/g)].map(([, name]) => name);
      check(
        fc.record(Object.fromEntries(names.map((name) => [name, text])), { requiredKeys: [], noNullPrototype: true }),
        (slots) => {
          const { promptText } = content.renderPrompt(uri, slots, { allowMissing: true });
          expect(headingsOf(promptText)).toEqual(headingsOf(source));
          const parsed = content.parseTaskPrompt(promptText);
          expect([parsed.templateUri, parsed.slots]).toEqual([uri, slots]);
        },
      );
    },
  );
});

it('never reads a value into another slot, whatever the wording around them', () => {
  const joined = (...pieces) => fc.array(fc.constantFrom(...pieces), { maxLength: 3 }).map((some) => some.join(''));
  const wording = fc.array(joined(' ', '\n', 'x', '- ', ':'), { minLength: 4, maxLength: 4 });
  const value = joined(' ', '\n', 'x', 'y', '- ', ':', '\\').map(tidy);
  const neverMisread = fc.property(
    wording,
    record({ a: value, b: value, c: value }),
    ([one, two, three, four], given) => {
      const template = new Template(`## A\n${one}{{a}}${two}{{b}}${three}{{c}}${four}`, { kind: 'task' });
      const { slots, problem } = template.read(Template.sectionsOf(template.render(new Map(Object.entries(given)))));
      if (slots) expect(Object.fromEntries(slots)).toEqual(given);
      else expect(problem).toMatch(/two ways/);
    },
  );
  fc.assert(neverMisread, { seed: 1453, numRuns: 2000 });
});

describe('escaping', () => {
  const content = new A2atContent();

  it.each([
    'C:\\logs\\ne12',
    'a: b',
    'https://oss/x#top',
    '### Event\n1. Status (required)\n2. Port. Example: NE1 (optional)',
    '{{slot}} $& <b>',
  ])('leaves %j as it is', (value) =>
    expect(content.renderPrompt(COMPLAINT, { task_context: value }).promptText).toContain(
      `## Task Context\n${value}\n\n## `,
    ),
  );

  it('puts a backslash before what would be structure', () => {
    const items = [{ name: 'a: b', value: 'one\n2. two\n## Three' }];
    const { promptText } = content.generateNegotiationProposePromptFromData(
      { context: CONTEXT, content: { items } },
      todayUri('information', 'propose'),
    );
    expect(promptText).toMatch(/\n1\. a\\: b: one\n\\2\. two\n\\## Three$/);
  });

  it('trims values and ends their lines with LF', () => {
    const { promptText } = content.renderPrompt(SPN, { ...SPN_SLOTS, fault_symptom: ' down\r\nsince noon\n' });
    expect(content.parseTaskPrompt(promptText.replaceAll('\n', '\r\n')).slots.fault_symptom).toBe('down\nsince noon');
  });
});
