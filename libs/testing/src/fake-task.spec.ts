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

  it('has what the request and the context held, and records artifacts', async () => {
    const task = fakeTask({
      message: MessageContent.file(Buffer.from('a,b'), { filename: 'ports.csv' }),
      conversation: ['hello', 'hi'],
      history: ['import', 'Which file?'],
      metadata: { ticket: 'TT-1' },
      resumed: true,
    });
    expect(task).toMatchObject({ metadata: { ticket: 'TT-1' }, acceptedOutputModes: [], resumed: true });
    expect(task.files).toEqual([{ bytes: Buffer.from('a,b'), filename: 'ports.csv' }]);
    const said = await task.conversation({ limit: 3 });
    expect(said.map(({ role, text }) => `${role} ${text}`)).toEqual(['agent hi', 'user import', 'agent Which file?']);
    await task.artifact(new File(['ok'], 'log.txt'), { name: 'log' });
    expect(task.artifacts).toMatchObject([{ name: 'log', content: { parts: [{ raw: 'b2s=', filename: 'log.txt' }] } }]);
    expect(task.authRequired('Log in').kind).toBe('authRequired');
  });

  it('plays a negotiation from the Propose that the agent returned', () => {
    const { content: propose } = fakeTask('diagnose').negotiate('Which port?');
    const task = fakeTask({ history: ['diagnose', propose], message: A2atMessages.reply(propose, 'ACCEPT', '7') });
    expect(task.negotiation).toMatchObject({ accepted: true, text: '7', proposal: { text: 'Which port?' } });
    expect(A2atMessages.contextOf(task.negotiate('And the slot?').content).round).toBe(2);
  });
});
