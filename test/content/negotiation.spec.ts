import * as door from '../../libs/content/src/public.js';
import { negotiationContent } from '../../libs/protocol/src/index.js';
import { rejectionOf, thrownBy } from '../spec-support/errors.js';
import { recordingLogger } from '../spec-support/logger.js';
import { ABORT, CONTEXT, generate, guideUri, ID, todayUri, scripted } from './spec-support/fixtures.js';

const { A2atContent, A2atExtension, A2atMessages, MessageContent, NegotiationContext } = door;
const offline = new A2atContent();
const [PROPOSE, ENDING] = [todayUri('information', 'propose'), todayUri('information', 'accept-reject')];
const items = [{ name: 'port', value: 'P1' }];
const propose = (uri = PROPOSE, context = CONTEXT, from = offline) =>
  generate(from, 'PROPOSE', { context, content: { items } }, uri);
const verdict = (more) => ({
  semantic_verdict: true,
  negotiation_type: 'information',
  errors: [],
  params: {},
  ...more,
});
const SCHEMA = { type: 'object', properties: { port: { type: 'string' } } };

describe('generating from data', () => {
  it("gives today's metadata for today's URI, in key order", () => {
    const generated = propose();
    expect(JSON.stringify(generated.buildMetadataContent())).toBe(
      JSON.stringify({
        [A2atExtension.negotiation]: generated.promptText,
        templateUri: PROPOSE,
        negotiationContext: { ...CONTEXT, performative: 'PROPOSE' },
      }),
    );
    expect(generated.promptText).not.toContain(ID);
  });

  it("runs the guide's end-to-end example", async () => {
    const level = 'subscription_condition.incident_level';
    const { content } = await scripted([
      verdict({ params: { [level]: 'critical or warning', round: 9 } }),
      verdict({ params: { [level]: 'critical' } }),
    ]);
    const context = NegotiationContext.of('neg-0001-uuid', 1);
    const [proposeUri, endingUri] = [guideUri('information', 'propose'), guideUri('information', 'accept-reject')];
    const asked = content.generateNegotiationProposePromptFromData(
      { context, content: { items: [{ name: level, value: 'critical or warning' }], relationship: null } },
      proposeUri,
    );
    expect(asked.buildMetadataContent()).toEqual({ [asked.extensionUri]: asked.promptText, template_uri: proposeUri });
    expect(asked.promptText).toMatch(
      /^## Negotiation Context\n- id: neg-0001-uuid\n- round: 1\n- maxRounds: 5\n\n## Information Negotiation\n/,
    );

    const schema = { type: 'object', properties: { [level]: { type: 'string' } }, required: [level] };
    expect((await content.validateAndFillingProposeData(asked.promptText, schema, proposeUri)).data).toEqual({
      ...context,
      [level]: 'critical or warning',
    });
    const accept = content.generateNegotiationAcceptPromptFromData(
      { context, content: { conclusion: 'ACCEPT', items: [{ name: level, value: 'critical' }] } },
      endingUri,
    );
    expect((await content.validateAndFillingAcceptData(accept.promptText, schema, endingUri)).data[level]).toBe(
      'critical',
    );
  });

  it("takes the guide's `description`, and says what a round leaves out", () => {
    const logger = recordingLogger();
    const data = { context: { ...CONTEXT, round: 2 }, content: { description: 'Goal', intentUnderstanding: items } };
    expect(generate(new A2atContent({ logger }), 'PROPOSE', data, todayUri('target', 'propose')).promptText).toBe(
      '## Target Negotiation\nGoal',
    );
    expect(logger.lines).toEqual([expect.stringContaining('fields=intentUnderstanding')]);
  });

  const accepted = { conclusion: 'ACCEPT', items };
  it.each([
    ['data', 'PROPOSE', null, PROPOSE],
    ['context.id', 'PROPOSE', { context: { id: ' ', round: 1 }, content: { items } }, PROPOSE],
    [
      'context.id',
      'PROPOSE',
      { context: { id: 'a\n- round: 9', round: 1 }, content: { items } },
      guideUri('information', 'propose'),
    ],
    ['context.round', 'PROPOSE', { context: { id: ID, round: 0 }, content: { items } }, PROPOSE],
    ['templateUri', 'PROPOSE', { context: CONTEXT, content: { items } }, 'Negotiation-T/../propose/v1'],
    ['templateUri', 'PROPOSE', { context: CONTEXT, content: { items } }, ENDING],
    [
      'templateUri',
      'ABORT',
      { context: CONTEXT, content: { terminationReason: 'x' } },
      'Negotiation-T/v1/common/abort',
    ],
    ['content', 'PROPOSE', { context: CONTEXT, content: { items } }, todayUri('target', 'propose')],
    ['content.conclusion', 'REJECT', { context: CONTEXT, content: accepted }, ENDING],
    ['content.conclusion', 'ACCEPT', { context: CONTEXT, content: { ...accepted, conclusion: 'ABORT' } }, ENDING],
    ['content.items[0].name', 'PROPOSE', { context: CONTEXT, content: { items: [{ name: '' }] } }, PROPOSE],
    [
      'content.action',
      'PROPOSE',
      { context: CONTEXT, content: { description: 'x' } },
      todayUri('feasibility', 'propose'),
    ],
    [
      'content.targetConfirmRequest',
      'PROPOSE',
      { context: CONTEXT, content: { description: 'x', targetConfirmRequest: 'Go?', requestForClarification: items } },
      todayUri('target', 'propose'),
    ],
  ])('points at %s (case %#)', (field, performative, data, uri) => {
    const error = thrownBy(() => generate(offline, performative, data, uri));
    expect([error.field, error instanceof door.NegotiationContentException, error instanceof door.A2ATError]).toEqual([
      field,
      true,
      false,
    ]);
  });

  it('names every missing field in one error', () => {
    const data = { context: CONTEXT, content: { action: 'REQUEST_FEASIBILITY_EVALUATION' } };
    const error = thrownBy(() => generate(offline, 'PROPOSE', data, todayUri('feasibility', 'propose')));
    expect(error).toBeInstanceOf(door.NegotiationProcessingException);
    expect(error).toMatchObject({
      code: 'negotiation_slot_missing',
      errors: [{ slotName: 'feasibilityNegotiationDescription' }, { slotName: 'contentsToEvaluate' }],
    });
  });

  it('counts a context as exhausted only past its last round', () => {
    const last = NegotiationContext.of(ID, 5);
    expect([last.isExhausted(), last.nextRound().isExhausted(), last.round]).toEqual([false, true, 5]);
  });
});

describe('generating from text', () => {
  it.each([
    [
      'Propose',
      todayUri('target', 'propose'),
      { target_negotiation_description: 'Goal', intent_understanding: items, round: 7 },
      '## Target Negotiation\nGoal\n\n## Intent Understanding Statement\n1. port: P1',
    ],
    [
      'Accept',
      todayUri('target', 'accept-reject'),
      { conclusion: 'Accept', confirmed_intent: 'Yes' },
      '## Target Negotiation Result\nAccept\n\n## Target Negotiation Result Content\nYes',
    ],
    [
      'Reject',
      ENDING,
      { conclusion: 'REJECT', items },
      '## Information Negotiation Result\nReject\n\n## Information Negotiation Result Content\n1. port: P1',
    ],
    [
      'Abort',
      ABORT,
      { termination_reason: 'Late' },
      '## Negotiation Result\nAbort\n\n## Negotiation Termination Reason\nLate',
    ],
  ])('%s takes one call, and the context from the caller', async (name, uri, answer, promptText) => {
    const { content, llm } = await scripted([answer]);
    const generated = await content[`generateNegotiation${name}PromptFromText`]('x', CONTEXT, uri);
    expect(generated).toMatchObject({
      promptText,
      negotiationContext: { ...CONTEXT, performative: name.toUpperCase() },
    });
    expect(llm.requests).toHaveLength(1);
    expect(JSON.stringify(llm.requests[0].body)).not.toContain(ID);
  });

  it.each([
    ['blank text', ' ', 'v1', [], 'negotiation_invalid_input'],
    ['a missing template', 'x', 'v2', [], 'template_not_found'],
    ['the other conclusion', 'x', 'v1', [{ conclusion: 'Reject', failure_reason: 'No' }], 'negotiation_invalid_input'],
    ['an absent field', 'x', 'v1', [{ conclusion: 'Accept', confirmed_intent: null }], 'negotiation_slot_missing'],
  ])('does not retry %s', async (_, text, version, answers, code) => {
    const { content, llm } = await scripted(answers);
    const error = await rejectionOf(
      content.generateNegotiationAcceptPromptFromText(
        text,
        CONTEXT,
        `Negotiation-T/target-negotiation/accept-reject/${version}`,
      ),
    );
    expect([error.code, error.name, llm.requests.length]).toEqual([
      code,
      'NegotiationGenerationException',
      answers.length,
    ]);
  });
});

describe('validating', () => {
  const text = propose().promptText;
  const GUIDE = guideUri('information', 'propose');
  const inText = propose(GUIDE).promptText;

  it.each([
    ['no context', text, PROPOSE, undefined, 'negotiation_invalid_input', []],
    ['no context section', text, GUIDE, undefined, 'negotiation_invalid_input', []],
    ['a context section further down', `${text}\n\n${inText}`, GUIDE, undefined, 'negotiation_invalid_input', []],
    ['blank text', ' ', PROPOSE, CONTEXT, 'negotiation_invalid_input', []],
    ['another performative', text, PROPOSE, { ...CONTEXT, performative: 'ACCEPT' }, 'negotiation_invalid_input', []],
    [
      'a bad id and round',
      text,
      PROPOSE,
      { id: 'neg-1', round: 6, maxRounds: 5 },
      'negotiation_rule_violation',
      ['invalid_uuid', 'out_of_range'],
    ],
    [
      'a round that is no number',
      inText.replace('round: 1', 'round: one'),
      GUIDE,
      undefined,
      'negotiation_rule_violation',
      ['out_of_range'],
    ],
    [
      'two context sections',
      `${inText}\n\n${inText}`,
      GUIDE,
      undefined,
      'negotiation_rule_violation',
      ['misplaced_section'],
    ],
  ])('stops %s at the rule gate', async (_, prompt, uri, context, code, details) => {
    const { content, llm } = await scripted();
    const error = await rejectionOf(content.validateAndFillingProposeData(prompt, SCHEMA, uri, context));
    expect(error).toBeInstanceOf(door.NegotiationParamExtractionException);
    expect([error.code, error.errors.map((entry) => entry.code), llm.requests]).toEqual([code, details, []]);
  });

  it('does not take a Reject for an Accept', async () => {
    const { promptText } = generate(
      offline,
      'REJECT',
      { context: CONTEXT, content: { conclusion: 'REJECT', items } },
      ENDING,
    );
    expect((await rejectionOf(offline.validateAndFillingAcceptData(promptText, SCHEMA, ENDING, CONTEXT))).code).toBe(
      'negotiation_invalid_input',
    );
  });

  it.each([
    ['a false verdict', [verdict({ semantic_verdict: false })], 'negotiation_semantic_rejected'],
    [
      'a true verdict with an error',
      [verdict({ errors: [{ slot_name: 'port', code: 'x', message: 'y' }] })],
      'negotiation_semantic_rejected',
    ],
    ['another type', [verdict({ negotiation_type: 'target' })], 'negotiation_semantic_rejected'],
    ['parameters off the schema', [verdict({ params: { port: 7 } })], 'param_extraction_failed'],
    ['three malformed answers', [{ semantic_verdict: 'yes' }, {}, 'no'], 'negotiation_llm_infrastructure_error'],
  ])('fails on %s', async (_, answers, code) => {
    const { content, llm } = await scripted(answers);
    expect((await rejectionOf(content.validateAndFillingProposeData(text, SCHEMA, PROPOSE, CONTEXT))).code).toBe(code);
    expect(llm.requests).toHaveLength(answers.length);
  });

  const NEEDS_PORT = {
    type: 'object',
    properties: { port: { type: 'string' }, site: { properties: { name: { enum: ['A'] } }, required: ['name'] } },
    required: ['port'],
  };

  it('returns null for a required value that a Propose only asks for', async () => {
    const params = { port: null, site: { name: null } };
    const { content } = await scripted([verdict({ params })]);
    const { data } = await content.validateAndFillingProposeData(text, NEEDS_PORT, PROPOSE, CONTEXT);
    expect(data).toEqual({ ...CONTEXT, ...params });
  });

  it('still wants a required value of an Accept', async () => {
    const { content } = await scripted([verdict({ params: { port: null } })]);
    const accept = generate(offline, 'ACCEPT', { context: CONTEXT, content: { conclusion: 'ACCEPT', items } }, ENDING);
    const error = await rejectionOf(
      content.validateAndFillingAcceptData(accept.promptText, NEEDS_PORT, ENDING, CONTEXT),
    );
    expect([error.code, error.params]).toEqual(['param_extraction_failed', { port: null }]);
  });

  it('gives the partial parameters with a rejection', async () => {
    const params = { port: 'NE1', site: null };
    const { content } = await scripted([verdict({ semantic_verdict: false, params })]);
    const error = await rejectionOf(content.validateAndFillingProposeData(text, NEEDS_PORT, PROPOSE, CONTEXT));
    expect([error.code, error.params]).toEqual(['negotiation_semantic_rejected', params]);
  });

  it('keeps a null only where the schema allows one', async () => {
    const nullable = { anyOf: [{ type: 'string' }, { type: 'null' }] };
    const schema = {
      $defs: { site: { properties: { rack: nullable, row: { type: 'string' } }, required: ['rack'] } },
      properties: { port: nullable, sites: { items: { $ref: '#/$defs/site' } } },
      required: ['port'],
    };
    const { content } = await scripted([verdict({ params: { port: null, sites: [{ rack: null, row: null }] } })]);
    const { data } = await content.validateAndFillingProposeData(text, schema, PROPOSE, CONTEXT);
    expect(data).toEqual({ ...CONTEXT, port: null, sites: [{ rack: null }] });
  });

  it('asks again where the answer leaves out the type', async () => {
    const { content, llm } = await scripted([verdict({ negotiation_type: undefined }), verdict()]);
    await content.validateAndFillingProposeData(text, SCHEMA, PROPOSE, CONTEXT);
    expect(llm.requests).toHaveLength(2);
  });

  it.each([
    ['Propose', PROPOSE, { items }],
    ['Accept', ENDING, { conclusion: 'ACCEPT', items }],
    ['Reject', ENDING, { conclusion: 'REJECT', items }],
    ['Abort', ABORT, { terminationReason: 'x' }],
  ])('lets the context win in both forms of the %s method', async (name, uri, given) => {
    const answer = verdict({ params: { port: 'P1', id: 'forged', maxRounds: 99 } });
    const { content } = await scripted([answer, answer]);
    const { promptText, negotiationContext } = generate(
      content,
      name.toUpperCase(),
      { context: CONTEXT, content: given },
      uri,
    );
    const schema = { ...SCHEMA, additionalProperties: false };
    const expected = { data: { ...CONTEXT, port: 'P1' } };
    expect(await content[`validateAndFilling${name}Data`](promptText, schema, uri, negotiationContext)).toEqual(
      expected,
    );
    expect(await content[`validate${name}PromptAndDataFilling`](promptText, negotiationContext, schema, uri)).toEqual(
      expected,
    );
  });
});

describe('reading and replying', () => {
  const zh = new A2atContent({ language: 'zh-CN' });
  const inDialect = (dialect) =>
    dialect === 'context-in-text'
      ? A2atMessages.from(propose(guideUri('information', 'propose'), CONTEXT, zh))
      : negotiationContent({
          ...A2atMessages.negotiationOf(A2atMessages.from(propose(PROPOSE, CONTEXT, zh))),
          dialect,
        });

  describe.each(['current', 'no-performative', 'context-in-text'])('a Propose in the %s dialect', (dialect) => {
    it.each([{ conclusion: 'ACCEPT', items }, { conclusion: 'REJECT', items }, { terminationReason: 'Late' }])(
      'is answered in kind with %j',
      (content) => {
        const reply = offline.replyTo({ message: inDialect(dialect), taskMetadata: {}, artifacts: [] }, content);
        expect(A2atMessages.negotiationOf(reply)).toMatchObject({
          dialect,
          context: { ...CONTEXT, performative: content.conclusion ?? 'ABORT' },
        });
        expect(offline.parseNegotiation(reply)).toMatchObject({ language: 'zh-CN', content });
        expect(reply.extensions).toEqual([A2atExtension.negotiation]);
      },
    );
  });

  it('replies only to a Propose', () => {
    const accept = offline.replyTo(inDialect('current'), { conclusion: 'ACCEPT', items });
    for (const message of [accept, MessageContent.text('Hello')]) {
      expect(thrownBy(() => offline.replyTo(message, { conclusion: 'ACCEPT', items })).code).toBe(
        'negotiation.invalid_metadata',
      );
    }
  });

  it('refuses a text that contradicts its metadata', () => {
    const reject = A2atMessages.negotiationOf(offline.replyTo(inDialect('current'), { conclusion: 'REJECT', items }));
    const forged = negotiationContent({ ...reject, context: { ...reject.context, performative: 'ACCEPT' } });
    expect(offline.parseNegotiation(forged).failure.code).toBe('negotiation_invalid_input');
  });

  it.each([
    [{ [A2atExtension.negotiation]: 'Which port?' }, /negotiationContext is missing/],
    [{ [A2atExtension.negotiation]: { negotiationId: 'n-1' } }, /Negotiation-T\/NL/],
  ])("reports a peer's unreadable metadata, and does not throw (case %#)", (metadata, reason) => {
    expect(offline.parseNegotiation(MessageContent.of({ parts: [{ text: 'x' }], metadata })).failure).toMatchObject({
      code: 'negotiation_invalid_input',
      message: expect.stringMatching(reason),
    });
  });

  it('names the argument where it gets no message', () => {
    for (const given of [propose(), propose().buildMetadataContent(), null]) {
      expect(thrownBy(() => offline.parseNegotiation(given)).field).toBe('message');
      expect(thrownBy(() => offline.replyTo(given, { conclusion: 'ACCEPT', items })).field).toBe('message');
    }
  });

  it.each([
    'Which port is it?',
    '## Information Negotiation\nPlease\n\n## Required Information Items\nThe port, please',
    '## Information Negotiation\nPlease\n\n## Required Information Items\n1. steps:\n1. first\n2. second',
    '## Information Negotiation Result\nPerhaps',
    '## Information Negotiation Result\nAccept\n\n## Information Negotiation Result\nReject',
    '## Negotiation Result\nAccept\n\n## Negotiation Termination Reason\nNone',
  ])('says that %j needs an LLM', (text) => expect(offline.parseNegotiation(text).failure.code).toBe('llm_required'));
});
