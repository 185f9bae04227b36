import { parseWorkflow, RULES } from '../../../workflow/src/index.js';
import { JobScope } from './job-scope.js';
import { JobPerformer } from './job-performer.js';
import { RunState } from './run-state.js';

it('doubts a message that an earlier owner may have sent, on a replica that has no client', async () => {
  const workflow = parseWorkflow({ steps: [{ name: 'apply', subtasks: [{ agent: 'A' }] }] });
  const spec = { executionId: 'run', caller: { id: 'ana' }, workflow, startedAt: 0, rules: RULES };
  const state = new RunState(spec, { onEvent() {} });
  state.begin();
  const performer = new JobPerformer(state, {}, {});
  const perform = async () => (await performer.perform(state.jobs.get('s0/t0'), new JobScope(Infinity, 0))).outcome;
  expect(await perform()).not.toHaveProperty('outcomeUnknown');
  state.apply({ kind: 'checkpoint', job: 's0/t0', checkpoint: {} }, 0);
  expect(await perform()).toMatchObject({ success: false, outcomeUnknown: true });
});
