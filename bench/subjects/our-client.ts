import assert from 'node:assert/strict';
import { EngineClient, executePsop, MessageContent, parseWorkflow } from '../../libs/engine/src/public.js';
import type { ControlPoint } from '../../libs/engine/src/public.js';
import { elapsedMs } from '../harness/statistics.js';
import { cardOf, textsFor, type RemoteAgent } from './remote-agent.js';
import { AGENT_NAME, CHUNKS, wholeText } from './script.js';

const controlPoint: ControlPoint = { onTask: ({ instruction }) => MessageContent.text(instruction) };
let engineClient: EngineClient | undefined;

/** Makes a new client, which has no connection and no TLS session. */
export async function reset(agent: RemoteAgent): Promise<void> {
  await engineClient?.close();
  engineClient = new EngineClient({ agentCards: [cardOf(agent)], caCertsPath: agent.caPath });
}

/** The time of a whole workflow whose one step has that many remote subtasks. */
export function sendAll(count: number): Promise<number> {
  const texts = textsFor(count);
  const subtasks = texts.map((description) => ({ agent: AGENT_NAME, description }));
  const psop = parseWorkflow({ name: 'remote', steps: [{ name: 'all', subtasks }] });
  return elapsedMs(async () => {
    const { success, error, history } = await executePsop({ psop, controlPoint, engineClient });
    assert.ok(success, error);
    assert.deepEqual(history.flatMap(({ outputs }) => outputs).sort(), texts.sort());
  });
}

/** The time to read one answer of that many chunks, each as it comes. */
export async function readChunks(count: number): Promise<number> {
  let text = '';
  const ms = await elapsedMs(async () => {
    for await (const chunk of engineClient!.conversation(AGENT_NAME).stream(`${CHUNKS}${count}`)) text += chunk;
  });
  assert.equal(text, wholeText(count));
  return ms;
}
