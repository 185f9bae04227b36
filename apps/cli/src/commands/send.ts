import {
  A2atError,
  valuesOf,
  type AgentEvent,
  type ContentPart,
  type SendMessageResult,
} from '../../../../libs/protocol/src/index.js';
import { withAgent, type CallFlags } from '../agent-access.js';
import { stateWord, usageError, type Session } from '../session.js';

interface SendFlags extends CallFlags {
  readonly context?: string;
  readonly task?: string;
}

export async function send(session: Session, location: string, given: string, flags: SendFlags): Promise<boolean> {
  const text = given === '-' ? await session.readInput() : given;
  if (!text.trim()) throw usageError('The text is empty');
  const answer = new AnswerPrinter(session);
  const result = await withAgent(session, location, flags, (client, agent) =>
    client.conversation(agent, { contextId: flags.context, taskId: flags.task }).send(text, {
      signal: session.signal,
      onEvent: (event) => answer.show(event),
    }),
  );
  answer.finish(result);
  const { question, state, taskId, contextId } = result;
  if (question !== undefined) {
    if (question) session.print(question);
    const code = state === 'TASK_STATE_AUTH_REQUIRED' ? 'a2a.unsupported_task_state' : 'agent.unsupported_interaction';
    const details = { question, taskId: taskId!, contextId };
    throw new A2atError(code, `The task waits; answer it with --task ${shellWord(taskId!)}`, { details });
  }
  if (contextId) session.progress(`To go on: --context ${shellWord(contextId)}`);
  const { success, errorCode = 'remote.task_failed', error = 'The task did not complete' } = result;
  if (!success) throw new A2atError(errorCode, error);
  return true;
}

/** An id is the agent's text, and is printed to be pasted into a shell. */
const shellWord = (id: string) => (/^[\w.:-]+$/.test(id) ? id : `'${id.replaceAll("'", `'\\''`)}'`);

/** Prints text artifacts as they stream, and at the end whatever did not come that way. */
class AnswerPrinter {
  /** The text that was printed of each artifact. */
  private readonly printed = new Map<string, string>();
  private latest: string | undefined;
  /** Until then, events tell of the task's earlier turns. */
  private isSent = false;

  constructor(private readonly session: Session) {}

  show(event: AgentEvent): void {
    const { session } = this;
    this.isSent ||= event.type === 'agent_request';
    if (event.type === 'agent_status_update' && this.isSent) {
      session.emit(event);
      session.progress(`[${stateWord(event.state)}] ${event.text ?? ''}`);
    } else if (event.type === 'agent_artifact_update') {
      session.emit(event);
      const { artifactId, append, text = '' } = event;
      if (!append || artifactId !== this.latest) session.endLine();
      if (this.isSent) session.write(text);
      this.latest = artifactId;
      this.printed.set(artifactId, (append ? (this.printed.get(artifactId) ?? '') : '') + text);
    }
  }

  finish(result: SendMessageResult): void {
    const { session } = this;
    session.emit({ type: 'result', ...result });
    const { artifacts = [], message } = result.receivedMessages.at(-1) ?? {};
    if (artifacts.length === 0 && result.success) {
      printValues(session, result.outputs);
      printFiles(session, message?.parts ?? []);
    }
    for (const { artifactId, parts } of artifacts) {
      const text = parts.map((part) => part.text ?? '').join('');
      const withoutBreaks = (value = '') => value.replaceAll('\n', '');
      if (withoutBreaks(text) !== withoutBreaks(this.printed.get(artifactId))) session.print(text);
      printValues(session, valuesOf(parts.filter((part) => part.text === undefined)));
      printFiles(session, parts);
    }
  }
}

function printFiles(session: Session, parts: readonly ContentPart[]): void {
  for (const { url, raw, filename } of parts) if (url ?? raw) session.print(`[file ${url ?? filename ?? 'in --json'}]`);
}

export function printValues(session: Session, values: readonly unknown[]): void {
  for (const value of values) session.print(typeof value === 'string' ? value : JSON.stringify(value));
}
