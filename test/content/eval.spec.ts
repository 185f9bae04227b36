import { execFile } from 'node:child_process';
import { dirname } from 'node:path';
import { readCaseFolder } from '../../apps/rigs/eval/src/case-files.js';
import { evaluate } from '../../apps/rigs/eval/src/evaluate.js';
import { ScriptedLlm } from '../../libs/testing/src/scripted-llm.js';
import { recordingLogger } from '../spec-support/logger.js';
import { scratchFolder } from '../spec-support/scratch.js';
import { describeWithSharedData, sharedData } from '../spec-support/shared-data.js';
import { COMPLAINT, todayUri, scripted } from './spec-support/fixtures.js';
import { RUN_TYPESCRIPT } from '../spec-support/programs.js';

const scratch = scratchFolder();
const folderWith = (name, document) => dirname(scratch.write(`${name}/cases.json`, JSON.stringify(document)));
const verdict = (params) => ({ semantic_verdict: true, errors: [], params, negotiation_type: 'information' });

async function score(folder, answers, fallback) {
  const { llm } = await scripted(answers);
  if (fallback) llm.otherwise(fallback);
  const lines = [];
  const options = { llm: { ...llm.options, maxAttempts: 1 }, logger: recordingLogger() };
  return { total: await evaluate(folder, options, (line) => lines.push(line)), lines };
}

describe('npm run eval', () => {
  it('tells a right answer from a wrong one and from none', async () => {
    const labelled = {
      kind: 'generate',
      text: 'x',
      scenario: 'spn-diagnosis',
      slots: { access_port: 'NE1', city: null },
    };
    const folder = folderWith('own', { language: 'en-US', cases: ['a', 'b', 'c'].map((id) => ({ id, ...labelled })) });
    const matched = { matched: true, scenario_code: 'spn-diagnosis' };
    const answers = [
      matched,
      { slots: { access_port: 'port ne1' } },
      matched,
      { slots: { access_port: 'NE1', city: 'Invented' } },
    ];
    const { total, lines } = await score(folder, [...answers, ScriptedLlm.httpError(503)]);
    expect(total).toEqual({ passed: 1, failed: 1, unanswered: 1 });
    expect(lines[0]).toBe('  failed b: city: expected null, got "Invented"');
  });

  it("scores OpenAN's negotiation cases and closed-loop suites", async () => {
    const negotiation = [{ id: 'A', phase: 'accept', text: 'The port is P1', expected: { port: 'P1' } }];
    const extracted = { conclusion: 'Accept', items: [{ name: 'port', value: 'P1' }] };
    expect(
      (await score(folderWith('negotiation', negotiation), [extracted, verdict({ port: 'P1' })])).total.passed,
    ).toBe(1);

    const suite = folderWith('suite', {
      template_uri: COMPLAINT,
      task_schema: { type: 'object', properties: { task_object: {}, task_context: {} } },
      client_fill_values: { task_object: 'P1' },
      cases: [{ id: 'L', input_text: 'Down', expect: { missing_slots: ['task_object'], fill_completes: true } }],
    });
    const start = [{ slots: { task_context: 'Down' } }, verdict({ task_context: 'Down' })];
    expect((await score(suite, [...start, verdict({ task_context: 'Down', task_object: 'P1' })])).total.passed).toBe(1);
    expect((await score(suite, [...start, start[1]])).total.failed).toBe(1);
  });

  it('passes only the off-topic and filler cases for a model that matches and extracts nothing', async () => {
    const { total } = await score('apps/rigs/eval/cases', [], { matched: false });
    expect(total).toEqual({ passed: 4, failed: 20, unanswered: 0 });
  });

  it('gives no credit for a refusal that was no judgement', async () => {
    expect((await score('apps/rigs/eval/cases', [], 'I cannot help')).total).toEqual({
      passed: 0,
      failed: 0,
      unanswered: 24,
    });
    const suite = folderWith('no-template', {
      template_uri: 'Task-T/unknown/v1',
      task_schema: { properties: {} },
      cases: [{ id: 'L', input_text: 'Down', expect: { missing_slots: [], generation_fails: true } }],
    });
    expect((await score(suite, [])).lines[0]).toMatch(/failed L: template_not_found/);
  });

  it('names the fault in a case file', () => {
    const cases = [{ id: 'a', kind: 'accept', text: 'x', templateUri: todayUri('information', 'accept-reject') }];
    expect(() => readCaseFolder(folderWith('bad', { language: 'en-US', cases }))).toThrow(
      /cases\.0\.mentions: is required/,
    );
  });

  it.each([
    [[], 'A2AT_LLM_MODEL'],
    [['--min-score', 'most'], 'from 0 to 100'],
  ])(
    'exits with 2 for the arguments %j, and names the fix',
    async (given, fix) => {
      const args = [RUN_TYPESCRIPT, 'apps/rigs/eval/src/main.ts', ...given];
      const ended = await new Promise((resolve) =>
        execFile(process.execPath, args, { env: { PATH: process.env.PATH } }, (error, _out, stderr) =>
          resolve({ code: error?.code, stderr }),
        ),
      );
      expect(ended).toEqual({ code: 2, stderr: expect.stringContaining(fix) });
    },
    60_000,
  );
});

describeWithSharedData("npm run eval on OpenAN's labelled files", () => {
  it('runs all 61 cases, of which an empty model passes the one that must fail', async () => {
    const empty = { slots: {}, semantic_verdict: true, errors: [], params: {} };
    const { total, lines } = await score(sharedData('content/eval'), [], empty);
    expect(total).toEqual({ passed: 1, failed: 60, unanswered: 0 });
    expect(lines).toContain('eval-suite.json: 1 of 5 passed');
  }, 30_000);
});
