import { once } from 'node:events';
import { createServer } from 'node:http';
import { EngineClient } from '../../../libs/agents/src/index.js';
import { A2atExtension, A2atMessages, MessageContent, NegotiationReply } from '../../../libs/protocol/src/index.js';
import { ScriptedAgent } from '../../../libs/testing/src/scripted-agent.js';
import { closeAfterTest, closing } from '../../spec-support/closing.js';

export const BINDINGS = ['HTTP+JSON', 'JSONRPC', 'GRPC'];
export const NAME = 'City';
export const hello = MessageContent.text('hello');
export const negotiable = hello.withExtension(A2atExtension.negotiation);
export const contentOf = (uri) =>
  MessageContent.of({ parts: [{ text: 'x' }], metadata: { [uri]: '## Body' }, extensions: [uri] });

export const answering =
  (performative = 'ACCEPT', text = 'port 7') =>
  ({ received }) =>
    NegotiationReply.send(A2atMessages.reply(received, performative, text));

export function startClient(options) {
  const lines = [];
  const write = (level) => (line) => void lines.push(`${level} ${line}`);
  const logger = { debug: write('debug'), info: write('info'), warn: write('warn'), error: write('error') };
  return { client: closing(new EngineClient({ logger, ...options })), lines };
}

export const startAgent = (options = {}) => closing(ScriptedAgent.start({ name: NAME, ...options }));

/** A scripted agent and a client that knows it. */
export async function startPair(agentOptions = {}, clientOptions = {}) {
  const agent = await startAgent(agentOptions);
  return { agent, ...startClient({ agentCards: [agent.card], ...clientOptions }) };
}

export const operationsOf = (agent) => agent.requests.map(({ operation }) => operation);
export const statesOf = (agent) => agent.tasks.map(({ state }) => state.replace('TASK_STATE_', ''));

export const cardAt = (url, { binding = 'HTTP+JSON', streaming = true, name = NAME, ...offered } = {}) => ({
  name,
  capabilities: { streaming, extensions: Object.values(A2atExtension) },
  supportedInterfaces: [{ url, protocolBinding: binding, protocolVersion: '1.0', ...offered }],
});

export async function listen(handler) {
  const server = createServer(handler).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const close = () => new Promise((resolve) => server.close(resolve).closeAllConnections());
  closeAfterTest(close);
  return { server, close, url: `http://127.0.0.1:${server.address().port}` };
}

/** A peer whose every byte the test writes. */
export async function startRawPair(handle, clientOptions = {}, cardOptions = {}) {
  const seen = [];
  const { url } = await listen(async (request, response) => {
    const text = Buffer.concat(await request.toArray()).toString();
    const body = text ? JSON.parse(text) : {};
    const route = `${request.method} ${request.url.replace(/\?.*/, '')}`;
    const call = { route, url: request.url, headers: request.headers, body, contextId: body.message?.contextId };
    seen.push(call);
    const open = () => response.headersSent || response.writeHead(200, { 'content-type': 'text/event-stream' });
    await handle({
      ...call,
      response,
      isSend: route.includes('/message'),
      json: (value, status = 200, headers = {}) =>
        response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(value)),
      write: (bytes) => new Promise((resolve) => open() && response.write(bytes, resolve)),
      events: (...frames) => open() && response.end(sse(...frames)),
    });
  });
  const sends = () => seen.filter(({ route }) => route.includes('/message'));
  return { url, seen, sends, ...startClient({ agentCards: [cardAt(url, cardOptions)], ...clientOptions }) };
}

export const sse = (...frames) => frames.map((frame) => `data: ${JSON.stringify(frame)}\n\n`).join('');
export const task = (state, more = {}) => ({ id: 't1', status: { state: `TASK_STATE_${state}` }, ...more });
export const status = (state, message?) => ({
  statusUpdate: { taskId: 't1', status: { state: `TASK_STATE_${state}`, message } },
});
export const artifact = (text, artifactId = 'a') => ({ artifactId, parts: [{ text }] });
export const chunk = (text, append = false) => ({ artifactUpdate: { taskId: 't1', artifact: artifact(text), append } });
