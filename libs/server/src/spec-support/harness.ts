import { randomUUID } from 'node:crypto';
import {
  AgentCard,
  ListTasksRequest,
  SendMessageRequest,
  SendMessageResponse,
  StreamResponse,
  Task,
} from '@a2a-js/sdk';
import { eventually } from '../../../../test/spec-support/waiting.js';
import { AgentServer, callContext, impliedExtensions } from '../index.js';

export const alice = { id: 'alice', claims: { role: 'operator' } };
export const bob = { id: 'bob', claims: {} };

export const aborted = (signal: AbortSignal) =>
  new Promise<void>((resolve) => (signal.aborted ? resolve() : signal.addEventListener('abort', () => resolve())));

export const textsOf = (task) => (task.artifacts ?? []).flatMap(({ parts }) => parts.map(({ text }) => text));
export const stateOf = (task) => task.status.state.replace('TASK_STATE_', '');
export const errorCodeOf = (task) => task.status.message?.metadata?.errorCode;

/** An event in a few words, such as `WORKING half way` or `artifact hello`. */
export function gist({ task, message, statusUpdate, artifactUpdate }) {
  if (task) return `task ${stateOf(task)}`;
  if (message) return `message ${message.parts[0].text}`;
  if (artifactUpdate) return `artifact ${artifactUpdate.artifact.parts[0].text}`;
  return [stateOf(statusUpdate), statusUpdate.status.message?.parts[0].text].filter(Boolean).join(' ');
}

function reader(stream) {
  const next = async () => {
    const { value, done } = await stream.next();
    return done ? undefined : StreamResponse.toJSON(value);
  };
  const rest = async () => {
    const events = [];
    for (let event = await next(); event; event = await next()) events.push(event);
    return events;
  };
  return { next, rest, gists: async () => (await rest()).map(gist), leave: () => stream.return() };
}

/** Calls a server in wire JSON, as one caller. */
function client(server: AgentServer, call) {
  const context = () => callContext(call);
  const request = (message, configuration?) =>
    SendMessageRequest.fromJSON({
      message: {
        messageId: randomUUID(),
        role: 'ROLE_USER',
        parts: [{ text: typeof message === 'string' ? message : (message.text ?? 'go') }],
        ...(typeof message === 'object' && message),
      },
      configuration,
    });
  const answer = async (message = 'go', configuration?, sent = context()) => {
    const value = await server.sendMessage(request(message, configuration), sent);
    return SendMessageResponse.toJSON({ payload: { $case: 'messageId' in value ? 'message' : 'task', value } });
  };
  const get = async (id, historyLength?) => Task.toJSON(await server.getTask({ id, historyLength }, context()));
  return {
    context,
    answer,
    get,
    send: async (message?, configuration?) => (await answer(message, configuration)).task,
    start: async (message?) => (await answer(message, { returnImmediately: true })).task,
    stream: (message = 'go', configuration?) =>
      reader(server.sendMessageStream(request(message, configuration), context())),
    subscribe: (id) => reader(server.resubscribe({ id }, context())),
    cancel: async (id) => Task.toJSON(await server.cancelTask({ id }, context())),
    async list(query = {}) {
      const page = await server.listTasks(ListTasksRequest.fromJSON(query), context());
      return { ...page, tasks: page.tasks.map(Task.toJSON), ids: page.tasks.map(({ id }) => id) };
    },
    reaches: (id, state) =>
      eventually(async () => {
        const task = await get(id);
        expect(stateOf(task)).toBe(state);
        return task;
      }),
    as: (other) => client(server, other),
  };
}

/** Returns a function that starts servers, each closed after its test. `defaults` gives each one its store. */
export function servers(defaults: () => object | Promise<object> = () => ({})) {
  const open: AgentServer[] = [];
  afterEach(() => Promise.all(open.splice(0).map((server) => server.close())));
  return async (handler, { card = {}, ...options } = {}) => {
    const agent = typeof handler === 'function' ? { handle: handler } : handler;
    const logs: string[] = [];
    const write = (line) => void logs.push(line);
    const extensions = impliedExtensions(agent).map((uri) => ({ uri }));
    const server = new AgentServer({
      agent,
      card: AgentCard.fromJSON({
        name: 'Tested',
        ...card,
        capabilities: { streaming: true, extensions, ...card.capabilities },
      }),
      logger: { debug: () => undefined, info: write, warn: write, error: write },
      shutdownGraceSeconds: 0,
      ...(await defaults()),
      ...options,
    });
    open.push(server);
    server.start();
    return { server, logs, ...client(server, { caller: alice }) };
  };
}
