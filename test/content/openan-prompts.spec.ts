import { A2atContent } from '../../libs/content/src/public.js';
import { scratchFolder } from '../spec-support/scratch.js';
import { COMPLAINT, INCIDENT, LANGUAGES, RECOVERY } from './spec-support/fixtures.js';

const ENERGY = 'Task-T/network-layer/energy-saving/v1';
const IPRAN = 'Task-T/network-layer/ipran-service-assurance/v1';
const BATTERY = 'Task-T/network-layer/ran-intelligent-backup-battery-endurance/v1';
const BASIC_TASK = 'Task-T/basic-task/v1';
const BASIC_NOTIFICATION = 'Notification-T/basic-notification/v1';
const GLOSSARY = {
  'en-US': '\n\n## Terminology Explanation\n1. NR\n   - Synonyms: 5G\n',
  'zh-CN': '\n\n## 术语解释\n1. NR\n   - 同义词：5G\n',
};

const scratch = scratchFolder();
const reader = new A2atContent();
const render = (language, uri, slots) => new A2atContent({ language }).renderPrompt(uri, slots).promptText;
const promptOf = (sections) =>
  Object.entries(sections)
    .map(([heading, body]) => `## ${heading}\n${body}`)
    .join('\n\n');

describe.each(LANGUAGES)('the newest form of a prompt in %s', (language) => {
  it.each([
    [COMPLAINT, { task_object: 'NE12', task_context: 'Down' }],
    [ENERGY, { operation_type: 'Create', expected_output: 'A report' }],
    [IPRAN, { task_object: '- vpn-3\n  - ToB', task_context: '20260302041' }],
    [BATTERY, { operation_type: 'Create', task_description: 'Last the night', task_target: '6h', task_object: 'R-7' }],
    [INCIDENT, { notification_topic: 'Incident' }],
    [BASIC_TASK, { task_description: 'Find the cause', target_object: 'R-7', constraints: 'No restart' }],
    [BASIC_NOTIFICATION, { notification_topic: 'Configuration change' }],
  ])('of %s is read with no model', async (templateUri, slots) => {
    const ours = render(language, templateUri, slots);
    const newest = ours.replace(/^(## .*)\(.*\)$/gm, '$1') + GLOSSARY[language];
    for (const text of [ours, newest, `\uFEFF${newest.replaceAll('\n', '\r\n')}`]) {
      expect(reader.parseTaskPrompt(text)).toEqual({ success: true, templateUri, language, slots, errors: [] });
    }
    const outcome = await reader.intake({ templateUri }).read([{ text: newest, metadata: {} }]);
    expect(outcome).toEqual({ kind: 'ready', slots });
  });
});

it("knows the new scenarios by OpenAN's task types, in either form of heading", () => {
  const fixed = { 任务描述: '甲', 任务目标: '乙', 任务对象: '丙', 任务上下文: '丁', 预期输出: '戊' };
  const uriOf = (sections) => reader.parseTaskPrompt(promptOf(sections)).templateUri;
  expect(uriOf({ 任务类型: 'IPRAN业务保障', ...fixed })).toBe(IPRAN);
  expect(uriOf({ '操作类型(Operation Type)': '创建', '任务类型(Task Type)': '无线智能备电管理', ...fixed })).toBe(
    BATTERY,
  );
});

it('takes no section twice, and a glossary only at the end', () => {
  const text = render('zh-CN', COMPLAINT, { task_context: 'Down' });
  const chinese = new A2atContent({ language: 'zh-CN' });
  expect(chinese.parseTaskPrompt(`${text}\n\n## 任务上下文\nUp`, COMPLAINT).failure.message).toMatch(/comes twice/);
  expect(reader.parseTaskPrompt(GLOSSARY['zh-CN'] + text, COMPLAINT).failure.code).toBe('llm_required');
});

it('reads older prompts against a stored template of the newest form, and its own ### guidance', () => {
  const template = '## 任务类型\n复位\n\n## 任务对象\n{{端口}}（必填）\n写全名\n### 样例\nNE1';
  scratch.write('templates/Task-T/reset/v1/zh-CN/template.md', template + GLOSSARY['zh-CN']);
  const content = new A2atContent({ language: 'zh-CN', promptResourceLocalRootDir: scratch.root });
  const text = promptOf({ '任务类型(Task Type)': '复位', '任务对象(Task Object)': 'NE7\n\n### 样例\nNE1' });
  expect(content.parseTaskPrompt(text).slots).toEqual({ 端口: 'NE7' });
});

describe.each([
  ['en-US', ENERGY, 'expected_output', '### Intent Report Basic Information\n1. An id\n### More\n1. A result'],
  ['zh-CN', ENERGY, 'expected_output', '### 意图报告基本信息\n1. 标识\n### 详情\n1. 结果'],
  ['en-US', RECOVERY, 'notification_data_format', '### Service Recovery Event\nRequirement:\n1. A status (required)'],
  ['zh-CN', RECOVERY, 'notification_data_format', '### 业务抢通事件 \n要求：\n1. 状态（必选）'],
])("Python's leftover guidance in %s %s", (language, uri, slot, guidance) => {
  const valueIn = (text) => reader.parseTaskPrompt(text, uri).slots[slot];
  const byPython = (value) => render(language, uri, { [slot]: '@' }).replace('@', `${value}\n\n${guidance}`);

  it.each(['A table', '### Mine\n1. A\n\n### Also mine\n1. B', guidance, ''])('is cut from the value %j', (value) => {
    expect(valueIn(byPython(value))).toBe(value || undefined);
  });

  it('stays where it is part of a value of ours', () => {
    for (const value of [guidance, `A table\n\n${guidance}`]) {
      expect(valueIn(render(language, uri, { [slot]: value }))).toBe(value);
    }
  });
});

describe('an L0 template', () => {
  it("does not take a scenario's prompt in another SDK's words", () => {
    const text = promptOf({
      'Subscription Description': 'A',
      'Notification Topic': 'Incident',
      'Expected Output': 'B',
    });
    expect(reader.parseTaskPrompt(text).templateUri).toBe(INCIDENT);
  });

  it('does not take a text that lacks its required section', () => {
    expect(reader.parseTaskPrompt('## Task Type\nPort reset').failure.code).toBe('llm_required');
  });
});
