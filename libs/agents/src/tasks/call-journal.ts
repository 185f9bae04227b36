import { randomUUID } from 'node:crypto';
import { Message } from '@a2a-js/sdk';
import { v5 as uuidV5 } from 'uuid';
import { A2atError, MessageContent, snapshot, type JsonObject, type TaskJournal } from '../../../protocol/src/index.js';
import type { Round } from './negotiator.js';
import type { Answer } from './questioner.js';

/** A call's progress. Later releases must read what this one stores, and derive the same ids from a seed. */
export interface Checkpoint {
  /** True from just before a message goes out until the agent is known to have it. */
  readonly sending: boolean;
  readonly taskId?: string;
  /** True if the sender had seen the agent answer without a task. */
  readonly mayLeaveNoTask?: boolean;
  /** The agent's last answer, where that was a bare message, which cannot be asked for again. */
  readonly bareMessage?: Message;
  readonly rounds: readonly Round[];
  readonly answer?: Answer;
  /** Set where the context is not the call's own: its id, or empty until the agent has named it. */
  readonly foreignContextId?: string;
}

/**
 * A checkpoint has format 2 if it holds `answer` or `foreignContextId`. A release that knows only format 1 would
 * overlook those, and must not go on with the call.
 */
const FORMATS = [1, 2];
const ID_NAMESPACE = '6f1c0b0e-52a4-4d0b-9a57-3a2a7c0de5a1';

/** The context id of the call with this seed. */
export const contextIdOf = (seed: string) => uuidV5(`${seed}/context`, ID_NAMESPACE);

/** A call's ids and checkpoints. Without a journal the ids are random and nothing is stored. */
export class CallJournal {
  readonly contextId: string;
  readonly recovered: Checkpoint | undefined;
  /** Set once the journal has refused a checkpoint, which means that another process must finish the call. */
  refusal: { readonly error: unknown } | undefined;
  private readonly messageIds: string[] = [];
  private last: Checkpoint | undefined;
  private written: Promise<void> = Promise.resolve();

  constructor(
    private readonly journal: TaskJournal | undefined,
    private readonly onRefusal: () => void,
  ) {
    this.contextId = journal ? contextIdOf(journal.seed) : randomUUID();
    this.last = this.recovered = journal?.recovered && checkpointOf(journal.recovered);
  }

  get isKept(): boolean {
    return this.journal !== undefined;
  }

  /** The id of one of the call's messages. Index 0 is the first message, and 1 is the first reply. */
  messageId(index: number): string {
    const { journal } = this;
    return (this.messageIds[index] ??= journal
      ? uuidV5(`${journal.seed}/message/${index}`, ID_NAMESPACE)
      : randomUUID());
  }

  /** Begins to write a checkpoint, after the earlier ones. `flushed` resolves once all are written. */
  record(checkpoint: Checkpoint): void {
    const { journal } = this;
    if (!journal) return;
    const { bareMessage, ...rest } = (this.last = { ...checkpoint, rounds: [...checkpoint.rounds] });
    const format = rest.answer || rest.foreignContextId !== undefined ? 2 : 1;
    const stored = { format, ...rest, bareMessage: bareMessage && Message.toJSON(bareMessage) };
    const json = snapshot<JsonObject>(stored, 'The checkpoint');
    this.written = this.written.then(() => journal.record(json));
    this.written.catch((error: unknown) => {
      this.refusal ??= { error };
      this.onRefusal();
    });
  }

  /** Writes the last checkpoint again, which the journal refuses if another process has the call by now. */
  confirm(): void {
    if (this.last) this.record(this.last);
  }

  flushed(): Promise<void> {
    return this.written;
  }
}

function checkpointOf(json: JsonObject): Checkpoint {
  if (!FORMATS.includes(json.format as number)) {
    throw new A2atError('remote.outcome_unknown', 'The call was recorded in a format that this release does not know');
  }
  const stored = json as unknown as Checkpoint;
  const rounds = stored.rounds.map(({ received, reply, ...round }) => ({
    ...round,
    received: { ...received, message: received.message && MessageContent.of(received.message) },
    reply: reply.kind === 'send' ? { ...reply, content: MessageContent.of(reply.content) } : reply,
  }));
  const answer = stored.answer && { ...stored.answer, content: MessageContent.of(stored.answer.content) };
  return { ...stored, rounds, answer, bareMessage: stored.bareMessage && Message.fromJSON(stored.bareMessage) };
}
