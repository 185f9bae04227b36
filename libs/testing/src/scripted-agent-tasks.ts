import { randomUUID } from 'node:crypto';
import { Message } from '@a2a-js/sdk';
import {
  contentOfMessage,
  decodeJson,
  DEFAULT_MAX_ROUNDS,
  MessageContent,
  messageOf,
  negotiationContent,
  type JsonObject,
  type NegotiationDialect,
} from '../../protocol/src/index.js';
import type { TaskFile } from '../../server/src/agent/agent-task.js';
import { filesOf } from '../../server/src/agent/task-message.js';

/** A string is a text part, bytes are a file part, a MessageContent stands as it is, and any other object is a data part. */
export type ScriptedContent = string | object;

/** Runs once for each message. What it returns becomes an artifact, and the task completes unless the script ended it. */
export type AgentScript = (task: ScriptedTask) => ScriptedContent | void | Promise<ScriptedContent | void>;

export interface ScriptedRefusal {
  /** The HTTP status. */
  readonly status: number;
  /** The ErrorInfo reason, such as `INVALID_PARAMS`. Without one, a workflow takes a 5xx for a gateway's. */
  readonly reason?: string;
  readonly message?: string;
  readonly metadata?: Readonly<Record<string, string>>;
  readonly retryAfter?: string;
}

export interface ScriptedProposal {
  readonly id?: string;
  readonly round?: number;
  readonly maxRounds?: number;
  readonly dialect?: NegotiationDialect;
  /** Proposes in a bare message, before any task exists. */
  readonly taskless?: boolean;
}

/** A message as the agent received it. */
export interface ScriptedMessage {
  /** The sender's id of the message. */
  readonly messageId: string;
  /** The context that it came in. */
  readonly contextId: string;
  /** The task that it answers. Undefined for a task's first message. */
  readonly taskId: string | undefined;
  /** Its text parts, one per line. */
  readonly text: string;
  /** Its parts, metadata and extensions. */
  readonly content: MessageContent;
}

/**
 * What an agent's script gets for each message. Content is a string for text, bytes for a file, a `MessageContent`, or
 * any other object for data.
 */
export interface ScriptedTask {
  /** The task's id. */
  readonly id: string;
  /** The task's context. */
  readonly contextId: string;
  /** The message's text parts, one per line. */
  readonly text: string;
  /** The whole message. */
  readonly message: MessageContent;
  /** The message's file parts. */
  readonly files: readonly TaskFile[];
  /** The request's metadata. */
  readonly metadata: JsonObject;
  /** The media types that the caller takes. */
  readonly acceptedOutputModes: readonly string[];
  /** 1 for the first message of a context, 2 for the next. */
  readonly turn: number;
  /** Aborts when the task is cancelled or the agent closes. */
  readonly signal: AbortSignal;
  /** Resolves when the signal aborts. Return it for a task that never ends by itself. */
  untilCancelled(): Promise<void>;
  /** Reports that the task is working, with a message. */
  progress(content: ScriptedContent): void;
  /** Adds an artifact, or with `append` a chunk of one. */
  artifact(
    content: ScriptedContent,
    options?: { artifactId?: string; name?: string; append?: boolean; lastChunk?: boolean },
  ): void;
  /** Completes the task. */
  complete(content?: ScriptedContent): void;
  /** Fails the task. */
  fail(content?: ScriptedContent): void;
  /** Rejects the task. */
  reject(content?: ScriptedContent): void;
  /** Asks the caller a question. The script runs again for the answer. */
  inputRequired(content?: ScriptedContent): void;
  /** Tells the caller that the task needs authorization. */
  authRequired(content?: ScriptedContent): void;
  /**
   * Sends a Negotiation-T Propose. By default its id is the context's, and its round is the turn. With `{ dialect:
   * 'resolution-text' }` it negotiates as OpenAN's sample agents do.
   */
  propose(text: string, proposal?: ScriptedProposal): void;
  /** Answers with a bare message and no task. Call it before the script's first `await`. */
  reply(content: ScriptedContent): void;
  /** Refuses the request with an error envelope. Call it before the script's first `await`. */
  refuse(refusal: ScriptedRefusal): never;
}

export class Refused extends Error {
  constructor(readonly refusal: ScriptedRefusal) {
    super(refusal.message ?? refusal.reason ?? 'Refused');
  }
}

/** Gets a call's frames in A2A's JSON form; `last` marks the end of the stream. */
export type FrameSink = (frame: object, last: boolean) => void;

export type Params = Readonly<Record<string, unknown>>;

interface StoredTask {
  readonly id: string;
  readonly contextId: string;
  status: { state: string; message?: object; timestamp: string };
  metadata?: JsonObject;
  readonly artifacts: Map<string, { parts: unknown[] }>;
  readonly history: unknown[];
  readonly sinks: Set<FrameSink>;
  readonly aborter: AbortController;
}

const isRunning = (state: string) => /_(SUBMITTED|WORKING)$/.test(state);
export const hasEnded = (state: string) => /_(COMPLETED|FAILED|CANCELED|REJECTED)$/.test(state);
const refused = (status: number, reason: string, message: string) => new Refused({ status, reason, message });

/** The A2A operations over a script. It runs a repeated message again, so that a test can count repeats. */
export class ScriptedTasks {
  readonly messages: ScriptedMessage[] = [];
  readonly stored = new Map<string, StoredTask>();
  private readonly turns = new Map<string, number>();

  constructor(private readonly script: AgentScript) {}

  stream(params: Params, sink: FrameSink): void {
    const message = decodeJson(Message, params.message ?? {});
    const content = contentOfMessage(message);
    const known = message.taskId ? this.find(message.taskId) : undefined;
    const contextId = known?.contextId ?? (message.contextId || randomUUID());
    this.messages.push({ messageId: message.messageId, contextId, taskId: known?.id, text: content.text, content });
    if (known && hasEnded(known.status.state)) throw refused(400, 'UNSUPPORTED_OPERATION', 'The task has ended');
    this.turns.set(contextId, (this.turns.get(contextId) ?? 0) + 1);
    this.run(known ?? newTask(contextId), params, content, sink);
  }

  send(params: Params): Promise<object> {
    const atOnce = (params.configuration as Params | undefined)?.returnImmediately === true;
    return new Promise((resolve) => {
      let id: string | undefined;
      this.stream(params, (frame, last) => {
        id ??= (frame as { task?: { id: string } }).task?.id;
        if (last || atOnce) resolve('statusUpdate' in frame ? { task: this.get({ id }) } : frame);
      });
    });
  }

  subscribe({ id }: Params, sink: FrameSink): void {
    const task = this.find(id);
    if (hasEnded(task.status.state)) throw refused(400, 'UNSUPPORTED_OPERATION', 'The task has ended');
    task.sinks.add(sink);
    sink({ task: jsonOf(task) }, false);
  }

  get({ id }: Params): object {
    return jsonOf(this.find(id));
  }

  list({ contextId, status, pageSize, pageToken }: Params): object {
    const all = [...this.stored.values()];
    const size = Number(pageSize ?? 50);
    const matches = (task: StoredTask) =>
      (!contextId || task.contextId === contextId) && (!status || task.status.state === status);
    const rest = all.slice(Number(pageToken ?? 0)).filter(matches);
    const next = rest[size];
    return {
      tasks: rest.slice(0, size).map((task) => ({ ...jsonOf(task), artifacts: undefined })),
      nextPageToken: next ? String(all.indexOf(next)) : '',
      pageSize: size,
      totalSize: all.filter(matches).length,
    };
  }

  cancel({ id }: Params): object {
    const task = this.find(id);
    if (hasEnded(task.status.state)) throw refused(400, 'TASK_NOT_CANCELABLE', 'The task has ended');
    setState(task, 'CANCELED');
    task.aborter.abort();
    return jsonOf(task);
  }

  add(state: string, contextId: string = randomUUID()): string {
    const task = newTask(contextId);
    task.status.state = state;
    this.stored.set(task.id, task);
    return task.id;
  }

  close(): void {
    for (const task of this.stored.values()) task.aborter.abort();
  }

  private find(id: unknown): StoredTask {
    const task = this.stored.get(String(id));
    if (!task) throw refused(404, 'TASK_NOT_FOUND', 'No such task');
    return task;
  }

  private run(task: StoredTask, params: Params, message: MessageContent, sink: FrameSink): void {
    const { id, contextId } = task;
    const { signal } = task.aborter;
    const turn = this.turns.get(contextId) ?? 1;
    let phase: 'silent' | 'announced' | 'over' = 'silent';
    let refusal: Refused | undefined;
    const act = (action: () => void, next: typeof phase = 'announced') => {
      if (phase === 'over' || hasEnded(task.status.state)) return;
      if (phase === 'silent') {
        this.stored.set(id, task);
        task.history.push(params.message);
        task.sinks.add(sink);
        sink({ task: jsonOf(task) }, false);
        setState(task, 'WORKING');
      }
      phase = next;
      action();
    };
    const end = (state: string) => (content?: ScriptedContent) => act(() => setState(task, state, content), 'over');
    const scripted: ScriptedTask = {
      ...{ id, contextId, text: message.text, message, turn, signal },
      files: filesOf(message),
      metadata: (params.metadata ?? {}) as JsonObject,
      acceptedOutputModes: ((params.configuration as Params | undefined)?.acceptedOutputModes ?? []) as string[],
      untilCancelled: () =>
        new Promise((resolve) => (signal.aborted ? resolve() : signal.addEventListener('abort', () => resolve()))),
      progress: (content) => act(() => setState(task, 'WORKING', content)),
      artifact: (content, options = {}) => act(() => addArtifact(task, content, options)),
      complete: end('COMPLETED'),
      fail: end('FAILED'),
      reject: end('REJECTED'),
      inputRequired: end('INPUT_REQUIRED'),
      authRequired: end('AUTH_REQUIRED'),
      propose: (text, { taskless, ...proposal } = {}) => {
        const content = proposeContent(text, { id: contextId, round: turn, ...proposal });
        if (proposal.dialect === 'resolution-text') return act(() => parkAsWholeTask(task, content.metadata), 'over');
        return taskless ? scripted.reply(content) : scripted.inputRequired(content);
      },
      reply: (content) => {
        if (phase !== 'silent') throw new Error('reply() must come before the first await or event of the script');
        phase = 'over';
        sink({ message: agentMessage(content, { contextId }) }, true);
      },
      refuse: (given) => {
        if (phase !== 'silent') throw new Error('refuse() must come before the first await or event of the script');
        phase = 'over';
        throw (refusal = new Refused(given));
      },
    };
    const finish = (value: ScriptedContent | void) => {
      if (value !== undefined) scripted.artifact(value);
      scripted.complete();
    };
    const fail = (error: unknown) => scripted.fail(messageOf(error));
    try {
      Promise.resolve(this.script(scripted)).then(finish).catch(fail);
      act(() => undefined);
    } catch (error) {
      fail(error);
    }
    // An async script turns the throw into a rejection, which would come too late.
    if (refusal) throw refusal;
  }
}

function newTask(contextId: string): StoredTask {
  const status = { state: 'TASK_STATE_SUBMITTED', timestamp: new Date().toISOString() };
  const empty = { artifacts: new Map(), history: [], sinks: new Set<FrameSink>() };
  return { id: randomUUID(), contextId, status, aborter: new AbortController(), ...empty };
}

function jsonOf({ id, contextId, status, artifacts, history, metadata }: StoredTask): object {
  const copies = [...artifacts.values()].map((artifact) => ({ ...artifact, parts: [...artifact.parts] }));
  return { id, contextId, status, artifacts: copies, history: [...history], metadata };
}

/** As OpenAN's sample agents propose: in the metadata of one whole task, with no status message. */
function parkAsWholeTask(task: StoredTask, metadata: JsonObject): void {
  task.status = { state: 'TASK_STATE_INPUT_REQUIRED', timestamp: new Date().toISOString() };
  task.metadata = metadata;
  for (const sink of task.sinks) sink({ task: jsonOf(task) }, true);
  task.sinks.clear();
}

function setState(task: StoredTask, name: string, content?: ScriptedContent): void {
  const ids = { taskId: task.id, contextId: task.contextId };
  const message = content === undefined ? undefined : agentMessage(content, ids);
  task.status = { state: `TASK_STATE_${name}`, message, timestamp: new Date().toISOString() };
  const last = !isRunning(task.status.state);
  for (const sink of task.sinks) sink({ statusUpdate: { ...ids, status: task.status } }, last);
  if (last) task.sinks.clear();
}

function addArtifact(
  task: StoredTask,
  content: ScriptedContent,
  { artifactId, name, append, lastChunk }: NonNullable<Parameters<ScriptedTask['artifact']>[1]>,
): void {
  const id = artifactId ?? `artifact-${append ? Math.max(task.artifacts.size, 1) : task.artifacts.size + 1}`;
  const artifact = { artifactId: id, name, ...contentOf(content) };
  const earlier = append ? task.artifacts.get(id) : undefined;
  if (earlier) earlier.parts.push(...artifact.parts);
  else task.artifacts.set(id, { ...artifact, parts: [...artifact.parts] });
  const artifactUpdate = { taskId: task.id, contextId: task.contextId, artifact, append, lastChunk };
  for (const sink of task.sinks) sink({ artifactUpdate }, false);
}

function contentOf(content: ScriptedContent): Pick<MessageContent, 'parts' | 'metadata' | 'extensions'> {
  if (content instanceof MessageContent) return content;
  if (ArrayBuffer.isView(content)) return MessageContent.file(content as Uint8Array);
  return typeof content === 'string' ? MessageContent.text(content) : MessageContent.data(content);
}

function agentMessage(content: ScriptedContent, ids: JsonObject): object {
  return { messageId: randomUUID(), role: 'ROLE_AGENT', ...ids, ...contentOf(content) };
}

function proposeContent(text: string, proposal: ScriptedProposal & { id: string; round: number }): MessageContent {
  const { id, round, maxRounds = DEFAULT_MAX_ROUNDS, dialect = 'current' } = proposal;
  const inText = dialect === 'context-in-text';
  return negotiationContent({
    context: { id, round, maxRounds, performative: 'PROPOSE' },
    text: inText
      ? `## Negotiation Context\n- id: ${id}\n- round: ${round}\n- maxRounds: ${maxRounds}\n\n## Information Negotiation\n${text}`
      : text,
    templateUri: inText
      ? 'Negotiation-T/v1/information-negotiation/propose'
      : 'Negotiation-T/information-negotiation/propose/v1',
    dialect,
  });
}
