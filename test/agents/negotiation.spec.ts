import { jest } from '@jest/globals';
import {
  A2atExtension,
  A2atMessages,
  BusinessFailure,
  MessageContent,
  NegotiationReply,
} from '../../libs/protocol/src/index.js';
import { rejectionOf } from '../spec-support/errors.js';
import {
  answering,
  artifact,
  hello,
  listen,
  NAME,
  negotiable,
  startPair,
  startRawPair,
  statesOf,
  status,
  task,
} from './spec-support/harness.js';

const URI = A2atExtension.negotiation;
const metadataOf = (context = {}) => ({
  [URI]: 'Port?',
  negotiationContext: { id: 'n', round: 1, maxRounds: 5, performative: 'PROPOSE', ...context },
});
const contentWith = (metadata, extensions = [URI]) =>
  MessageContent.of({ parts: [{ text: 'x' }], metadata, extensions });
const proposing = (context?) => ({ messageId: 'm', role: 'ROLE_AGENT', parts: [], metadata: metadataOf(context) });
const paused = (message?, more = {}) => ({
  id: 't1',
  status: { state: 'TASK_STATE_INPUT_REQUIRED', message },
  ...more,
});
const done = task('COMPLETED', { artifacts: [artifact('fixed')] });
const once = (task) => (task.turn === 1 ? task.propose('Port?', { id: 'n' }) : task.text);

async function negotiate(script, onNegotiation, clientOptions = {}, content = negotiable) {
  const { agent, client } = await startPair({ script }, clientOptions);
  const events = [];
  const onEvent = (event) => event.type.startsWith('negotiation') && events.push(event);
  const outcome = await client.sendTask(NAME, content, { onNegotiation, onEvent }).catch((error) => error);
  return { agent, outcome, events };
}

it('gives the host the Propose, the first message, the earlier rounds and the time left', async () => {
  const host = jest.fn(answering());
  const script = (task) => (task.turn < 3 ? task.propose(`Q${task.turn}`, { maxRounds: 2 }) : 'done');
  const { agent, outcome, events } = await negotiate(script, host);

  expect(outcome).toMatchObject({ success: true, outputs: ['done'] });
  const [[first], [last]] = host.mock.calls;
  expect(first).toMatchObject({ agentName: NAME, originalSubmission: negotiable, previousExchanges: [] });
  expect(last.previousExchanges).toEqual([{ received: first.received, reply: host.mock.results[0].value }]);
  expect(A2atMessages.contextOf(last.received)).toMatchObject({ round: 2, maxRounds: 2 });
  expect(last.remainingWait).toBeGreaterThan(500_000);
  expect(last.remainingWait).toBeLessThanOrEqual(600_000);
  expect(events.map(({ type, exchange }) => `${type} ${exchange}`)).toEqual([
    'negotiation_request 1',
    'negotiation_resolved 1',
    'negotiation_request 2',
    'negotiation_resolved 2',
  ]);
  expect(agent.messages[0].content.metadata).toEqual({});
  expect(new Set(agent.messages.map(({ messageId }) => messageId)).size).toBe(3);
});

it('is activated by the host only, not by the card or by a callback', async () => {
  const host = jest.fn(answering());
  const { agent, outcome } = await negotiate(once, host, {}, hello);
  expect(agent.requests[0].headers).not.toHaveProperty('a2a-extensions');
  expect(outcome.code).toBe('negotiation.not_activated');
  expect(host).not.toHaveBeenCalled();
  expect(statesOf(agent)).toEqual(['CANCELED']);
});

it.each(['no-performative', 'context-in-text'])('answers a Propose of the %s dialect in kind', async (dialect) => {
  const { agent, outcome } = await negotiate(
    (task) => (task.turn === 1 ? task.propose('Port?', { dialect }) : 'ok'),
    answering(),
  );
  expect(outcome.success).toBe(true);
  expect(A2atMessages.negotiationOf(agent.messages[1].content)).toMatchObject({
    dialect,
    context: { performative: 'ACCEPT' },
  });
});

it('on Stop sends nothing, cancels the task and fails with the code of the host', async () => {
  const { agent, outcome, events } = await negotiate(once, () =>
    NegotiationReply.stop('manual.required', 'Ask a person'),
  );
  expect(outcome).toBeInstanceOf(BusinessFailure);
  expect(outcome).toMatchObject({ code: 'manual.required', message: 'Ask a person' });
  expect(agent.messages).toHaveLength(1);
  expect(statesOf(agent)).toEqual(['CANCELED']);
  expect(events.at(-1)).toMatchObject({ type: 'negotiation_failed', errorType: 'manual.required' });
});

it.each([
  ['completes', () => 'acknowledged', 'COMPLETED'],
  ['goes on working', (task) => task.untilCancelled(), 'CANCELED'],
  ['proposes again', (task) => task.propose('Sure?', { id: 'n' }), 'CANCELED'],
])('never counts an Abort as a success, when the agent %s', async (_, after, state) => {
  const { agent, outcome } = await negotiate(
    (task) => (task.turn === 1 ? once(task) : after(task)),
    answering('ABORT'),
  );
  expect(outcome).toMatchObject({ success: false, errorCode: 'negotiation.aborted', outputs: [] });
  expect(statesOf(agent)).toEqual([state]);
  expect(agent.messages).toHaveLength(2);
});

it("lets the agent's final state decide after a Reject", async () => {
  expect((await negotiate(once, answering('REJECT'))).outcome.success).toBe(true);
});

it('counts replies across negotiation ids against the budget, and makes up no Abort', async () => {
  const host = jest.fn(answering());
  const { agent, outcome } = await negotiate((task) => task.propose('More?', { id: `n${task.turn}`, round: 1 }), host);
  expect(outcome.code).toBe('negotiation.budget_exhausted');
  expect(host.mock.calls.map(([prompt]) => prompt.previousExchanges)).toEqual([[], [], []]);
  expect(agent.messages).toHaveLength(4);
  expect(statesOf(agent)).toEqual(['CANCELED']);
});

const sending = (content) => () => NegotiationReply.send(content);

it.each([
  ['is missing', undefined, 'negotiation.no_handler'],
  ['throws', () => Promise.reject(new Error('password=x')), 'negotiation.handler_failed'],
  ['throws a BusinessFailure', () => Promise.reject(new BusinessFailure('no.port', 'No port')), 'no.port'],
  ['returns nothing', () => undefined, 'negotiation.invalid_reply'],
  ['sends plain text', sending(negotiable), 'negotiation.invalid_reply'],
  [
    'does not activate the extension',
    sending(contentWith(metadataOf({ performative: 'ACCEPT' }), [])),
    'negotiation.invalid_reply',
  ],
  ['proposes', sending(contentWith(metadataOf())), 'negotiation.invalid_reply'],
  ...[{ id: 'other' }, { round: 2 }, { maxRounds: 4 }].map((change) => [
    `changes ${Object.keys(change)}`,
    sending(contentWith(metadataOf({ performative: 'ACCEPT', ...change }))),
    'negotiation.invalid_reply',
  ]),
])('fails without sending when the callback %s', async (_, host, code) => {
  const { agent, outcome, events } = await negotiate(once, host);
  expect(outcome.code).toBe(code);
  expect(outcome.message).not.toContain('password');
  expect(events.at(-1)).toMatchObject({ type: 'negotiation_failed', errorType: code });
  expect(agent.messages).toHaveLength(1);
  expect(statesOf(agent)).toEqual(['CANCELED']);
});

it('does not send an answer that comes after an abort', async () => {
  const { agent, client } = await startPair({ script: once });
  const aborter = new AbortController();
  const onNegotiation = (prompt) => (aborter.abort(), answering()(prompt));
  const error = await rejectionOf(client.sendTask(NAME, negotiable, { onNegotiation, signal: aborter.signal }));
  expect(error.code).toBe('workflow.cancelled');
  expect(agent.messages).toHaveLength(1);
  expect(statesOf(agent)).toEqual(['CANCELED']);
});

it('fails at the deadline while the callback is silent, and makes up neither an Accept nor an Abort', async () => {
  const { agent, client } = await startPair({ script: once });
  const deadline = new AbortController();
  const onNegotiation = () => new Promise(() => deadline.abort(new DOMException('Late', 'TimeoutError')));
  const error = await rejectionOf(client.sendTask(NAME, negotiable, { onNegotiation, signal: deadline.signal }));
  expect(error.code).toBe('workflow.timeout');
  expect(agent.messages).toHaveLength(1);
  expect(statesOf(agent)).toEqual(['CANCELED']);
});

it("keeps one call's strategy from the next", async () => {
  const { client } = await startPair({ script: once });
  expect((await client.sendTask(NAME, negotiable, { onNegotiation: answering() })).success).toBe(true);
  await expect(client.sendTask(NAME, negotiable)).rejects.toMatchObject({ code: 'negotiation.no_handler' });
});

it('does not ask the host about a refusal that holds a Propose', async () => {
  const host = jest.fn();
  const error = { code: 400, details: [{ reason: 'INVALID_PARAMS', metadata: metadataOf() }] };
  const { client, seen } = await startRawPair(({ json }) => json({ error, metadata: metadataOf() }, 400));
  await expect(client.sendTask(NAME, negotiable, { onNegotiation: host })).rejects.toMatchObject({
    code: 'a2a.invalid_params',
  });
  expect([host.mock.calls, seen.length]).toEqual([[], 1]);
});

it('shows in the PROTOCOL log as request, Propose, reply and end, and fetches no file for it', async () => {
  const fetched = [];
  const files = await listen((request, response) => response.end(String(fetched.push(request.url))));
  const { client, lines } = await startPair({ script: once }, { protocolLog: { enabled: true } });
  const content = MessageContent.of({ parts: [{ url: `${files.url}/alarms.csv` }], extensions: [URI] });
  await client.sendTask(NAME, content, { onNegotiation: answering() });

  const marks = lines.flatMap((line) => {
    const [, side, mark] = /event=(request|response)-.*?(alarms\.csv|PROPOSE|ACCEPT|COMPLETED)/.exec(line) ?? [];
    const isEcho = side === 'response' && line.includes('data: {"task":');
    return mark && !isEcho ? [[mark, /requestId=(\S+)/.exec(line)[1]]] : [];
  });
  const [[, first], , [, second]] = marks;
  expect(marks).toEqual([
    ['alarms.csv', first],
    ['PROPOSE', first],
    ['ACCEPT', second],
    ['COMPLETED', second],
  ]);
  expect(second).not.toBe(first);
  expect(fetched).toEqual([]);
});

describe.each(['inputRequired', 'reply'])('invalid metadata by %s', (how) => {
  it.each([
    ['no context', { [URI]: 'Port?' }, 'invalid_metadata'],
    ['an Accept', metadataOf({ performative: 'ACCEPT' }), 'invalid_metadata'],
    ['a round past the last', metadataOf({ round: 6 }), 'invalid_metadata'],
    ['a round as text', metadataOf({ round: '1' }), 'invalid_metadata'],
    ['the oldest dialect', { [URI.replace('Negotiation-T/v1', 'NEGOTIATION-T')]: 'x' }, 'unsupported_dialect'],
  ])('fails on %s', async (_, metadata, code) => {
    const host = jest.fn();
    const { agent, outcome } = await negotiate((task) => task[how](contentWith(metadata)), host);
    expect(outcome.code).toBe(`negotiation.${code}`);
    expect(host).not.toHaveBeenCalled();
    expect(agent.tasks.filter(({ live }) => live)).toEqual([]);
  });
});

it.each([
  ['the round goes back', { round: 1 }, false],
  ['maxRounds changes', { round: 3, maxRounds: 9 }, false],
  ['a taskless Propose comes again', { round: 2 }, true],
])('fails when %s', async (_, second, taskless) => {
  const script = (task) => task.propose('?', { taskless, ...(task.turn === 1 ? { round: 2 } : second) });
  expect((await negotiate(script, answering())).outcome.code).toBe('negotiation.invalid_metadata');
});

it('does not negotiate in a terminal state', async () => {
  const { outcome } = await negotiate((task) => task.complete(contentWith(metadataOf())), undefined);
  expect(outcome.success).toBe(true);
});

describe('with a peer that', () => {
  /** Answers the sends in turn, and the polls in turn. */
  async function scripted(sends, polls = []) {
    const host = jest.fn(answering());
    const peer = await startRawPair(({ isSend, route, events, json }) => {
      if (isSend) return events(...sends.shift());
      return route === 'GET /tasks/t1' ? json(polls.shift()) : json({}, 404);
    });
    const outcome = await peer.client.sendTask(NAME, negotiable, { onNegotiation: host }).catch((error) => error);
    return { ...peer, host, outcome };
  }
  const propose = [{ task: paused(proposing()) }];

  it.each([
    ['repeats the answered Propose', [propose, propose], [paused(proposing()), done]],
    ['acknowledges with WORKING', [propose, [status('WORKING')]], [task('WORKING'), done]],
    ['clears the Propose before it moves', [propose, [{ task: paused() }]], [paused(), done]],
    [
      "proposes in the task's metadata",
      [[{ task: paused(undefined, { metadata: metadataOf() }) }], [{ task: done }]],
      [],
    ],
    [
      'proposes in an artifact',
      [[{ task: paused(undefined, { artifacts: [{ ...artifact('?'), metadata: metadataOf() }] }) }], [{ task: done }]],
      [],
    ],
  ])('%s, asks and answers once and waits for the result', async (_, sends, polls) => {
    const { outcome, host, sends: sent } = await scripted([...sends], [...polls]);
    expect(outcome.outputs).toEqual(['fixed']);
    expect(host).toHaveBeenCalledTimes(1);
    expect(sent()).toHaveLength(2);
  });

  it("leaves the answered Propose in the task's metadata, reads the new one", async () => {
    const second = [{ task: paused(proposing({ round: 2 }), { metadata: metadataOf() }) }];
    const { outcome, sends } = await scripted([propose, second, second], [done]);
    expect(outcome.success).toBe(true);
    expect(sends()[2].body.message.metadata.negotiationContext.round).toBe(2);
  });

  it('answers the cancel after a Stop with the task still live, warns', async () => {
    const { client, lines } = await startRawPair(({ isSend, events, json }) =>
      isSend ? events(...propose) : json(paused()),
    );
    await rejectionOf(client.sendTask(NAME, negotiable, { onNegotiation: () => NegotiationReply.stop('no', 'No') }));
    expect(lines).toEqual([expect.stringMatching(/^warn CANCEL_UNCONFIRMED .* state=TASK_STATE_INPUT_REQUIRED$/)]);
  });

  it('gives two different contexts at once, fails', async () => {
    const { outcome } = await scripted([[{ task: paused(proposing(), { metadata: metadataOf({ id: 'other' }) }) }]]);
    expect(outcome.code).toBe('negotiation.invalid_metadata');
  });

  it('asks for plain input after the reply, fails', async () => {
    const { outcome } = await scripted([propose, [status('WORKING'), status('INPUT_REQUIRED')]]);
    expect(outcome.code).toBe('agent.unsupported_interaction');
  });
});
