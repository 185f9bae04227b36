import { randomUUID } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import {
  A2atError,
  A2atMessages,
  AbortCode,
  ANONYMOUS_CALLER,
  snapshot,
  type Caller,
  type JsonObject,
  MessageContent,
} from '../../protocol/src/index.js';
import type {
  AgentContent,
  AgentTask,
  ArtifactOptions,
  NegotiationAnswer,
  TaskMessage,
} from '../../server/src/agent/agent-task.js';
import { conversationLimit } from '../../server/src/agent/conversation.js';
import { contentOf, plainOutcomes, proposeOutcome } from '../../server/src/agent/outcomes.js';
import { streamedFileOf } from '../../server/src/agent/streamed-files.js';
import { filesOf, withEnvelope } from '../../server/src/agent/task-message.js';

export interface FakeTaskOptions {
  /** What the caller sends now. */
  readonly message?: AgentContent;
  /** Short for a `message` of text. */
  readonly text?: string;
  /** The messages before it: the caller's first, the agent's answer, and so on. */
  readonly history?: readonly AgentContent[];
  /** The messages of the context's earlier tasks, in the same order. */
  readonly conversation?: readonly AgentContent[];
  /** The request's metadata. */
  readonly metadata?: object;
  readonly acceptedOutputModes?: readonly string[];
  readonly resumed?: boolean;
  /** By default those that the message activates. */
  readonly extensions?: readonly string[];
  readonly caller?: Partial<Caller>;
  readonly id?: string;
  readonly contextId?: string;
}

export interface FakeTask extends AgentTask {
  /** What the agent has passed to `progress`. */
  readonly progressed: readonly MessageContent[];
  /** What the agent has passed to `artifact`. */
  readonly artifacts: readonly (ArtifactOptions & { readonly content: MessageContent })[];
  /** Aborts `signal`, as a cancel does. */
  cancel(): void;
}

/** A task for calling an agent's method in a unit test, with no server. */
export function fakeTask(options: FakeTaskOptions | string = {}): FakeTask {
  const given = typeof options === 'string' ? { text: options } : options;
  const earlier = inTurns(given.history);
  const said = [...inTurns(given.conversation), ...earlier];
  const message = messageOf(given.message ?? given.text ?? '', 'user');
  const caller = { ...ANONYMOUS_CALLER, ...given.caller };
  const negotiation = answerIn(message, earlier.at(-1));
  const controller = new AbortController();
  const progressed: MessageContent[] = [];
  const artifacts: FakeTask['artifacts'][number][] = [];
  return {
    ...plainOutcomes,
    id: given.id ?? randomUUID(),
    contextId: given.contextId ?? randomUUID(),
    text: message.text,
    message,
    files: filesOf(message),
    metadata: snapshot<JsonObject>(given.metadata ?? {}, 'Request metadata'),
    acceptedOutputModes: given.acceptedOutputModes ?? [],
    resumed: given.resumed ?? false,
    history: [...earlier, message],
    extensions: given.extensions ?? message.extensions,
    caller,
    tenant: caller.tenant,
    signal: controller.signal,
    negotiation,
    progressed,
    progress(content) {
      if (!controller.signal.aborted) progressed.push(contentOf(content));
      return Promise.resolve();
    },
    artifacts,
    async artifact(given, artifactOptions) {
      const file = streamedFileOf(given);
      const content = file ? MessageContent.file(await buffer(file.stream), file) : contentOf(given);
      if (!controller.signal.aborted) artifacts.push({ ...artifactOptions, content });
    },
    conversation: (limits) => Promise.resolve(said.slice(Math.max(0, said.length - conversationLimit(limits)))),
    negotiate: (proposal, negotiateOptions) => proposeOutcome(proposal, negotiateOptions, negotiation?.proposal),
    cancel: () => controller.abort(new A2atError(AbortCode.cancelled, 'The task was cancelled')),
  };
}

function inTurns(contents: readonly AgentContent[] = []): TaskMessage[] {
  return contents.map((content, index) => messageOf(content, index % 2 ? 'agent' : 'user'));
}

function messageOf(content: AgentContent, role: TaskMessage['role']): TaskMessage {
  return withEnvelope(contentOf(content), { messageId: randomUUID(), role, referenceTaskIds: [] });
}

function answerIn(message: TaskMessage, asked: TaskMessage | undefined): NegotiationAnswer | undefined {
  const proposal = asked && A2atMessages.negotiationOf(asked);
  const answer = proposal && A2atMessages.negotiationOf(message);
  return proposal && answer && { ...answer, accepted: answer.context.performative === 'ACCEPT', proposal };
}
