import { ScriptedAgent } from '../../../libs/testing/src/scripted-agent.js';
import { scratchFolder } from '../../../test/spec-support/scratch.js';
import { cli } from './spec-support/cli.js';

const folder = scratchFolder();
const change = (verifyEdges = '[end]', undo = true) =>
  folder.write(
    'change.yaml',
    `steps:
  - { name: note, type: SelfLoop, subtasks: [{ description: Note it }], policy: { undo: ${undo} }, next: [apply] }
  - name: apply
    subtasks: [{ description: Lower }]
    policy:
      for_each: { agent_from: vendor }
      retry: { attempts: 2, delay_seconds: 3600, on: [cell.locked] }
      timeout_seconds: 120
      undo: ${undo}
    next: [verify]
  - { name: verify, context_from: [], subtasks: [{ agent: KPI, description: Compare }], next: ${verifyEdges} }
  ${verifyEdges.includes('ticket') ? '- { name: ticket, subtasks: [{ agent: Desk, description: Open }] }' : ''}
`,
  );
const CELLS = '[{"cell":"c7","vendor":"A"},{"cell":"c8","vendor":"B"}]';
const planOf = ({ stdout }) => stdout.match(/^(send|undo) {2}[^:\n]*/gm);

describe('run --mock', () => {
  it('makes up items, and prints each message', async () => {
    const { code, stdout } = await cli(['run', change(), '--mock']);
    expect([code, ...stdout.split('\n').slice(0, 4)]).toEqual([
      0,
      'send  apply[0] to Agent 1: Lower {"item":{"id":"item-0","vendor":"Agent 1"}}',
      'send  apply[1] to Agent 2: Lower {"item":{"id":"item-1","vendor":"Agent 2"}}',
      'send  apply[2] to Agent 1: Lower {"item":{"id":"item-2","vendor":"Agent 1"}}',
      'send  verify to KPI: Compare',
    ]);
  });

  it.each(['apply:1', 'apply:c8'])('tries %s again without the pause, then undoes what was done', async (item) => {
    const result = await cli(['run', change(), '--mock', '--items', folder.write('cells.json', CELLS), '--fail', item]);
    expect(planOf(result)).toEqual([
      'send  apply[0] to A',
      'send  apply[1] to B',
      'send  apply[1] try 2 to B',
      'undo  apply[0] to A',
      'undo  note in the host',
    ]);
    expect(result).toMatchObject({ code: 1, stdout: expect.stringMatching(/Undone: 2, not undone: 0\n$/) });
  });

  it('takes a failure edge, and then undoes nothing', async () => {
    const file = change('[end, { step: ticket, on: failure }]');
    const result = await cli(['run', file, '--mock', '--items', 'apply=1', '--fail', 'verify']);
    expect([result.code, ...planOf(result)]).toEqual([
      0,
      'send  apply[0] to Agent 1',
      'send  verify to KPI',
      'send  ticket to Desk',
    ]);
  });

  it.each([
    [['--mock', '--fail', 'aply'], 'names no step'],
    [['--mock', '--fail', 'apply:3'], 'has no item "3"'],
    [['--mock', '--fail', 'verify:0'], 'has no item "0"'],
    [['--mock', '--items', '["c7"]'], 'has no agent\'s name in "vendor"'],
    [['--mock', '--items', '100001'], 'at most 100000 items'],
    [['--mock', '--items', '1', '--items', '2'], 'given twice'],
    [['--fail', 'apply'], '--fail needs --mock'],
    [['--items', CELLS], 'how to undo "note"'],
  ])('refuses %j', async (flags, cause) => {
    expect(await cli(['run', change(), ...flags])).toMatchObject({ code: 2, stderr: expect.stringContaining(cause) });
  });
});

it('sends real agents only items that were given', async () => {
  const agents = await Promise.all(['A', 'B', 'KPI'].map((name) => ScriptedAgent.start({ name })));
  try {
    const command = ['run', change('[end]', false), ...agents.flatMap(({ url }) => ['--card', url])];
    expect(await cli(command)).toMatchObject({ code: 2, stderr: expect.stringContaining('Give the items of "apply"') });
    expect(await cli([...command, '--items', CELLS])).toMatchObject({ code: 0 });
    expect(agents[1].messages.map(({ content }) => content.parts)).toEqual([
      [{ text: 'Lower' }, { data: { item: { cell: 'c8', vendor: 'B' } } }],
    ]);
  } finally {
    await Promise.all(agents.map((agent) => agent.close()));
  }
});

it('draws policies and failure edges', async () => {
  const { stdout } = await cli(['graph', change('[end, { step: ticket, on: failure, condition: at night }]')]);
  expect(stdout).toContain(
    `s1["apply<br/>each item's vendor<br/>for each item, 1 at a time<br/>retry, 2 attempts in all, also on cell.locked<br/>timeout 120 s<br/>undo if the run fails"]`,
  );
  expect(stdout).toContain('s2 ==>|"on failure, if at night"| s3');
});

it('validate fails a misspelt gate and warns of another key, each by its line', async () => {
  const misspelt = await cli(['validate', change('[{ step: end, conditon: approved }]')]);
  expect(misspelt).toMatchObject({ code: 1, stdout: expect.stringMatching(/yaml:11: .*did you mean condition\?/) });
  const noted = await cli(['validate', change('[{ step: end, colour: red }]')]);
  expect(noted).toMatchObject({ code: 0, stdout: expect.stringMatching(/\nwarn .*yaml:11: .*"colour" has no effect/) });
});
