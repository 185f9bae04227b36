import { dirname } from 'node:path';
import { OrchestrationClient } from '../../libs/centers/src/index.js';
import { WorkflowRunner } from '../../libs/engine/src/index.js';
import { ScriptedOrchestrationCenter } from '../../libs/testing/src/scripted-orchestration-center.js';
import { TaskResult } from '../../libs/workflow/src/index.js';
import { thrownBy } from '../spec-support/errors.js';
import { recordingLogger } from '../spec-support/logger.js';
import { savedForms, scratchFolder } from '../spec-support/scratch.js';
import { gate } from '../spec-support/waiting.js';
import { flow, local } from './spec-support/workflows.js';

const scratch = scratchFolder();
const named = (id) => ({ ...flow(local(id)), id, name: `The ${id}` });
const answering = (answer) => ({ onSelfTask: ({ workflow }) => TaskResult.success([answer ?? workflow.id]) });
const runnerWith = (options) =>
  new WorkflowRunner({ controlPoints: { only: answering() }, logger: recordingLogger(), ...options });
const outputOf = async (running) => (await running).history[0].outputs[0];

describe('workflows from the center', () => {
  const localPath = scratch.write('fallback/diagnosis.json', JSON.stringify(named('diagnosis')));
  let center, orchestration;
  beforeEach(async () => {
    center = await ScriptedOrchestrationCenter.start({ workflows: [named('energy'), named('diagnosis')] });
    orchestration = new OrchestrationClient({ url: center.url, logger: recordingLogger() });
  });
  afterEach(() => Promise.all([orchestration.close(), center.close()]));

  it('are loaded by id, or searched by intent', async () => {
    const runner = runnerWith({ orchestration });
    expect(await outputOf(runner.run({ workflow: 'energy' }))).toBe('energy');
    expect(await outputOf(runner.run({ intent: 'diagnosis' }))).toBe('diagnosis');
  });

  it('are not loaded again for a run id that has a run', async () => {
    const runner = runnerWith({ orchestration });
    for (let time = 0; time < 2; time++) await runner.run({ workflow: 'energy', runId: 'once' });
    expect(center.requests).toHaveLength(1);
  });

  it.each([
    [{ status: 403 }, expect.stringMatching(/^center\./)],
    [{ status: 200, body: { code: 200, data: [] } }, 'workflow.not_found'],
  ])('never fall back to a local one (%j)', async (answer, code) => {
    center.intercept = () => answer;
    await expect(runnerWith({ orchestration, localPath }).run({ intent: 'diagnosis' })).rejects.toMatchObject({ code });
  });

  it('are not asked for where local ones are enabled', async () => {
    const runner = runnerWith({ orchestration, localEnabled: true, localPath });
    expect(await outputOf(runner.run({ intent: 'anything' }))).toBe('diagnosis');
    await expect(runner.run({ workflow: 'energy' })).rejects.toMatchObject({ code: 'workflow.not_found' });
    expect(center.requests).toEqual([]);
  });

  it('can be cancelled while the center is still searching', async () => {
    const asked = gate();
    center.intercept = () => (asked.open(), new Promise(() => undefined));
    const handle = runnerWith({ orchestration }).start({ intent: 'diagnosis' });
    await asked.opened;
    await handle.cancel();
    expect(await handle.result).toMatchObject({ success: false, errorCode: 'workflow.cancelled' });
  });

  it('need a center', async () => {
    await expect(runnerWith({}).run({ workflow: 'energy' })).rejects.toMatchObject({ code: 'workflow.no_source' });
  });
});

describe('local workflows', () => {
  it.each(Object.entries(savedForms))('are read when saved %s, and known by id, name and file', async (form, save) => {
    const localPath = dirname(scratch.write(`${form}/File.YML`, save('id: id\nname: 名字\nsteps:\n  - name: 一\n')));
    scratch.write(`${form}/other.json`, save(JSON.stringify(named('other'), null, 2)));
    scratch.write(`${form}/README.md`, 'Not a workflow');
    const runner = runnerWith({ localEnabled: true, localPath });
    for (const workflow of ['id', '名字', 'File'])
      expect((await runner.run({ workflow })).stepOutputs).toEqual({ 一: {} });
    await expect(runner.run({ intent: 'which?' })).rejects.toThrow('The local workflows are: id, other');
  });

  it('take their id from their file, and are not picked by a name that several have', async () => {
    const [file] = ['v1', 'v2'].map((name) =>
      scratch.write(`versions/${name}.json`, JSON.stringify({ name: 'Diagnosis', steps: [local('a')] })),
    );
    const runner = runnerWith({ localEnabled: true, localPath: dirname(file) });
    expect(await outputOf(runner.run({ workflow: 'v1' }))).toBe('v1');
    await expect(runner.run({ workflow: 'Diagnosis' })).rejects.toThrow('names several; give its id');
  });

  it('stop the start when one is invalid, missing or has the id of another', () => {
    const errorFor = (localPath) => thrownBy(() => runnerWith({ localEnabled: true, localPath }));
    const cyclic = scratch.write('cyclic.json', JSON.stringify(flow(local('a', ['a']))));
    const [twin] = ['a', 'b'].map((name) => scratch.write(`twins/${name}.json`, JSON.stringify(named('same'))));
    expect(errorFor(cyclic).message).toContain(`${cyclic} is invalid`);
    expect(errorFor(`${scratch.root}/absent`).code).toBe('file.not_found');
    expect(errorFor(dirname(twin)).message).toContain('have the same id');
  });
});

describe('control points', () => {
  it('are picked by name, and a wrong or missing name is refused with the choices', async () => {
    const runner = runnerWith({ controlPoints: { a: answering('A'), b: answering('B') } });
    const run = (controlPoint) => runner.run({ workflow: named('w'), controlPoint });
    expect(await outputOf(run('b'))).toBe('B');
    for (const name of [undefined, 'constructor']) {
      await expect(run(name)).rejects.toMatchObject({
        code: 'workflow.unknown_control_point',
        message: expect.stringContaining('a, b'),
      });
    }
  });
});
