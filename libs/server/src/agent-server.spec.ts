import { AgentCard } from '@a2a-js/sdk';
import {
  ContentTypeNotSupportedError,
  ExtendedAgentCardNotConfiguredError,
  ExtensionSupportRequiredError,
  RequestMalformedError,
  UnsupportedOperationError,
} from '@a2a-js/sdk/errors';
import { context, propagation, trace } from '@opentelemetry/api';
import { NodeTracerProvider } from '@opentelemetry/sdk-trace-node';
import { A2atExtension } from '../../protocol/src/index.js';
import { impliedExtensions } from './index.js';
import { alice, servers, stateOf, textsOf } from './spec-support/harness.js';

const serve = servers();
const echo = (task) => task.text;
const nested = (depth) => (depth === 0 ? 1 : { in: nested(depth - 1) });

describe('a message', () => {
  it.each([
    [{ messageId: '' }, 'messageId is required'],
    [{ messageId: 'x'.repeat(257) }, 'at most 256'],
    [{ contextId: 'a\nb' }, 'control character'],
    [{ role: 'ROLE_UNSPECIFIED' }, 'ROLE_USER'],
    [{ parts: [] }, 'at least one part'],
    [{ parts: [{ text: '' }, { filename: 'a' }] }, 'parts[1]'],
    [{ parts: [{ data: nested(200) }] }, 'nested deeper'],
    [{ referenceTaskIds: Array(101).fill('t') }, 'at most 100'],
  ])('is refused, and makes no task (%#)', async (message, problem) => {
    const agent = await serve(echo);
    await expect(agent.send(message)).rejects.toThrow(RequestMalformedError);
    await expect(agent.stream(message).next()).rejects.toThrow(problem);
    expect((await agent.list()).totalSize).toBe(0);
  });

  it('can be returned as the result', async () => {
    const parts = [{ text: 'a' }, { data: { b: 1 } }];
    expect((await (await serve((task) => task.message)).send({ parts })).artifacts[0].parts).toEqual(parts);
  });

  it('gives the agent the tenant that it names, without making it the caller’s', async () => {
    const agent = await serve(({ tenant, caller }) => ({ tenant, caller }));
    const { artifacts } = await agent.as({ caller: alice, tenant: 'north' }).send();
    expect(artifacts[0].parts[0].data).toEqual({ tenant: 'north', caller: alice });
  });
});

describe('the card', () => {
  it('needs the extensions that the agent has methods for', () => {
    expect(impliedExtensions({ handle: echo })).toEqual([]);
    expect(
      impliedExtensions({ handle: echo, handleAuthorization: echo, handleSubscription: echo, extensions: ['urn:a'] }),
    ).toEqual(['urn:a', A2atExtension.authorization, A2atExtension.notification]);
  });

  it('decides which requested extensions are active, and which must be', async () => {
    const extensions = [{ uri: 'urn:must', required: true }, { uri: 'urn:may' }, { uri: 'urn:unused' }];
    const agent = await serve((task) => task.extensions.join(), { card: { capabilities: { extensions } } });
    await expect(agent.send({ extensions: ['urn:may'] })).rejects.toThrow(ExtensionSupportRequiredError);
    const call = agent.as({ requestedExtensions: ['urn:must', 'urn:unknown'] }).context();
    const { task } = await agent.answer({ extensions: ['urn:may'] }, undefined, call);
    expect([textsOf(task), call.activatedExtensions]).toEqual([['urn:must,urn:may'], ['urn:must', 'urn:may']]);
  });

  it('decides which files are taken', async () => {
    const card = { defaultInputModes: ['text', 'text/CSV'], skills: [{ inputModes: ['image/*'] }] };
    const agent = await serve(echo, { card });
    const send = (mediaType) => agent.send({ parts: [{ raw: 'AA==', mediaType }] });
    await expect(send('application/zip')).rejects.toThrow(ContentTypeNotSupportedError);
    for (const type of ['Text/csv; charset=utf-8', 'image/png', ''])
      expect(stateOf(await send(type))).toBe('COMPLETED');
  });

  it('decides whether the agent streams', async () => {
    const agent = await serve(echo, { card: { capabilities: { streaming: false } } });
    await expect(agent.stream().next()).rejects.toThrow(UnsupportedOperationError);
    await expect(agent.subscribe('any').next()).rejects.toThrow(UnsupportedOperationError);
  });

  it('has an extended form for known callers, where it says so', async () => {
    const card = { capabilities: { extendedAgentCard: true } };
    const nameFor = async (options, call = { caller: alice }) => {
      const agent = await serve(echo, options);
      return (await agent.server.getAuthenticatedExtendedAgentCard({}, agent.as(call).context())).name;
    };
    const extendedCard = AgentCard.fromJSON({ name: 'Extended' });
    await expect(nameFor({ extendedCard })).rejects.toThrow(UnsupportedOperationError);
    await expect(nameFor({ card })).rejects.toThrow(ExtendedAgentCardNotConfiguredError);
    expect(await nameFor({ card, extendedCard })).toBe('Extended');
    expect(await nameFor({ card, extendedCard }, {})).toBe('Tested');
    expect(await nameFor({ card, extendedCard: ({ id }) => ({ ...extendedCard, name: id }) })).toBe('alice');
  });
});

describe('the agent', () => {
  it('is refused by name when it has no method to call', async () => {
    await expect(serve(new (class Billing {})())).rejects.toThrow(/^Billing is no agent/);
  });

  it('is called as a method, inside its interceptors', async () => {
    class Greeter {
      greeting = 'hello';
      handle(task) {
        return `${this.greeting} ${task.slot} ${task.signal.aborted}`;
      }
    }
    const interceptors = [
      (task, next, method) => (task.text === 'stop' ? task.reject() : next({ ...task, slot: method })),
      async (task, next) => `${await next(task)}!`,
    ];
    const agent = await serve(new Greeter(), { interceptors });
    expect(textsOf(await agent.send())).toEqual(['hello handle false!']);
    expect(stateOf(await agent.send('stop'))).toBe('REJECTED');
  });

  it("runs inside the request's span", async () => {
    new NodeTracerProvider().register();
    try {
      const agent = await serve(() => trace.getActiveSpan()?.spanContext().spanId);
      const tracer = trace.getTracer('test');
      const inSpan = (work) => tracer.startActiveSpan('request', (span) => [span.spanContext().spanId, work()]);
      const [sendSpan, sent] = inSpan(() => agent.send());
      expect(textsOf(await sent)).toEqual([sendSpan]);
      const [streamSpan, stream] = inSpan(() => agent.stream());
      expect(await stream.gists()).toContain(`artifact ${streamSpan}`);
    } finally {
      for (const api of [trace, context, propagation]) api.disable();
    }
  });
});
