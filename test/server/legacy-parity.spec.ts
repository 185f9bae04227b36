// The same requests go to this server and to that of the SDK's 0.3 release, and the answers are compared whole.
import { jest } from '@jest/globals';
import { PUSH_TO_LOOPBACK, webhooks } from '../../libs/server/src/spec-support/push-behaviour.js';
import { PLATFORMS } from '../spec-support/boot.js';
import { blocksOf, call, collect, open, rpc } from '../spec-support/requests.js';
import { until } from '../spec-support/waiting.js';
import { startHost } from './spec-support/host.js';
import { serveLegacyTwin, Twin } from './spec-support/twins.js';

const headers = { 'a2a-version': undefined };
const said = (text, fields?) => ({ messageId: `m-${text}`, ...fields });

const BINDINGS = {
  JSONRPC: {
    message: (text, fields?) => ({
      kind: 'message',
      role: 'user',
      parts: [{ kind: 'text', text }],
      ...said(text, fields),
    }),
    richParts: {
      parts: [
        { kind: 'text', text: 'rich', metadata: { empty: null } },
        { kind: 'data', data: { port: null } },
        { kind: 'file', file: { bytes: 'aGk=', mimeType: 'text/plain', name: 'hi.txt' } },
        { kind: 'file', file: { uri: 'https://files.test/a.txt' } },
      ],
    },
    webhookField: 'pushNotificationConfig',
    idOf: ({ json }) => json.result.id,
    send: (params) => ['', { body: rpc('message/send', params) }],
    stream: (params) => ['', { body: rpc('message/stream', params) }],
    get: (id, historyLength?) => ['', { body: rpc('tasks/get', { id, historyLength }) }],
    cancel: (id) => ['', { body: rpc('tasks/cancel', { id }) }],
    subscribe: (id) => ['', { body: rpc('tasks/resubscribe', { id }) }],
    setHook: (taskId, pushNotificationConfig) => [
      '',
      { body: rpc('tasks/pushNotificationConfig/set', { taskId, pushNotificationConfig }) },
    ],
    getHook: (id) => ['', { body: rpc('tasks/pushNotificationConfig/get', { id }) }],
    listHooks: (id) => ['', { body: rpc('tasks/pushNotificationConfig/list', { id }) }],
    deleteHook: (id) => [
      '',
      { body: rpc('tasks/pushNotificationConfig/delete', { id, pushNotificationConfigId: id }) },
    ],
  },
  'HTTP+JSON': {
    message: (text, fields?) => ({ role: 'ROLE_USER', content: [{ text }], ...said(text, fields) }),
    richParts: {
      content: [
        { text: 'rich' },
        { data: { data: { port: null } } },
        { file: { fileWithBytes: 'aGk=', mimeType: 'text/plain' } },
        { file: { file_with_uri: 'https://files.test/a.txt' } },
      ],
    },
    webhookField: 'pushNotification',
    idOf: ({ json }) => json.task.id,
    send: (body) => ['/v1/message:send', { body }],
    stream: (body) => ['/v1/message:stream', { body }],
    get: (id, length?) => [`/v1/tasks/${id}${length ? `?historyLength=${length}` : ''}`],
    cancel: (id) => [`/v1/tasks/${id}:cancel`, { method: 'POST' }],
    subscribe: (id) => [`/v1/tasks/${id}:subscribe`],
    setHook: (id, pushNotificationConfig) => [
      `/v1/tasks/${id}/pushNotificationConfigs`,
      { body: { parent: `tasks/${id}`, config: { pushNotificationConfig } } },
    ],
    getHook: (id) => [`/v1/tasks/${id}/pushNotificationConfigs/${id}`],
    listHooks: (id) => [`/v1/tasks/${id}/pushNotificationConfigs`],
    deleteHook: (id) => [`/v1/tasks/${id}/pushNotificationConfigs/${id}`, { method: 'DELETE' }],
  },
};

/** Without what cannot be the same: ids, times, the words of an error, and a flag or list that is there but unset. */
function comparable(value) {
  const ids = [];
  const text = JSON.stringify(value, function (key, item) {
    if (key === 'timestamp') return /^\d{4}-.*Z$/.test(item);
    if ((key === 'message' || key === 'data') && typeof this.code === 'number') return undefined;
    const isUnset = item === false || (Array.isArray(item) && item.length === 0);
    return isUnset && ['append', 'lastChunk', 'extensions', 'artifacts'].includes(key) ? undefined : item;
  });
  const numbered = (id) => `id${ids.includes(id) ? ids.indexOf(id) : ids.push(id) - 1}`;
  const sorted = (_key, item) =>
    item?.constructor === Object ? Object.fromEntries(Object.entries(item).sort()) : item;
  return JSON.parse(JSON.stringify(JSON.parse(text), sorted).replace(/[\da-f]{8}-[\da-f-]{27}/g, numbered));
}

describe.each(PLATFORMS)("A2A 0.3 on %s, against the 0.3 SDK's server", (platform) => {
  const webhook = webhooks();
  let ours, theirs;
  beforeAll(async () => {
    // The SDK's server reports on the console.
    for (const level of ['error', 'warn', 'info']) jest.spyOn(console, level).mockImplementation(() => undefined);
    const server = { ...PUSH_TO_LOOPBACK, deduplicateMessages: false };
    [ours, theirs] = await Promise.all([startHost({ platform, server, providers: [Twin] }), serveLegacyTwin()]);
  });
  afterAll(() => Promise.all([ours.close(), theirs.close(), jest.restoreAllMocks()]));

  const askerOf =
    (base) =>
    async ([path, options]) => {
      const response = await call(base + path, { ...options, headers });
      const { status, json, events } = response;
      return { status, type: response.headers['content-type']?.replace(/;.*/, ''), json, events };
    };
  const both = (scenario) =>
    Promise.all([ours, theirs].map(async ({ base }) => comparable(await scenario(askerOf(base), base))));
  async function expectSame(scenario) {
    const [our, their] = await both(scenario);
    expect(our).toEqual(their);
    return our;
  }

  describe.each(Object.keys(BINDINGS))('over %s', (name) => {
    const b = BINDINGS[name];
    const sent = (text, fields?) => ({ message: b.message(text, fields) });
    const start = async (ask, text) =>
      b.idOf(await ask(b.send({ ...sent(text, { contextId: 'c-1' }), configuration: { blocking: text !== 'wait' } })));

    describe.each(['send', 'stream'])('%s', (operation) => {
      it.each([
        ...['echo', 'reply', 'ask', 'login', 'fail'].map((text) => [text, sent(text)]),
        ['every kind of part', sent('rich', b.richParts)],
        ['metadata and a context', sent('echo', { contextId: 'c-1', metadata: { ticket: 'TT-1', none: null } })],
      ])('%s', (_, params) => expectSame((ask) => ask(b[operation](params))));
    });

    it('streams chunks', () => expectSame((ask) => ask(b.stream(sent('chunks')))));

    it('keeps appended text as one part, where the specification says only that it is appended', async () => {
      const tasks = await both(async (ask) => (await ask(b.get(await start(ask, 'chunks')))).json);
      const texts = tasks.map((json) => (json.result ?? json).artifacts[0].parts.map(({ text }) => text));
      expect(texts).toEqual([['chunkschunks'], ['chunks', 'chunks']]);
    });

    it("refuses a message to an unknown task with the specification's code, on a stream too", async () => {
      const lost = sent('echo', { taskId: 'none' });
      const refused = await expectSame((ask) => ask(b.send(lost)));
      const [our, their] = await both((ask) => ask(b.stream(lost)));
      // Over HTTP+JSON the SDK's server fails to write this error, and answers 500.
      expect(our).toEqual(name === 'JSONRPC' ? their : refused);
    });

    const answer = async (ask, operation) =>
      ask(b[operation](sent('GE0/1', { taskId: await start(ask, 'ask'), contextId: 'c-1' })));

    it('takes the answer to a question', () => expectSame((ask) => answer(ask, 'send')));

    it('opens the stream of an answer with the task, as the specification allows any stream to', async () => {
      const [our, their] = await both(async (ask) => (await answer(ask, 'stream')).events);
      expect(our[0].result ?? our[0].task).toHaveProperty('history');
      expect(our.slice(1)).toEqual(their);
    });

    it.each([[{}], [{ acceptedOutputModes: ['text/plain'] }], [{ blocking: true }], [{ blocking: false }]])(
      'waits alike with the configuration %j',
      (configuration) =>
        expectSame(async (ask) =>
          JSON.stringify(await ask(b.send({ ...sent('echo'), configuration }))).includes('artifacts'),
        ),
    );

    it('reads null as not set', async () => {
      const nulls = { metadata: null, contextId: null, taskId: null, extensions: null, referenceTaskIds: null };
      const params = { ...sent('echo', nulls), metadata: null, configuration: null };
      expect(comparable(await askerOf(ours.base)(b.send(params)))).toEqual(
        comparable(await askerOf(theirs.base)(b.send(sent('echo')))),
      );
    });

    it('gets, subscribes to and cannot cancel a task that has ended', () =>
      expectSame(async (ask) => {
        const id = await start(ask, 'echo');
        return [await ask(b.subscribe(id)), await ask(b.get(id, 5)), await ask(b.cancel(id))];
      }));

    it('subscribes to a task that waits for an answer', () =>
      expectSame(async (ask) => ask(b.subscribe(await start(ask, 'ask')))));

    it('follows and cancels a live task', () =>
      expectSame(async (ask, base) => {
        const id = await start(ask, 'wait');
        await until(async () => /working/i.test(JSON.stringify(await ask(b.get(id, 5)))));
        const [path, options] = b.subscribe(id);
        const events = blocksOf(await open(base + path, { ...options, headers }));
        return [(await events.next()).value, await ask(b.cancel(id)), await collect(events)];
      }));

    it.each(['get', 'cancel', 'listHooks'])('%s of an unknown task', (operation) =>
      expectSame((ask) => ask(b[operation]('none'))),
    );

    it('sets, gets, lists and deletes a webhook', async () => {
      const { url } = await webhook();
      await expectSame(async (ask) => {
        const id = await start(ask, 'echo');
        const set = await ask(
          b.setHook(id, { url, token: 't', authentication: { schemes: ['Bearer'], credentials: 'c' } }),
        );
        const read = [await ask(b.getHook(id)), await ask(b.listHooks(id))];
        const { type: _, ...deleted } = await ask(b.deleteHook(id));
        return [set, read, deleted, await ask(b.listHooks(id))];
      });
    });

    it('sends a webhook the whole task', () =>
      expectSame(async (ask) => {
        const { url, received } = await webhook();
        await ask(
          b.send({ ...sent('echo'), configuration: { blocking: true, [b.webhookField]: { url, token: 't' } } }),
        );
        const last = () => received.find(({ body }) => body.status?.state === 'completed');
        await until(last);
        return [last().headers['x-a2a-notification-token'], last().headers['content-type'], last().body];
      }));

    it('gives the history of a task where no length is named, which the specification leaves open', async () => {
      const [our, their] = await both(async (ask) => (await ask(b.get(await start(ask, 'echo')))).json);
      expect([(our.result ?? our).history.length, (their.result ?? their).history?.length ?? 0]).toEqual([1, 0]);
    });

    it('refuses a message to a task that has ended, for which the specification names no code', async () => {
      const answers = await both(
        async (ask) => (await ask(b.send(sent('more', { taskId: await start(ask, 'echo') })))).json,
      );
      expect(answers.map((json) => (json.error ?? json).code)).toEqual([-32004, -32600]);
    });
  });
});
