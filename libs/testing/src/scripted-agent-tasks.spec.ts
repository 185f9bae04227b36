import { ScriptedTasks } from './scripted-agent-tasks.js';

const message = { messageId: 'm', role: 'ROLE_USER', parts: [{ raw: 'YQ==', filename: 'a' }] };

describe('a script', () => {
  it('refuses the request though it is async, and leaves no task', async () => {
    const tasks = new ScriptedTasks(async (task) => task.refuse({ status: 429 }));
    await expect(tasks.send({ message })).rejects.toMatchObject({ refusal: { status: 429 } });
    expect(tasks.stored.size).toBe(0);
  });

  it('is told when it refuses too late', async () => {
    const tasks = new ScriptedTasks((task) => Promise.resolve().then(() => task.refuse({ status: 429 })));
    const { task } = await tasks.send({ message });
    expect(task.status.message.parts[0].text).toContain('before the first await');
  });

  it('sees what the request held, and answers with bytes', async () => {
    let seen;
    const tasks = new ScriptedTasks((task) => (seen = task).files[0].bytes);
    const { task } = await tasks.send({ message, metadata: { a: 1 }, configuration: { acceptedOutputModes: ['x/y'] } });
    expect(seen).toMatchObject({ metadata: { a: 1 }, acceptedOutputModes: ['x/y'] });
    expect(task.artifacts[0].parts).toEqual([{ raw: 'YQ==' }]);
  });
});
