import { A2atMessages, MessageContent } from '../../protocol/src/index.js';
import { fakeTask } from './fake-task.js';

describe('fakeTask', () => {
  it('gives an agent a message and a caller, and records its progress until a cancel', async () => {
    const task = fakeTask({ text: 'diagnose', caller: { id: 'alice', tenant: 'north' } });
    expect(task).toMatchObject({ text: 'diagnose', tenant: 'north', history: [task.message] });
    await task.progress('half');
    task.cancel();
    await task.progress('too late');
    expect(task.progressed).toEqual([MessageContent.text('half')]);
    expect(task.signal.reason.code).toBe('workflow.cancelled');
    expect(task.fail('no')).toMatchObject({ kind: 'fail', content: { text: 'no' } });
  });

  it('plays a negotiation from the Propose that the agent returned', () => {
    const { content: propose } = fakeTask('diagnose').negotiate('Which port?');
    const task = fakeTask({ history: ['diagnose', propose], message: A2atMessages.reply(propose, 'ACCEPT', '7') });
    expect(task.negotiation).toMatchObject({ accepted: true, text: '7', proposal: { text: 'Which port?' } });
    expect(A2atMessages.contextOf(task.negotiate('And the slot?').content).round).toBe(2);
  });
});
