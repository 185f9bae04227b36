import { findViolations } from '../../apps/rigs/chaos/src/checks.js';
import { outputOf, UNLISTING_AGENT } from '../../apps/rigs/chaos/src/vocabulary.js';
import { planWorkflow } from '../../apps/rigs/chaos/src/workflow-plan.js';

const step = (name, agent, after = []) => ({
  ...{ name, type: 'AllSuccess', after },
  subtasks: [{ label: name, agent, action: 'work', ms: 0 }],
});

/** A run that went as planned: `a`, then `b`, and never `c`. */
function goodEvidence() {
  const steps = [
    step('a', 'Streaming'),
    step('b', UNLISTING_AGENT, [{ step: 'a', condition: 'open' }]),
    step('c', 'Streaming', [{ step: 'a', condition: 'closed' }]),
  ];
  const a = outputOf('a', []);
  const history = [
    { task: 'a', agent: 'Streaming', status: 'success', outputs: [a] },
    { task: 'b', agent: UNLISTING_AGENT, status: 'success', outputs: [outputOf('b', [a])] },
  ];
  const result = { success: true, history, stepOutputs: { a: {} } };
  const task = { status: { state: 'TASK_STATE_COMPLETED' }, artifacts: [{ parts: [{ data: { a: {} } }] }] };
  const accounts = [{ plan: { id: 'w', fate: 'succeeds', steps }, result, task }];
  return { accounts, received: ['a', 'b'], live: [], executionsOf: () => 1 };
}

function endUnknownAt(index, { accounts: [account] }) {
  const entry = { ...account.result.history[index], status: 'failed', errorCode: 'remote.outcome_unknown' };
  const history = [...account.result.history.slice(0, index), entry];
  account.result = { success: false, errorCode: 'workflow.step_failed', history };
  account.task = { status: { state: 'TASK_STATE_FAILED' } };
}

const WRONG = 'wrong results';

describe("the chaos run's checks", () => {
  it.each([
    ['a good run', () => undefined, []],
    ['an unknown outcome at the agent that cannot list', (e) => endUnknownAt(1, e), []],
    ['an unknown outcome elsewhere', (e) => endUnknownAt(0, e), ['unknown outcomes at agents that list', WRONG]],
    ['a run without a result', (e) => delete e.accounts[0].result, ['runs lost']],
    ['two executions', (e) => (e.executionsOf = () => 2), ['runs started twice']],
    ['a repeated message', (e) => e.received.push('a'), ['tasks or replies sent twice']],
    ['a live task', (e) => e.live.push('a'), ['tasks left live']],
    ['a lost upstream output', (e) => (e.accounts[0].result.history[1].outputs = [outputOf('b', [])]), [WRONG]],
    ['a missing step', (e) => e.accounts[0].result.history.pop(), [WRONG]],
    ['a step behind a closed edge', (e) => e.received.push('c'), [WRONG]],
    ['a result that no agent gave', (e) => e.received.pop(), [WRONG]],
    ['a cancelled run that succeeded', (e) => (e.accounts[0].plan.fate = 'is cancelled'), [WRONG]],
    ['a repeated artifact', ({ accounts: [{ task }] }) => task.artifacts.push(task.artifacts[0]), [WRONG]],
  ])('judge %s', (_, spoil, kinds) => {
    const evidence = goodEvidence();
    spoil(evidence);
    const broken = Object.entries(findViolations(evidence)).filter(([, found]) => found.length > 0);
    expect(broken.map(([kind]) => kind)).toEqual(kinds);
  });
});

describe("the chaos run's workflows", () => {
  const planned = (seed) => Array.from({ length: 20 }, (_, index) => planWorkflow(seed, index));

  it('depend on the seed alone', () => {
    expect(planned('1')).toEqual(planned('1'));
    expect(planned('1')).not.toEqual(planned('2'));
  });

  it('have every feature, in the short run too', () => {
    const steps = planned('1').flatMap(({ steps }) => steps);
    const subtasks = steps.flatMap(({ subtasks }) => subtasks);
    const kindsOf = (values) => [...new Set(values)].sort();
    expect(kindsOf(planned('1').map(({ fate, startedBy }) => fate + startedBy))).toHaveLength(8);
    expect(kindsOf(steps.map(({ type }) => type))).toEqual(['AllSuccess', 'AnySuccess', 'SelfLoop']);
    expect(kindsOf(steps.map(({ after }) => after.length))).toEqual([0, 1, 2, 3]);
    expect(kindsOf(steps.flatMap(({ after }) => after.map((edge) => edge.condition)))).toEqual(['', 'closed', 'open']);
    expect(kindsOf(subtasks.map(({ action }) => action))).toEqual(['fail', 'hang', 'negotiate', 'suspend', 'work']);
    expect(subtasks.map(({ agent }) => agent)).toContain(UNLISTING_AGENT);
  });
});
