import {
  A2atExtension,
  A2atMessages,
  EXTENSION_BASE,
  MessageContent,
  negotiationContent,
  NegotiationReply,
} from '../../libs/protocol/src/index.js';
import { answering, BINDINGS, hello, NAME, startPair, statesOf } from './spec-support/harness.js';

const CONTEXT = `${EXTENSION_BASE}DATA-NEGOTIATION-T/v1`;

/** Like OpenAN's sample agents, it takes any text with the marker for consent. */
const script = (task) =>
  task.text.includes('[NEGOTIATION_RESOLUTION]')
    ? 'done'
    : task.propose('Which port?', { id: 'n1', dialect: 'resolution-text' });

describe("an agent that negotiates as OpenAN's did in August 2026", () => {
  it.each(BINDINGS)('reaches onNegotiation over %s, and is answered in its dialect', async (binding) => {
    const { agent, client } = await startPair({ binding, script });
    const seen = [];
    const onNegotiation = (prompt) => (seen.push(A2atMessages.negotiationOf(prompt.received)), answering()(prompt));

    expect(await client.sendTask(NAME, hello, { onNegotiation })).toMatchObject({ success: true, text: 'done' });
    expect(seen).toMatchObject([{ text: 'Which port?', context: { id: 'n1', round: 1, performative: 'PROPOSE' } }]);
    const { text, metadata } = agent.messages[1].content;
    expect(text).toMatch(
      /^\[NEGOTIATION_RESOLUTION\]\nport 7\n\n---\nOriginal Task:\nhello\n\n\[NEGOTIATION_CONTEXT\]\n/,
    );
    expect(metadata[CONTEXT]).toMatchObject({ negotiationId: 'n1', round: 2, status: 'agreed' });
  });

  it("gets an answer that the host wrote in today's dialect, with the task's prompt", async () => {
    const { agent, client } = await startPair({ script });
    const { task } = A2atExtension;
    const content = MessageContent.of({ ...hello, metadata: { [task]: '## The prompt' }, extensions: [task] });
    const onNegotiation = ({ received }) => {
      const context = { ...A2atMessages.contextOf(received), performative: 'ACCEPT' };
      return NegotiationReply.send(negotiationContent({ context, text: 'P7', dialect: 'current' }));
    };
    expect((await client.sendTask(NAME, content, { onNegotiation })).text).toBe('done');
    expect(agent.messages[1].text).toContain('P7\n\n---\nOriginal Task:\n## The prompt');
  });

  it.each(['REJECT', 'ABORT'])('is sent no %s, and has its task cancelled', async (performative) => {
    const { agent, client } = await startPair({ script });
    const result = await client.sendTask(NAME, hello, { onNegotiation: answering(performative) });
    expect(result).toMatchObject({ success: false, errorCode: 'negotiation.aborted' });
    expect([agent.messages.length, statesOf(agent)]).toEqual([1, ['CANCELED']]);
  });

  it('does not negotiate by the context that it leaves on a finished task', () => {
    const finished = MessageContent.of({ parts: [], metadata: { [CONTEXT]: { status: 'in-progress' } } });
    expect(A2atMessages.negotiationOf(finished)).toBeUndefined();
  });
});
