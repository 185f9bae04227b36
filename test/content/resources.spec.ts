import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { A2ATClient, A2atContent } from '../../libs/content/src/public.js';
import { rejectionOf, thrownBy } from '../spec-support/errors.js';
import { recordingLogger } from '../spec-support/logger.js';
import { savedForms, scratchFolder } from '../spec-support/scratch.js';
import {
  ABORT,
  CONTEXT,
  generate,
  guideUri,
  INCIDENT,
  LANGUAGES,
  SPN,
  SPN_SLOTS,
  todayUri,
  scripted,
} from './spec-support/fixtures.js';

const scratch = scratchFolder();
let trees = 0;
function tree(files, save = (text) => text) {
  const name = `tree-${++trees}`;
  mkdirSync(join(scratch.root, name));
  for (const [path, text] of Object.entries(files)) scratch.write(`${name}/${path}`, save(text));
  return join(scratch.root, name);
}
const local = (root, more) => new A2atContent({ promptResourceLocalRootDir: root, logger: recordingLogger(), ...more });

const URI = 'Task-T/network-layer/port-reset/v1';
const TEMPLATE =
  '<!-- Resets a port -->\n## Task Type\nPort reset\n\n## Task Object\n{{port}} (Required)\nName the port.\n\n## Task Context\nWait {seconds} s; keep {braces}.\n';
const SLOTS = {
  type: 'object',
  properties: { port: { type: 'string', pattern: '^P\\-\\d+$' }, seconds: { type: 'integer', maximum: 60 } },
  required: ['port'],
};
const RENDERED = '## Task Type\nPort reset\n\n## Task Object\nP-1\n\n## Task Context\nWait 5 s; keep {braces}.';
const scenario = (path = URI, template = TEMPLATE) => ({
  'scenarios/en-US/scenarios.json': JSON.stringify({ scenarios: [{ scenario_code: 'port_reset' }] }, null, 2),
  [`templates/${path}/en-US/template.md`]: template,
  [`slots/${path}/en-US/slot.json`]: JSON.stringify(SLOTS, null, 2),
});

describe("a scenario of the user's", () => {
  it.each(['port_reset', 'Task-T/v1/port-reset', 'Task-T/port-reset/v1', URI])(
    'loads from %s, with no recognition for one entry',
    async (path) => {
      const { content, steps } = await scripted([{ slots: { port: 'P-1', seconds: '5' } }], {
        promptResourceLocalRootDir: tree(scenario(path)),
      });
      expect((await content.generateTaskPrompt('Reset P-1')).promptText).toBe(RENDERED);
      expect(steps()).toEqual(['slot_extraction']);
      expect(content.renderPrompt(URI, { port: 'P-1', seconds: 5 }).promptText).toBe(RENDERED);
      expect(content.parseTaskPrompt(RENDERED).slots).toEqual({ port: 'P-1', seconds: 5 });
      expect(content.getPrompts().filter(({ description }) => description === 'Resets a port')).toHaveLength(1);
    },
  );

  it.each(Object.entries(savedForms))('loads when saved %s', async (_, save) => {
    const result = await local(tree(scenario(), save)).generateTaskPrompt({ port: 'P-1', seconds: 5 });
    expect(result.promptText).toBe(RENDERED);
  });

  it('loads with other letter case, spaces in braces and none after ##', () => {
    const template = TEMPLATE.replace('{{port}} (Required)', '{{ port }}（必填）').replace(
      '## Task Object',
      '##Task Object ',
    );
    const root = tree({
      'Templates/Port-Reset/en_us/Template.MD': template,
      'SLOTS/port_reset/EN-US/Slot.json': JSON.stringify(SLOTS),
    });
    expect(local(root).renderPrompt(URI, { port: 'P-1', seconds: 5 }).promptText).toBe(RENDERED);
  });

  it('is held to its schema, whatever the model says', async () => {
    const { content } = await scripted([{ slots: { port: 'eth0', seconds: 61 }, slot_errors: [] }], {
      promptResourceLocalRootDir: tree(scenario()),
    });
    const { failure } = await content.generateTaskPrompt('x');
    expect(failure).toMatchObject({
      code: 'slot_validation_error',
      errors: [{ slotName: 'port' }, { slotName: 'seconds' }],
    });
  });

  it.each([
    [{ [`templates/${URI}/en-US/template.md`]: '## A\n{{prot}}' }, 'render_failed', /\{\{prot\}\}/],
    [{ [`templates/${URI}/en-US/template.md`]: '' }, 'prompt_resource_load_error', /template\.md is empty/],
    [{ [`templates/${URI}/en-US/template.md`]: '## A\n{{port}' }, 'render_failed', /broken or misplaced/],
    [
      { [`slots/${URI}/en-US/slot.json`]: '{"properties": {' },
      'prompt_resource_load_error',
      /slot\.json is not valid JSON .* line 1/,
    ],
    [
      { [`slots/${URI}/en-US/slot.json`]: '{"properties": {"port": {"type": "text"}}}' },
      'prompt_resource_load_error',
      /not a valid JSON Schema/,
    ],
    [{ 'scenarios/en-US/scenarios.json': '{"scenarios": [{}]}' }, 'prompt_resource_load_error', /has no scenario_code/],
    [{ 'scenarios/en-US/scenarios.json': '[{"scenario_code": "other"}]' }, 'template_not_found', /other/],
  ])('names the fault in a file (case %#)', async (files, code, message) => {
    const { failure } = await local(tree({ ...scenario(), ...files })).generateTaskPrompt({ port: 'P-1' });
    expect(failure).toMatchObject({ code, message: expect.stringMatching(message) });
  });

  it("drops spaces at a template's line ends, and reads a text that kept them", () => {
    const template = '## Task Object\nReset:  \n- Port: {{port}}  \n- Wait: {{seconds}}';
    const content = local(tree(scenario(URI, template)));
    const { promptText } = content.renderPrompt(URI, { port: 'P-1' });
    expect(promptText).toBe('## Task Object\nReset:\n- Port: P-1\n- Wait:');
    for (const text of [promptText, template.replace('{{port}}', 'P-1').replace('{{seconds}}', '')]) {
      expect(content.parseTaskPrompt(text, URI).slots).toEqual({ port: 'P-1' });
    }
  });

  it.each([
    ['Reset {{a}} in {{b}}.', { a: 'Main', b: 'Beijing' }],
    ['From {{a}} to {{b}}', { a: 'Boston' }],
    ['{{a}}\n- Port: {{b}}', { b: 'P-1' }],
    ['Began: {{a}} {{b}} UTC', { a: '2026-03-02', b: '09:15' }],
  ])('reads back %j', (body, slots) => {
    const content = local(tree({ [`templates/${URI}/en-US/template.md`]: `## Task Object\n${body}` }));
    expect(content.parseTaskPrompt(content.renderPrompt(URI, slots).promptText, URI).slots).toEqual(slots);
  });

  it('finds no wording inside a word, and takes a label without its space', () => {
    const content = local(tree(scenario(URI, '## Task Object\nPort: {{port}} in {{seconds}}')));
    expect(content.parseTaskPrompt('## Task Object\nPort: Main', URI).failure.code).toBe('llm_required');
    expect(content.parseTaskPrompt('## Task Object\nPort:P-1 in 5', URI).slots).toEqual({ port: 'P-1', seconds: 5 });
  });

  it.each([
    [{ anyOf: [{ type: 'integer' }, { type: 'null' }] }, 5],
    [{ $ref: '#/$defs/wait' }, 5],
    [{ const: true }, true],
    [{ oneOf: [{ const: '5' }, { const: 6 }] }, '5'],
    [{ anyOf: [{ type: 'string' }, { type: 'null' }] }, 'null'],
  ])('takes the type of a slot from %j', (seconds, value) => {
    const schema = { $defs: { wait: { type: 'integer' } }, properties: { port: {}, seconds } };
    const content = local(tree({ ...scenario(), [`slots/${URI}/en-US/slot.json`]: JSON.stringify(schema) }));
    const slots = { port: '7', seconds: value };
    expect(content.parseTaskPrompt(content.renderPrompt(URI, slots).promptText).slots).toEqual(slots);
  });

  it('does not round an integer that is too long for a number', () => {
    const parsed = local(tree(scenario())).parseTaskPrompt(RENDERED.replace('5', '-12345678901234567891'));
    expect(parsed).toMatchObject({ slots: { seconds: '-12345678901234567891' }, errors: [{ slotName: 'seconds' }] });
  });

  it('warns of a slot that its template would not send', () => {
    const logger = recordingLogger();
    local(tree(scenario(URI, '## Task Object\n{{port}}')), { logger }).renderPrompt(URI, { port: 'P-1', seconds: 5 });
    expect(logger.lines).toEqual([expect.stringContaining('noPlaceholder=seconds')]);
  });

  it('renders without a slot.json, which only a model needs', async () => {
    const content = local(tree({ 'templates/Future-T/ping/v1/en-US/template.md': '## Host\n{{host}} (required)' }));
    expect(content.renderPrompt('Future-T/ping/v1', { host: 'h' })).toMatchObject({
      promptText: '## Host\nh',
      extensionUri: expect.stringMatching(/\/Future-T\/v1$/),
    });
    expect(thrownBy(() => content.renderPrompt('Future-T/ping/v1', {})).code).toBe('slot_validation_error');
    const other = local(tree({ [`templates/${URI}/en-US/template.md`]: TEMPLATE }));
    expect((await rejectionOf(other.generateTaskPromptFromText('x', URI))).code).toBe('slot_schema_not_found');
  });
});

describe('overrides', () => {
  const files = {
    [`templates/${INCIDENT}/en-US/template.md`]: '## Mine\n{{notification_topic}} (required)',
    [`templates/${guideUri('information', 'propose')}/en-US/template.md`]:
      'Dropped\n## Negotiation Context\n{{negotiation_context}} (required)\n\n## Wanted\n{{wanted}} (required)\nGuidance\n\n## Note\n{{kept}}',
    'negotiation-vocabulary/en-US/vocabulary.json': '{"slot.info_items": "wanted"}',
    'prompts/content_validation/en-US/user.md': 'LOCAL [input] [other]',
    'prompts/negotiation_semantic_validation/en-US/system.md': 'LOCAL',
  };
  const data = { context: CONTEXT, content: { items: [{ name: 'port', value: null }] } };
  const passed = { semantic_verdict: true, negotiation_type: 'information', errors: [], params: {} };

  it.each(['classpath', 'local_file'])(
    'of a negotiation template hold under %s, for both dialects and for validation',
    async (promptSourceType) => {
      const { content, llm } = await scripted([passed], { promptSourceType, promptResourceLocalRootDir: tree(files) });
      const uri = todayUri('information', 'propose');
      const { promptText } = generate(content, 'PROPOSE', data, uri);
      expect(promptText).toBe('## Wanted\n1. port\n\n## Note\n{{kept}}');
      expect(generate(content, 'PROPOSE', data, guideUri('information', 'propose')).promptText).toMatch(
        /^## Negotiation Context\n(- .*\n){3}\n## Wanted\n/,
      );
      for (const text of [promptText, generate(new A2atContent(), 'PROPOSE', data, uri).promptText]) {
        expect(content.parseNegotiation(text).content.items).toEqual(data.content.items);
      }
      await content.validateAndFillingProposeData(promptText, {}, uri, CONTEXT);
      expect(llm.requests[0].body.messages[1].content).toContain('{{wanted}}');
      expect(JSON.stringify(llm.requests[0].body)).not.toContain('LOCAL');
      expect(content.getPrompt(INCIDENT).content).toContain('## Mine');
    },
  );

  it.each([
    ['classpath', false],
    ['local_file', true],
  ])('of task templates and prompts, under %s: %s', async (promptSourceType, isLocal) => {
    const { content, llm } = await scripted([passed], { promptSourceType, promptResourceLocalRootDir: tree(files) });
    expect(content.renderPrompt(INCIDENT, { notification_topic: 'T' }).promptText.startsWith('## Mine')).toBe(isLocal);
    await content.validateNotificationPromptAndDataFilling('[schema]', {}, INCIDENT);
    const sent = llm.requests[0].body.messages[1].content;
    expect([sent.startsWith('LOCAL "[schema]" [other]'), sent.includes('## Mine')]).toEqual([isLocal, isLocal]);
  });
});

describe('a bundled scenario overridden in one language', () => {
  const chinese = new A2atContent({ language: 'zh-CN' }).renderPrompt(SPN, SPN_SLOTS).promptText;
  const bundled = new A2atContent().getPrompt(SPN).content;

  it.each([
    ['reordered lines', 'templates', 'template.md', bundled.replace(/(- Private line.*)\n(.*)/, '$2\n$1')],
    ['a further section', 'templates', 'template.md', `${bundled}\n## Note\n{{note}}`],
    ['a stricter schema', 'slots', 'slot.json', '{"properties": {"line_name": {"pattern": "^L"}}}'],
  ])('is not read through the bundled translation: %s', (_, kind, file, text) => {
    const content = local(tree({ [`${kind}/${SPN}/en-US/${file}`]: text }));
    for (const uri of [SPN, undefined]) expect(content.parseTaskPrompt(chinese, uri).failure.code).toBe('llm_required');
  });
});

it("does not let a translation with no slot.json get round the scenario's schema", () => {
  const content = local(
    tree({
      ...scenario(),
      [`templates/${URI}/zh-CN/template.md`]: '## 类型\n复位\n\n## 对象\n{{端口}}\n\n## 等待\n{{秒}}',
    }),
  );
  expect(content.parseTaskPrompt('## 类型\n复位\n\n## 对象\neth0\n\n## 等待\n99', URI).success).toBe(false);
});

describe('a negotiation template that would send no content', () => {
  const abortWith = (template, logger) => {
    const content = local(tree({ [`templates/${ABORT}/en-US/template.md`]: template }), { logger });
    return generate(content, 'ABORT', { context: CONTEXT, content: { terminationReason: 'x' } }, ABORT);
  };

  it('is refused where it is empty', () =>
    expect(thrownBy(() => abortWith('')).code).toBe('prompt_resource_load_error'));

  it('is reported where it lacks the placeholder', () => {
    const logger = recordingLogger();
    abortWith('## Reason\n{{reason}} (required)', logger);
    expect(logger.lines).toEqual([expect.stringContaining('noPlaceholder=negotiation_termination_reason')]);
  });
});

describe('template queries', () => {
  it.each(LANGUAGES)('list the bundled %s templates in order', (language) => {
    const content = new A2atContent({ language });
    const uris = content.getPrompts().map(({ uri }) => uri);
    expect(uris).toHaveLength(17);
    expect(uris).toEqual(uris.toSorted());
    expect(content.getPrompts().filter(({ description }) => !description)).toEqual([]);
    const six = ['information', 'target', 'feasibility'].flatMap((type) => [
      todayUri(type, 'propose'),
      todayUri(type, 'accept-reject'),
    ]);
    expect(content.getNegotiationPrompts().map(({ uri }) => uri)).toEqual([...six, ABORT]);
    expect(content.getNegotiationPrompt(guideUri('target', 'propose')).content).toMatch(
      /\{\{(negotiation_context|协商上下文)\}\}/,
    );
  });

  it('warn on a miss, and read nothing outside the root', () => {
    const root = tree({ 'templates/Task-T/inner/v1/en-US/template.md': '## Inner' });
    const outside = tree({ 'v1/en-US/template.md': '## Outside' });
    symlinkSync(outside, join(root, 'templates/Task-T/linked'));
    symlinkSync('inner', join(root, 'templates/Task-T/alias'));
    const logger = recordingLogger();
    const content = local(root, { logger });
    expect(content.getPrompt('Task-T/alias/v1').content).toBe('## Inner');

    const escapes = [
      `../../tree-${trees}/v1`,
      `${outside}/v1`,
      `Task-T/..\\..\\..\\tree-${trees}/v1`,
      'Task-T/linked/v1',
      'Task-T//v1',
      'Task-T/a\0/v1',
      null,
    ];
    for (const uri of escapes) {
      expect(content.getPrompt(uri)).toBeUndefined();
      expect(thrownBy(() => content.renderPrompt(uri, {})).code).toMatch(
        /^(template_not_found|negotiation_content_invalid)$/,
      );
    }
    expect(content.getNegotiationPrompt(INCIDENT)).toBeUndefined();
    expect(logger.lines.filter((line) => line.startsWith('CONTENT_TEMPLATE'))).toHaveLength(escapes.length + 1);
  });
});

describe('a .env file', () => {
  const lines = (baseUrl) =>
    `# Don't commit\nA2AT_LANGUAGE=zh-cn\n  # indented = comment\nstray line\nA2AT_PROMPT_SOURCE_TYPE = LOCAL_FILE\nA2AT_LLM_TEMPERATURE=\nA2AT_PROMPT_RESOURCE_LOCAL_ROOT_DIR=".\\res\\new"\nexport A2AT_LLM_PROVIDER=openai\nA2AT_LLM_MODEL="my model" # note\nA2AT_LLM_BASE_URL=${baseUrl}\na2at_llm_api_key=k#1== # note\nA2AT_LLM_HISTORY_WINDOW=10\nA2AT_NEGOTIATION_STATE_STORE_TYPE=in_memory\n`;

  it.each(Object.entries(savedForms))('is read when saved %s', async (_, save) => {
    const { llm } = await scripted([{ slots: { 端口: 'P1' } }]);
    const files = {
      'client.env': lines(llm.options.baseUrl),
      'res/new/templates/x/zh-CN/template.md': '## 对象\n{{端口}}',
      'res/new/slots/x/zh-CN/slot.json': '{"properties":{"端口":{}}}',
    };
    const client = new A2ATClient(join(tree(files, save), 'client.env'));
    expect((await client.generateTaskPromptFromText('x', 'Task-T/x/v1')).promptText).toBe('## 对象\nP1');
    expect(llm.requests[0]).toMatchObject({ headers: { authorization: 'Bearer k#1==' }, body: { model: 'my model' } });
    expect(llm.requests[0].body).not.toHaveProperty('temperature');
  });

  it('gives way to options', () => {
    expect(
      new A2atContent({ envPath: scratch.write('a.env', 'A2AT_LANGUAGE=zh-CN'), language: 'en-US' }).language,
    ).toBe('en-US');
  });

  it.each([
    'A2AT_LANGUAGE=fr-FR',
    'A2AT_PROMPT_SOURCE_TYPE=http',
    'A2AT_PROMPT_RESOURCE_LOCAL_ROOT_DIR=nowhere',
    'A2AT_LLM_PROVIDER=other',
    'A2AT_LLM_TEMPERATURE=0,2',
    'A2AT_LLM_BASE_URL=https://user:hunter2@llm.test',
    'A2AT_NEGOTIATION_STATE_STORE_TYPE=redis',
  ])('is refused at once for %s', (line) => {
    const { message } = thrownBy(() => new A2atContent(scratch.write('bad.env', line)));
    expect(message).toContain(line.split('=')[0]);
    expect(message).not.toContain('hunter2');
  });
});
