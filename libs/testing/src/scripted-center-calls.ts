// How OpenAN's orchestration centers call an agent, and how little of its answer they read.
import { randomUUID } from 'node:crypto';
import { createParser } from 'eventsource-parser';
import { signDispatch } from '../../engine/src/dispatch/proof.js';
import {
  A2atError,
  CENTER_EVENT_KEY,
  CONCERN_KEY,
  DispatchKey,
  type JsonObject,
  type JsonValue,
} from '../../protocol/src/index.js';

/** What `ScriptedOrchestrationCenter.execute` sends to a host. */
export interface CenterDispatchOptions {
  /** The text of the message. */
  readonly intent: string;
  /** The PSOP that the center chose. Without it, the host gets the intent alone. */
  readonly workflowId?: string;
  /** Sends the PSOP itself and its revision too, as the newest center does. */
  readonly snapshot?: boolean;
  /** Adds a proof, signed with this key. */
  readonly key?: string;
  /** The id in the proof. By default a new one. */
  readonly executionId?: string;
  /** Headers to add, such as the center's credentials. */
  readonly headers?: Readonly<Record<string, string>>;
}

/** What the center keeps of a run. It is a success unless an `error` event came, however the task ended. */
export interface CenterExecutionRecord {
  /** `failed` if an `error` event came. */
  readonly status: 'success' | 'failed';
  /** The message of the last `error` event. */
  readonly error: string | undefined;
  /** The events that the center would draw, in order. */
  readonly events: readonly { readonly type: string; readonly data: JsonObject; readonly timestamp: number }[];
}

/** The options of `ScriptedOrchestrationCenter.sendTask`. */
export interface CenterTaskOptions {
  /** Answers the agent's `negotiationConcern`, up to three times. */
  readonly clarify?: (concern: string) => string;
  /** By default a new one. The real center sends all of a run's tasks in one context. */
  readonly contextId?: string;
  /** Headers to add, such as the center's credentials. */
  readonly headers?: Readonly<Record<string, string>>;
}

interface Frame {
  readonly task?: {
    readonly status: { readonly state: string };
    readonly artifacts?: readonly { readonly parts: readonly { readonly text?: string }[] }[];
    readonly metadata?: JsonObject;
  };
  readonly statusUpdate?: { readonly metadata?: JsonObject };
}

const MAX_CLARIFICATIONS = 3;

export async function dispatchTo(
  url: string,
  { intent, workflowId, snapshot, key, executionId = randomUUID(), headers }: CenterDispatchOptions,
  psop: { readonly revision: string } | undefined,
): Promise<CenterExecutionRecord> {
  const metadata: Record<string, JsonValue> = {
    ...(workflowId !== undefined && { [DispatchKey.id]: workflowId }),
    ...(snapshot && psop && { [DispatchKey.snapshot]: JSON.stringify(psop), [DispatchKey.revision]: psop.revision }),
  };
  if (key !== undefined) {
    const issuedAt = String(Math.floor(Date.now() / 1000));
    const signature = signDispatch(key, executionId, issuedAt, intent, metadata);
    metadata[DispatchKey.proof] = { execution_id: executionId, issued_at: issuedAt, signature };
  }
  const frames = await send(url, { parts: [{ text: intent }], contextId: randomUUID(), metadata }, headers);
  const events = frames
    .flatMap(({ task, statusUpdate }) => (task ?? statusUpdate)?.metadata?.[CENTER_EVENT_KEY] ?? [])
    .map((text) => JSON.parse(text as string) as CenterExecutionRecord['events'][number]);
  const failure = events.findLast(({ type }) => type === 'error');
  return { status: failure ? 'failed' : 'success', error: failure?.data.error as string | undefined, events };
}

export async function sendSubtask(
  url: string,
  task: string,
  { clarify, contextId = randomUUID(), headers }: CenterTaskOptions,
): Promise<{ state: string | undefined; text: string }> {
  for (let round = 0, text = task; ; round++) {
    const frames = await send(url, { parts: [{ text }], contextId }, headers);
    const last = frames.at(-1)?.task;
    const concern = last?.status.state === 'TASK_STATE_INPUT_REQUIRED' ? last.metadata?.[CONCERN_KEY] : undefined;
    if (typeof concern !== 'string' || !clarify || round === MAX_CLARIFICATIONS) {
      const parts = frames.flatMap((frame) => frame.task?.artifacts ?? []).flatMap((artifact) => artifact.parts);
      return { state: last?.status.state, text: parts.map((part) => part.text ?? '').join('') };
    }
    text = `[NEGOTIATION_RESOLUTION]\n${clarify(concern)}\n\n---\nOriginal Task:\n${task}`;
  }
}

async function send(url: string, fields: object, headers: CenterTaskOptions['headers']): Promise<Frame[]> {
  const response = await fetch(`${url}/message:stream`, {
    method: 'POST',
    headers: { 'content-type': 'application/json', 'a2a-version': '1.0', ...headers },
    body: JSON.stringify({ message: { messageId: randomUUID(), role: 'ROLE_AGENT', ...fields } }),
  });
  const body = await response.text();
  if (!response.ok) throw new A2atError(`a2a.http.${response.status}`, `The agent refused the center: ${body}`);
  const frames: Frame[] = [];
  createParser({ onEvent: ({ data }) => frames.push(JSON.parse(data) as Frame) }).feed(body);
  return frames;
}
