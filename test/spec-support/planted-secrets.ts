import { randomBytes } from 'node:crypto';
import { inspect } from 'node:util';
import { context, propagation, trace } from '@opentelemetry/api';
import { InMemorySpanExporter, NodeTracerProvider, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-node';
import { request } from 'undici';
import { MessageContent, WorkflowControlPoint } from '../../libs/nest/src/public.js';
import { boot } from './boot.js';

// Random, so that no pattern gives one away, and without the words that redaction looks for.
export const SECRET = Object.fromEntries(
  [
    ...['plainValue', 'encryptedValue', 'encryptionKey', 'agentToken', 'providerHeader', 'providerClient'],
    ...['keyPassword', 'account', 'accountToken', 'centerToken', 'registryToken', 'centerProvider'],
    ...['clientSecret', 'accessToken', 'headerKey', 'queryKey', 'cookieKey', 'basicPassword', 'proxyPassword'],
    ...['loginQuery', 'cardQuery', 'serverKeyPassword'],
    ...['callerHeader', 'callerClaim', 'webhookToken', 'webhookCredentials', 'webhookQuery', 'llmKey', 'database'],
  ].map((name) => [name, randomBytes(name === 'encryptionKey' ? 32 : 12).toString('hex')]),
);
SECRET.clientBasic = btoa(`app:${SECRET.clientSecret}`);
SECRET.agentBasic = btoa(`app:${SECRET.basicPassword}`);
SECRET.proxyBasic = btoa(`ops:${SECRET.proxyPassword}`);

export const spans = new InMemorySpanExporter();
export const hello = MessageContent.text('hello');
export let seen;

beforeAll(() => {
  new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(spans)] }).register();
});
afterAll(() => {
  for (const api of [trace, context, propagation]) api.disable();
});
beforeEach(() => {
  seen = { lines: [], errors: [], events: [], results: [], pages: [] };
  spans.reset();
});

const shown = (value) => inspect(value, { depth: null, maxArrayLength: null, maxStringLength: null, showHidden: true });

/** `secret in place` for each secret in what the test has seen. */
export function leaks() {
  const ended = spans.getFinishedSpans();
  const places = {
    ...seen,
    spans: ended.map(({ name, attributes, events, status }) => [name, attributes, events, status]),
  };
  return Object.entries(places).flatMap(([place, values]) => {
    const text = shown(values);
    return Object.keys(SECRET).flatMap((name) => (text.includes(SECRET[name]) ? `${name} in ${place}` : []));
  });
}

export const onEvent = (event) => void seen.events.push(event);
export const settled = (pending) =>
  pending.then(
    (result) => (seen.results.push(result), result),
    (error) => (seen.errors.push(error), error),
  );
export const codeOf = async (pending) => settled(pending).then((outcome) => outcome?.code ?? outcome?.errorCode);

@WorkflowControlPoint()
class Decisions {
  onTask() {
    return hello;
  }
}

export function start(options, providers = []) {
  const settings = { protocolLog: { enabled: true }, inspector: { enabled: true }, ...options };
  return boot(settings, { providers: [Decisions, ...providers], lines: seen.lines });
}

/** All that the inspector's API tells of a run of one step. */
export async function readInspector(url, executionId, headers = {}) {
  const read = async (route, query = '') => {
    const address = `${url}/a2at/inspector/api/${route}?id=${executionId}${query}`;
    return (await request(address, { headers, reset: true })).body.text();
  };
  const tries = await read('run/tries', '&step=0');
  const messages = (JSON.parse(tries).tries ?? []).map(({ taskId }) => read('run/messages', `&task=${taskId}`));
  const others = ['runs', 'run', 'run/audit', 'run/events'].map((route) => read(route));
  seen.pages.push([tries, ...(await Promise.all([...messages, ...others]))].join('\n'));
  return seen.pages.at(-1);
}

/** What a careless peer says: every secret in what it received, bare. */
export function echoOf(received) {
  const text = JSON.stringify(received);
  return `got ${Object.values(SECRET)
    .filter((secret) => text.includes(secret))
    .join(' and ')}`;
}

export function expectReceived(received, ...names) {
  for (const name of names) expect(echoOf(received)).toContain(SECRET[name]);
}
