import { fileURLToPath } from 'node:url';
import { ServedAgents } from '../../libs/nest/src/server/index.js';
import { agentCardJson } from '../../libs/protocol/src/index.js';
import { ScriptedRegistryCenter } from '../../libs/testing/src/public.js';
import { startHost } from '../server/spec-support/host.js';
import { Line } from '../server/spec-support/line-agent.js';
import { copyOfCenter, engineLibraries } from './spec-support/centers.js';
import { describeWithPeers, PEER_TIMEOUT, runPython } from './spec-support/peers.js';

const RESULTS = { stream: '光纤 is fine', measure: '{"loss":3}', greet: 'Hello', repair: 'repair: P7, 3' };
const TASKS = Object.keys(RESULTS);
const psop = {
  id: 'ours',
  name: 'Ours',
  steps: TASKS.map((name, index) => ({
    name,
    type: 'AllSuccess',
    layer: index,
    subtasks: [{ agent: 'Line', skill: name, description: name }],
    next: [{ step: TASKS[index + 1] ?? 'end', condition: '' }],
  })),
};

describeWithPeers("OpenAN's engines, running a PSOP whose agent is ours", () => {
  let agent, cards, registry, center;

  beforeAll(async () => {
    agent = await startHost({ providers: [Line] });
    cards = agent.app.get(ServedAgents).cards().map(agentCardJson);
    registry = await ScriptedRegistryCenter.start({ cards });
    center = await copyOfCenter('center-released', registry.url);
    center.write('data/workflow_storage/psop/ours.json', JSON.stringify(psop));
    center.model.otherwise(({ body }) => (body.messages[0].content.includes('Which slot?') ? '3' : 'P7'));
    await center.startCenter();
  }, PEER_TIMEOUT);

  afterAll(() => Promise.all([center?.close(), registry?.close(), agent?.close()]));

  it('gives the released center each result, one after two rounds of negotiation', async () => {
    await center.events('/api/v1/orchestrate/execute/ours');
    const record = await center.newestRecord();
    expect(record.status).toBe('success');
    expect(record.execution_history.map(({ output }) => output)).toEqual(Object.values(RESULTS));
  });

  it.each([false, true])('gives the Python engine the same, with its content SDK: %s', async (hasSdk) => {
    const script = fileURLToPath(new URL('python-engine-run.py', import.meta.url));
    const args = [script, JSON.stringify(psop), JSON.stringify(cards), ...(hasSdk ? [center.path('.env')] : [])];
    const events = await runPython(args, { libraries: engineLibraries(), cwd: center.path() });
    const outputs = Object.fromEntries(TASKS.map((name) => [name, { [name]: RESULTS[name] }]));
    expect(events).toMatchObject([{ type: 'complete', data: { step_outputs: outputs } }]);
  });
});
