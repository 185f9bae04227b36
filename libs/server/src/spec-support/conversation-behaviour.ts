import { setTimeout as delay } from 'node:timers/promises';
import { alice, bob, errorCodeOf, stateOf } from './harness.js';

export function conversationBehaviour(serve) {
  describe('task.conversation', () => {
    /** An agent that answers as told, and a function that gives what it remembered at a message. */
    async function remembering(answer = (task) => `re ${task.text}`, options?) {
      let seen;
      const agent = await serve(async (task) => {
        seen = await task.conversation(options);
        return answer(task);
      });
      const say = async (text, { by = agent, ...ids } = {}) => {
        // Stores order tasks by the millisecond.
        await delay(2);
        const { task } = await by.answer({ text, contextId: 'talk', ...ids });
        return { task, seen: seen.map(({ role, text }) => `${role}: ${text}`) };
      };
      return { agent, say };
    }

    it("has the caller's own messages and answers in the context, oldest first", async () => {
      const { agent, say } = await remembering();
      expect((await say('one')).seen).toEqual([]);
      expect((await say("bob's", { by: agent.as({ caller: bob }) })).seen).toEqual([]);
      expect((await say('north', { by: agent.as({ caller: { ...alice, tenant: 'north' } }) })).seen).toEqual([]);
      await say('elsewhere', { contextId: 'other' });
      await say('two');
      expect((await say('three')).seen).toEqual(['user: one', 'agent: re one', 'user: two', 'agent: re two']);
    });

    it('has bare replies, questions, and the earlier messages of this task', async () => {
      const { say } = await remembering((task) => (task.text === 'hi' ? task.reply('hello') : task.inputRequired('?')));
      expect((await say('hi')).task).toBeUndefined();
      const { task } = await say('check');
      const { seen } = await say('P7', { taskId: task.id });
      expect(seen).toEqual(['user: hi', 'agent: hello', 'user: check', 'agent: ?']);
    });

    it('gives the newest messages up to its limit, across pages', async () => {
      const { say } = await remembering(undefined, { limit: 23 });
      for (let turn = 0; turn < 13; turn++) await say(`${turn}`);
      const { seen } = await say('last');
      expect([seen.length, seen[0], seen.at(-1)]).toEqual([23, 'agent: re 1', 'agent: re 12']);
    });

    it('leaves out the oldest past 8 MiB', async () => {
      const { say } = await remembering(({ text }) => (text === 'big' ? 'x'.repeat(5 << 20) : 'ok'));
      await say('big');
      await say('big');
      expect((await say('small')).seen.map(({ length }) => length)).toEqual([9, 7 + (5 << 20)]);
    });

    it.each([-1, 1001, 1.5])('refuses the limit %d', async (limit) => {
      const agent = await serve((task) => task.conversation({ limit }));
      const task = await agent.send();
      expect([stateOf(task), errorCodeOf(task)]).toEqual(['FAILED', 'agent.failed']);
      expect(agent.logs[0]).toContain('from 0 to 1000');
    });
  });
}
