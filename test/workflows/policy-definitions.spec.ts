import { readdirSync, readFileSync } from 'node:fs';
import { Ajv } from 'ajv';
import { parse } from 'yaml';
import { OrchestrationClient, parseWorkflow, TaskResult, WorkflowRunner } from '../../libs/engine/src/public.js';
import { fakeTask, ScriptedOrchestrationCenter } from '../../libs/testing/src/public.js';
import { DispatchKey, MessageContent } from '../../libs/protocol/src/index.js';
import { warningsOf } from '../../libs/workflow/src/index.js';
import { psopSchema } from '../../libs/workflow/src/psop-schema.js';
import { thrownBy } from '../spec-support/errors.js';
import { scratchFolder } from '../spec-support/scratch.js';
import { describeWithSharedData, sharedData } from '../spec-support/shared-data.js';

const local = (name, more = {}) => ({ name, type: 'SelfLoop', subtasks: [{ description: name }], ...more });
const psop = (ofStep = {}, edge = {}) => ({
  id: 'w',
  steps: [local('ask', { next: [{ step: 'fix', ...edge }] }), local('fix', ofStep)],
});
const shipped = JSON.parse(readFileSync('config/psop.schema.json', 'utf8'));
const fitsSchema = new Ajv().compile(shipped);

describe('reading a policy', () => {
  const policy = { for_each: { agent_from: 'vendor' }, retry: { on: 'cell.locked' }, timeout_seconds: 1.5, undo: true };
  const expected = {
    forEach: { concurrency: 1, maxFailures: 0, agentFrom: 'vendor' },
    retry: { attempts: 3, delaySeconds: 1, maxDelaySeconds: 60, on: ['cell.locked'] },
    ...{ timeoutSeconds: 1.5, undo: true },
  };
  const typed = `steps: [{ name: a }, { name: b, Policy: {
    For-Each: { concurrency: "1", agentFrom: vendor }, RETRY: { On: [cell.locked] }, timeout_seconds: 1.50, undo: Yes } }]`;

  it.each([
    ['an object', psop({ policy })],
    ['YAML as a person types it', typed],
    ['its own result', JSON.stringify(parseWorkflow(psop({ policy })))],
  ])('fills in the defaults of %s', (_, input) => expect(parseWorkflow(input).steps[1].policy).toEqual(expected));

  it('lets a path end on failure as well as on success', () => {
    const { steps } = parseWorkflow({ steps: [local('a', { next: ['end', { step: 'end', on: 'Failure' }] })] });
    expect(steps[0].next.map(({ on }) => on)).toEqual([undefined, 'failure']);
  });

  it.each([
    [{}, { conditon: 'approved' }, '"conditon"; did you mean condition?'],
    [{}, { condition: '', Conditions: 'approved' }, 'did you mean condition?'],
    [{}, { when: 'approved' }, '"when"; did you mean condition?'],
    [{}, { condition: 'x', if: 'approved' }, '"if"'],
    [{}, { on_failure: true }, 'did you mean on?'],
    [{}, { on: 'error' }, 'must be failure'],
    [{ nxet: ['end'] }, {}, 'did you mean next?'],
    [{ polcy: { undo: true } }, {}, 'did you mean policy?'],
    [{ policy: { rollback: true } }, {}, 'did you mean undo?'],
    [{ policy: { jitter: 1 } }, {}, '"jitter"; use for_each, retry, timeout_seconds, undo'],
    [{ policy: { for_each: { limit: 5 } } }, {}, 'unknown key "limit"'],
    [{ policy: { for_each: null } }, {}, 'write {} for the defaults'],
    [{ policy: { for_each: { concurrency: 0 } } }, {}, 'whole number from 1 to 1000'],
    [{ policy: { retry: { attempts: 101 } } }, {}, 'whole number from 1 to 100'],
    [{ policy: { retry: 3 } }, {}, 'must be an object'],
    [{ policy: { timeout_seconds: '2m' } }, {}, 'number from 0.001 to 86400'],
    [{ policy: { undo: 'later' } }, {}, 'true or false'],
  ])('refuses %j %j, as the schema does', (ofStep, edge, cause) => {
    expect(thrownBy(() => parseWorkflow(psop(ofStep, edge))).message).toContain(cause);
    expect(fitsSchema(psop(ofStep, edge))).toBe(false);
  });

  it('refuses pauses that contradict each other, and a list of codes in one string', () => {
    const retry = { delay_seconds: 5, max_delay_seconds: 2, on: 'a.b, c.d' };
    expect(thrownBy(() => parseWorkflow(psop({ policy: { retry } }))).details.problems).toHaveLength(2);
  });

  it('only warns of other keys, and says where one belongs', () => {
    expect(warningsOf(parseWorkflow(psop({ label: 'x', undo: true }, { condition: 'x', conditions: 'y' })))).toEqual([
      { step: 'ask', path: 'steps[0].next[0].conditions', message: 'unknown key "conditions" has no effect' },
      { step: 'fix', path: 'steps[1].label', message: 'unknown key "label" has no effect' },
      { step: 'fix', path: 'steps[1].undo', message: expect.stringContaining("belongs under a step's policy") },
    ]);
  });
});

describe('the JSON Schema (npm run docs writes it)', () => {
  it('is that of the code', () => expect(shipped).toEqual(JSON.parse(JSON.stringify(psopSchema()))));

  it.each(['apps/examples/change-demo/src/lower-power.yaml', 'config/workflows/cross-city-diagnosis.json'])(
    'takes %s',
    (file) => expect(fitsSchema(parse(readFileSync(file, 'utf8')))).toBe(true),
  );
});

describeWithSharedData("OpenAN's PSOPs", () => {
  it('load without a warning, and fit the schema', () => {
    const texts = readdirSync(sharedData('psop')).map((name) => readFileSync(sharedData(`psop/${name}`), 'utf8'));
    const psops = texts.flatMap((text) => JSON.parse(text));
    expect(psops.length).toBeGreaterThan(7);
    expect(psops.flatMap((each) => warningsOf(parseWorkflow(each)))).toEqual([]);
    expect(psops.filter((each) => !fitsSchema(each))).toEqual([]);
  });
});

describe('a runner', () => {
  const folder = scratchFolder();
  function runnerWith(options = {}) {
    const [tries, lines] = [[], []];
    const onSelfTask = ({ stepName, item = '' }) => {
      tries.push(stepName + item);
      return stepName === 'fix' ? TaskResult.failure('busy') : TaskResult.success();
    };
    const logger = { debug() {}, info() {}, warn: (line) => lines.push(line), error() {} };
    const controlPoints = { default: { onSelfTask, onItems: () => [7] } };
    const unknownKeys = () => lines.filter((line) => line.startsWith('WORKFLOW_UNKNOWN_KEY'));
    return { tries, lines, unknownKeys, runner: new WorkflowRunner({ controlPoints, logger, ...options }) };
  }
  const retry = (attempts) => ({ attempts, delay_seconds: 0, on: ['busy'] });
  const misspelt = psop({}, { conditon: 'approved' });
  const refusal = { success: false, errorCode: 'workflow.invalid', error: expect.stringContaining('"conditon"') };

  it("lays the setting over a center's PSOP, and the run's option over both, part by part", async () => {
    const center = await ScriptedOrchestrationCenter.start({
      workflows: [psop({ note: 'x' }), { ...misspelt, id: 'm' }],
    });
    const orchestration = new OrchestrationClient({ url: center.url });
    try {
      const policies = { w: { fix: { for_each: {}, retry: retry(3) } } };
      const { runner, tries, unknownKeys } = runnerWith({ orchestration, policies });
      await runner.run({ workflow: 'w' });
      expect(tries.splice(0)).toEqual(['ask', 'fix7', 'fix7', 'fix7']);
      await runner.run({ workflow: 'w', policies: { fix: { retry: retry(2) } } });
      expect(tries.splice(0)).toEqual(['ask', 'fix7', 'fix7']);
      expect(unknownKeys()).toEqual([expect.stringContaining('step=fix')]);
      expect([await runner.run({ workflow: 'm' }), tries]).toMatchObject([refusal, []]);
    } finally {
      await Promise.all([orchestration.close(), center.close()]);
    }
  });

  it('runs no step of a dispatched snapshot with a misspelt gate', async () => {
    const { runner, tries } = runnerWith({ dispatch: { enabled: true, callers: ['center'] } });
    const message = MessageContent.of({
      parts: [{ text: 'go' }],
      metadata: { [DispatchKey.snapshot]: JSON.stringify(misspelt) },
    });
    const task = fakeTask({ message, caller: { id: 'center', claims: {} } });
    expect([await runner.run({ task }), tries]).toMatchObject([refusal, []]);
  });

  it.each([
    [{ fxi: { undo: true } }, 'is no step of "w"'],
    [{ fix: { retries: 2 } }, 'unknown key "retries"'],
    [[], 'must be an object'],
  ])('runs no step under the policies %j', async (policies, cause) => {
    const { runner, tries } = runnerWith();
    const result = await runner.run({ workflow: psop(), policies });
    expect([result.errorCode, result.error, tries]).toEqual(['workflow.invalid', expect.stringContaining(cause), []]);
  });

  it('checks the setting and the local files at start-up', () => {
    const localPath = folder.write('w.json', JSON.stringify({ ...psop({ note: 'x' }), id: null }));
    const start = (policies) => runnerWith({ localEnabled: true, localPath, policies });
    expect(thrownBy(() => start({ other: { fix: { undone: true } } })).code).toBe('config.invalid');
    expect(thrownBy(() => start({ w: { fxi: { undo: true } } })).message).toContain('step "fxi"');
    expect(start({ other: {} }).lines).toEqual([
      expect.stringMatching(/^WORKFLOW_UNKNOWN_KEY workflow=w /),
      expect.stringContaining('no local workflow has this id'),
    ]);
  });

  it("warns once of policies that are set under a workflow's name", async () => {
    const { runner, lines } = runnerWith({ policies: { Repair: { fix: { undo: true } } } });
    const workflow = { ...psop(), id: 'w-17', name: 'Repair' };
    await runner.run({ workflow });
    await runner.run({ workflow });
    expect(lines.filter((line) => line.startsWith('CONFIG'))).toEqual([expect.stringMatching(/Repair.*id.*w-17/)]);
  });
});
