import { RequestMalformedError, UnsupportedOperationError } from '@a2a-js/sdk/errors';
import { of, Subject } from 'rxjs';
import { gate, until } from '../../../../test/spec-support/waiting.js';
import { A2atExtension, A2atMessages, MessageContent } from '../../../protocol/src/index.js';
import { errorCodeOf, gist, stateOf, textsOf } from './harness.js';

export const negotiator = (options = {}) => ({
  extensions: [A2atExtension.negotiation],
  handle: (task) =>
    task.negotiation?.accepted
      ? `${task.history[0].text} on ${task.negotiation.text}`
      : task.negotiate('Which port?', options),
});

/** The wire message that answers a Propose. */
export function answerTo(propose, performative, text = 'port 7') {
  const { contextId, taskId } = propose;
  return { ...A2atMessages.reply(MessageContent.of(propose), performative, text), contextId, taskId };
}

export function extensionsBehaviour(serve) {
  describe('Negotiation-T', () => {
    it('proposes, and reads the answer on the follow-up', async () => {
      const agent = await serve(negotiator());
      const parked = await agent.send('diagnose');
      expect(stateOf(parked)).toBe('INPUT_REQUIRED');
      expect(parked.status.message).toMatchObject({
        extensions: [A2atExtension.negotiation],
        metadata: {
          [A2atExtension.negotiation]: 'Which port?',
          templateUri: 'Negotiation-T/information-negotiation/propose/v1',
          negotiationContext: { id: expect.any(String), round: 1, maxRounds: 5, performative: 'PROPOSE' },
        },
      });
      const task = await agent.send(answerTo(parked.status.message, 'ACCEPT'));
      expect([task.id, textsOf(task), agent.logs]).toEqual([parked.id, ['diagnose on port 7'], []]);
    });

    it('counts rounds, refuses a stale answer, and fails past the last round', async () => {
      const agent = await serve(negotiator({ maxRounds: 2 }));
      const first = (await agent.send()).status.message;
      const second = (await agent.send(answerTo(first, 'REJECT'))).status.message;
      expect(second.metadata.negotiationContext).toEqual({ ...first.metadata.negotiationContext, round: 2 });
      await expect(agent.send(answerTo(first, 'ACCEPT'))).rejects.toThrow(/round 2/);
      const broken = { taskId: first.taskId, metadata: { [A2atExtension.negotiation]: 'yes' } };
      await expect(agent.send(broken)).rejects.toThrow(RequestMalformedError);
      expect(errorCodeOf(await agent.send(answerTo(second, 'REJECT')))).toBe('negotiation.no_agreement');
    });

    it('cancels the task on an Abort, whatever the agent would do', async () => {
      const agent = await serve((task) => (task.history.length === 1 ? task.negotiate('Cut over?') : 'cut over'));
      const task = await agent.send(answerTo((await agent.send()).status.message, 'ABORT'));
      expect([stateOf(task), errorCodeOf(task), textsOf(task)]).toEqual(['CANCELED', 'negotiation.aborted', []]);
      expect(agent.logs).toEqual([expect.stringContaining('does not declare Negotiation-T')]);
    });

    it('negotiates without a task, for several rounds', async () => {
      const agent = await serve(negotiator({ taskless: true }));
      const [{ message: first }, ...others] = await agent.stream('diagnose').rest();
      expect([first.taskId, others]).toEqual([undefined, []]);
      const { message: second } = await agent.answer(answerTo(first, 'REJECT'));
      expect([second.taskId, second.metadata.negotiationContext.round]).toEqual([undefined, 2]);
      const accept = { ...answerTo(second, 'ACCEPT'), messageId: 'accept' };
      const task = await agent.send(accept);
      expect([task.contextId, textsOf(task)]).toEqual([first.contextId, ['diagnose on port 7']]);
      expect((await agent.send(accept)).id).toBe(task.id);
    });

    it('sends a ready-made Propose as it is, and reads the answer in its dialect', async () => {
      const text = '## Negotiation Context\n- id: n-1\n- round: 1\n- maxRounds: 3\n\n## Information Negotiation\nPort?';
      const metadata = {
        [A2atExtension.negotiation]: text,
        template_uri: 'Negotiation-T/v1/information-negotiation/propose',
      };
      const agent = await serve(
        (task) => task.negotiation?.dialect ?? task.negotiate(MessageContent.of({ parts: [{ text }], metadata })),
      );
      const { message } = (await agent.send()).status;
      expect(message.metadata).toEqual(metadata);
      expect(textsOf(await agent.send(answerTo(message, 'ACCEPT')))).toEqual(['context-in-text']);
    });
  });

  describe('Authorization-T', () => {
    it('has a method of its own, which also gets the follow-up', async () => {
      const agent = await serve({
        handle: () => 'task',
        handleAuthorization: (task) => (task.history.length === 1 ? task.inputRequired() : 'authorized'),
      });
      const { id } = await agent.as({}).send({ extensions: [A2atExtension.authorization] });
      expect(textsOf(await agent.as({}).send({ taskId: id }))).toEqual(['authorized']);
      expect(textsOf(await agent.send())).toEqual(['task']);
    });
  });

  describe("a caller that names all of the card's extensions in every header", () => {
    it.each([
      ['no metadata', undefined, 'task'],
      ['Task-T', A2atExtension.task, 'task'],
      ['Authorization-T', A2atExtension.authorization, 'authorization'],
      ['Notification-T', A2atExtension.notification, 'subscription'],
    ])('reaches the method for what its message carries: %s', async (_, uri, method) => {
      const agent = await serve({
        extensions: [A2atExtension.task],
        handle: () => 'task',
        handleAuthorization: () => 'authorization',
        handleSubscription: () => of('subscription'),
      });
      const caller = agent.as({ requestedExtensions: Object.values(A2atExtension) });
      expect(await caller.stream({ metadata: uri && { [uri]: '## Body' } }).gists()).toContain(`artifact ${method}`);
    });
  });

  describe('Notification-T', () => {
    const subscribe = { extensions: [A2atExtension.notification] };
    const notifier = (handleSubscription) => ({ handle: () => 'task', handleSubscription });

    it('acknowledges, sends each value whole, and lets go when the subscriber leaves', async () => {
      const incidents = new Subject();
      const agent = await serve(
        notifier(() => incidents),
        { maxTaskBytes: 5000, taskTimeoutSeconds: 0.001 },
      );
      const stream = agent.stream(subscribe);
      const { task } = await stream.next();
      for (let count = 0; count < 50; count++) {
        incidents.next(`incident ${count}`);
        const { artifactUpdate } = await stream.next();
        expect(artifactUpdate).toMatchObject({ lastChunk: true, artifact: { parts: [{ text: `incident ${count}` }] } });
      }
      await stream.leave();
      await until(() => !incidents.observed);
      expect(textsOf(await agent.reaches(task.id, 'CANCELED'))).toEqual(['incident 49']);
    });

    it('says in its first event that the agent refused, however long that took', async () => {
      const checked = gate();
      const agent = await serve(
        notifier((task) => checked.opened.then(() => task.reject('No such topic'))),
        { replyWindowSeconds: 0 },
      );
      const events = agent.stream(subscribe).gists();
      setTimeout(checked.open, 30);
      expect(await events).toEqual(['task REJECTED']);
    });

    it('needs a stream', async () => {
      const agent = await serve(notifier(() => new Subject()));
      await expect(agent.send(subscribe)).rejects.toThrow(UnsupportedOperationError);
    });

    it('ends on close, without using up the grace', async () => {
      const incidents = new Subject();
      const agent = await serve(
        notifier(() => incidents),
        { shutdownGraceSeconds: 600 },
      );
      const stream = agent.stream(subscribe);
      expect(gist(await stream.next())).toBe('task WORKING');
      await agent.server.close();
      expect([await stream.gists(), incidents.observed]).toEqual([[expect.stringMatching(/^FAILED/)], false]);
    });
  });
}
