import { A2atExtension, MessageContent } from '../../libs/protocol/src/index.js';
import { gate } from '../spec-support/waiting.js';
import { BINDINGS, contentOf, NAME, operationsOf, startPair } from './spec-support/harness.js';

const { task: TASK, notification: NOTIFICATION } = A2atExtension;
const nl = (uri) => uri.replace(/v1$/, 'NL/v1');
const headersOf = (agent) => agent.requests.map(({ headers }) => headers['a2a-extensions']);

describe.each(BINDINGS)('calling an agent whose card has the /NL/v1 names, over %s', (binding) => {
  it('subscribes under that name, in the header and the message', async () => {
    const { agent, client } = await startPair({ binding, extensions: [nl(NOTIFICATION)] });
    const content = contentOf(NOTIFICATION);
    const subscription = client.openNotification(NAME, content, () => undefined);
    expect((await subscription.acknowledgement).success).toBe(true);
    expect(headersOf(agent)).toEqual([nl(NOTIFICATION)]);
    const { metadata, extensions } = agent.requests[0].params.message;
    expect(metadata).toEqual({ [nl(NOTIFICATION)]: content.metadata[NOTIFICATION] });
    expect(extensions).toEqual([nl(NOTIFICATION)]);
  });

  it('meets a requirement of that name on polls too, and reads the answer under the standard one', async () => {
    const answer = MessageContent.of({ parts: [{ text: 'done' }], metadata: { [nl(TASK)]: 'result' } });
    const polled = gate();
    const { agent, client } = await startPair({
      ...{ binding, streaming: false, extensions: [{ uri: nl(TASK), required: true }] },
      intercept: ({ operation }) => void (operation === 'GetTask' && polled.open()),
      script: () => polled.opened.then(() => answer),
    });
    const result = await client.sendTask(NAME, contentOf(TASK));
    expect(result.receivedMessages.at(-1).artifacts[0].metadata[TASK]).toBe('result');
    expect(operationsOf(agent)).toContain('GetTask');
    expect(new Set(headersOf(agent))).toEqual(new Set([nl(TASK)]));
  });
});

it.each([
  [nl(TASK), [TASK], TASK],
  [nl(TASK), [nl(TASK)], nl(TASK)],
  [TASK, [nl(TASK), TASK], TASK],
  [nl(TASK), [TASK, nl(TASK)], nl(TASK)],
])('sends %s to a card of %j as %s', async (given, extensions, sent) => {
  const { agent, client } = await startPair({ extensions });
  await client.sendTask(NAME, contentOf(given));
  expect([headersOf(agent), Object.keys(agent.requests[0].params.message.metadata)]).toEqual([[sent], [sent]]);
});

it('has a stand-in that, like the sample, knows only the name on its card', async () => {
  const { agent, client } = await startPair({ extensions: [nl(TASK)] });
  client.addAgentCards([{ ...agent.card, capabilities: { extensions: [{ uri: TASK }] } }]);
  await expect(client.sendTask(NAME, contentOf(TASK))).rejects.toThrow(/does not activate .*Task-T\/NL\/v1/);
});
