import { A2atContent, A2atExtension, A2atMessages, A2ATParamExtractionError } from '../../libs/content/src/public.js';
import { rejectionOf, thrownBy } from '../spec-support/errors.js';
import { AUTHORIZATION, COMPLAINT, INCIDENT, RECOVERY, SPN, SPN_SLOTS, scripted } from './spec-support/fixtures.js';

const MATCHED = { matched: true, scenario_code: 'spn-diagnosis', error_message: null };
const EXTRACTED = { slots: { ...SPN_SLOTS, city: null }, slot_errors: [] };
const LISTED = [{ slot_name: 'access_port', code: 'fabricated_value', message: 'is filler' }];
const english = new A2atContent();
const chinese = new A2atContent({ language: 'zh-CN' });
const PROMPT = english.renderPrompt(SPN, SPN_SLOTS).promptText;
const namesIn = ({ errors }) => errors.map(({ slotName, code }) => `${slotName}/${code}`);

describe('renderPrompt', () => {
  it('gives content for a message', () => {
    const message = A2atMessages.from(english.renderPrompt(SPN, SPN_SLOTS));
    expect(message.metadata).toEqual({ [A2atExtension.task]: PROMPT, templateUri: SPN });
    expect(message.extensions).toEqual([A2atExtension.task]);
  });

  it("keeps a blank slot's heading, and sends no marker or guidance", () => {
    const { promptText, extensionUri } = english.renderPrompt('subscribe_incident', { notification_topic: 'Incident' });
    expect(promptText).toContain(
      '## Notification Topic\nIncident\n\n## Subscribe Condition\n\n## Notification Data Format\n\n## Expected',
    );
    expect(extensionUri).toBe(A2atExtension.notification);
  });

  it('names every missing and unknown slot in one error', () => {
    const error = thrownBy(() => english.renderPrompt(SPN, { line_name: 'L', access_port: ' ', prot: 'x' }));
    expect(error).toMatchObject({
      code: 'slot_validation_error',
      message: expect.stringMatching(/access_port.*fault_symptom/),
    });
    expect(namesIn(error)).toEqual([
      'access_port/missing_required',
      'fault_symptom/missing_required',
      'prot/unknown_slot',
    ]);
  });

  it('refuses a prompt past the size limit', () => {
    expect(thrownBy(() => english.renderPrompt(COMPLAINT, { task_context: 'x'.repeat(1e6) })).code).toBe(
      'render_failed',
    );
    expect(english.parseTaskPrompt('x'.repeat(1e6 + 1)).failure.code).toBe('input_text_too_long');
  });
});

describe('parseTaskPrompt', () => {
  it("gives slots under the reader's names, whichever language the text is in", () => {
    const { promptText } = chinese.renderPrompt(SPN, SPN_SLOTS);
    expect(promptText).toContain('- 接入端口名称：NE12-3-EG24-7');
    expect(english.parseTaskPrompt(promptText)).toEqual({
      success: true,
      templateUri: SPN,
      language: 'zh-CN',
      slots: SPN_SLOTS,
      errors: [],
    });
    expect(chinese.parseTaskPrompt(PROMPT).slots.接入端口名称).toBe('NE12-3-EG24-7');
  });

  it('reports what the schema finds', () => {
    const { promptText } = chinese.renderPrompt(SPN, { line_name: 'L', fault_symptom: 'Down' }, { allowMissing: true });
    expect(namesIn(english.parseTaskPrompt(promptText))).toEqual(['access_port/missing_required']);
  });

  it.each([
    ['free text', 'The line is down', undefined, /no "## " sections/],
    ['an extra section', `${PROMPT}\n\n## Also\nReboot`, SPN, /"Also" is not in the template/],
    ['a repeated section', `${PROMPT}\n\n## Task Object\nOther`, SPN, /comes twice/],
    ['a repeated line', PROMPT.replace('- City:', '- Access port: X\n- City:'), SPN, /two ways/],
    [
      'another scenario with the same headings',
      english.renderPrompt(INCIDENT, {}).promptText,
      RECOVERY,
      /another scenario/,
    ],
  ])('says that %s needs an LLM', (_, text, uri, reason) => {
    expect(english.parseTaskPrompt(text, uri).failure).toMatchObject({
      code: 'llm_required',
      message: expect.stringMatching(reason),
    });
  });
});

describe('generateTaskPrompt', () => {
  it('recognises, extracts and renders, in two calls', async () => {
    const { content, steps } = await scripted([MATCHED, EXTRACTED]);
    expect(await content.generateTaskPrompt('It is down')).toMatchObject({
      success: true,
      promptText: PROMPT,
      templateUri: SPN,
    });
    expect(steps()).toEqual(['scenario_recognition', 'slot_extraction']);
  });

  it('reads an object by slot name, and leaves required slots to the receiver', async () => {
    const { content, steps } = await scripted([MATCHED]);
    expect((await content.generateTaskPrompt({ line_name: 'L' })).slots).toEqual({ line_name: 'L' });
    expect(steps()).toEqual(['scenario_recognition']);
  });

  it.each([
    ['no scenario', [{ matched: false, error_message: 'Off topic' }], 'scenario_not_matched', 'scenario'],
    ['an invented scenario', [{ matched: true, scenario_code: '../x' }], 'scenario_not_matched', 'scenario'],
    ['unusable slots', [MATCHED, { slots: [] }], 'invalid_llm_output', 'generation'],
    ['a failing service', [MATCHED], 'llm_execution_failed', 'generation'],
  ])('reports %s', async (_, answers, code, stage) => {
    const { content } = await scripted(answers, { llm: { maxAttempts: 1 } });
    expect(await content.generateTaskPrompt('x')).toMatchObject({ success: false, failure: { code, stage } });
  });

  it("asks again where the model puts a value under a name that is no slot's", async () => {
    const misnamed = { slots: { ...SPN_SLOTS, town: 'Riverside' } };
    const { content } = await scripted([MATCHED, misnamed, { slots: { ...SPN_SLOTS, city: 'Riverside', town: null } }]);
    expect((await content.generateTaskPrompt('It is down')).slots).toEqual({ ...SPN_SLOTS, city: 'Riverside' });
  });

  it('sends no blank or overlong text to the model', async () => {
    const { content, steps } = await scripted();
    expect((await content.generateTaskPrompt(' ')).failure.code).toBe('invalid_input');
    expect((await content.checkTaskPrompt('x'.repeat(16_385))).failure.code).toBe('input_text_too_long');
    expect(steps()).toEqual([]);
  });
});

describe('checkTaskPrompt', () => {
  it('passes in three calls', async () => {
    const { content, steps } = await scripted([MATCHED, EXTRACTED, { passed: true, errors: [] }]);
    expect(await content.checkTaskPrompt(PROMPT)).toEqual({
      success: true,
      scenarioCode: 'spn-diagnosis',
      templateUri: SPN,
      slots: SPN_SLOTS,
    });
    expect(steps()).toEqual(['scenario_recognition', 'slot_extraction', 'semantic_validation']);
  });

  it.each([
    ['no scenario', [{ matched: false }], 'processed_prompt_parse_error', 'prompt_parse', []],
    ['unusable slots', [MATCHED, 'no'], 'slot_extraction_error', 'slot_extraction', []],
    [
      'two missing slots that the model overlooks',
      [MATCHED, { slots: { line_name: 'L' }, slot_errors: [] }],
      'slot_validation_error',
      'slot_validation',
      ['access_port/missing_required', 'fault_symptom/missing_required'],
    ],
    [
      'a refused optional value',
      [MATCHED, { ...EXTRACTED, slot_errors: [{ slot_name: 'city', code: 'invalid_value' }] }],
      'slot_validation_error',
      'slot_validation',
      ['city/invalid_value'],
    ],
    [
      '"passed" with an error listed',
      [MATCHED, EXTRACTED, { passed: true, errors: LISTED }],
      'slot_validation_error',
      'slot_validation',
      ['access_port/fabricated_value'],
    ],
  ])('fails on %s', async (_, answers, code, stage, names) => {
    const { content, llm } = await scripted(answers, { llm: { maxAttempts: 1 } });
    const { failure } = await content.checkTaskPrompt(PROMPT);
    expect([failure.code, failure.stage, namesIn(failure)]).toEqual([code, stage, names]);
    expect(llm.requests).toHaveLength(answers.length);
  });
});

describe.each([
  ['Task', COMPLAINT, 'task_context', A2atExtension.task],
  ['Notification', RECOVERY, 'notification_data_format', A2atExtension.notification],
  ['Auth', AUTHORIZATION, 'authorization_policy_operation_type', A2atExtension.authorization],
])('the %s methods', (name, uri, slot, extensionUri) => {
  const schema = {
    type: 'object',
    properties: { count: { type: 'integer' }, note: { type: 'string' } },
    required: ['count'],
  };
  const expected = {
    templateUri: uri,
    extensionUri,
    promptText: english.renderPrompt(uri, { [slot]: 'V' }).promptText,
  };

  it('generate from text and from data in one call each, and enforce required slots', async () => {
    const { content, steps } = await scripted([{ slots: { [slot]: 'V' } }, { slots: { [slot]: 'V' } }, { slots: {} }]);
    expect(await content[`generate${name}PromptFromText`]('x', uri)).toMatchObject(expected);
    expect(await content[`generate${name}PromptFromDataWithSchema`]({ count: 1 }, schema, uri)).toMatchObject(expected);
    expect(namesIn(await rejectionOf(content[`generate${name}PromptFromText`]('x', uri)))).toEqual([
      `${slot}/missing_required`,
    ]);
    expect(steps()).toEqual(Array(3).fill('slot_extraction'));
  });

  it('refuse mistakes before any call', async () => {
    const { content, steps } = await scripted();
    const fromData = (...args) => rejectionOf(content[`generate${name}PromptFromDataWithSchema`](...args));
    const validate = (...args) => rejectionOf(content[`validate${name}PromptAndDataFilling`]('x', ...args));
    const unknown = `${uri.split('/')[0]}/unknown/v1`;
    expect((await fromData({}, {}, uri)).field).toBe('schema');
    expect((await fromData({ count: 'one' }, schema, uri)).code).toBe('slot_validation_error');
    expect((await fromData({ count: 1 }, schema, unknown)).code).toBe('template_not_found');
    expect((await validate(schema, 'Other-T/x/v1')).field).toBe('templateUri');
    expect((await validate({ type: 'thing' }, uri)).field).toBe('schema');
    expect((await validate(schema, unknown)).code).toBe('validation_prompt_resource_not_found');
    expect(steps()).toEqual([]);
  });

  it('validate in one call, and hold the parameters to the schema', async () => {
    const verdict = (params, errors = []) => ({ semantic_verdict: true, errors, params });
    const answers = [verdict({ count: 2, note: null }), verdict({ count: 'two' }), verdict({ count: 2 }, LISTED), 'no'];
    const { content } = await scripted(answers, { llm: { maxAttempts: 1 } });
    const validate = () => content[`validate${name}PromptAndDataFilling`](expected.promptText, schema, uri);
    expect(await validate()).toEqual({ data: { count: 2 } });
    for (const code of [
      'param_extraction_failed',
      'validation_semantic_rejected',
      'validation_llm_infrastructure_error',
    ]) {
      const error = await rejectionOf(validate());
      expect([error.code, error instanceof A2ATParamExtractionError]).toEqual([code, true]);
    }
  });
});
