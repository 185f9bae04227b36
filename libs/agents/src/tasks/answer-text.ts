import { artifactText, type AgentEvent, type SendMessageResult } from '../../../protocol/src/index.js';

/**
 * Turns the events that follow one message into text that only grows. Text that does not continue what was written
 * before starts on a new line.
 */
export class AnswerText {
  /** The text of each artifact so far. */
  private readonly texts = new Map<string, string>();
  /** The artifact that was written last. */
  private latest: string | undefined;
  private isSent = false;

  constructor(private readonly write: (text: string) => void) {}

  take(event: AgentEvent): void {
    this.isSent ||= event.type === 'agent_request';
    if (event.type !== 'agent_artifact_update' || event.text === undefined) return;
    const { artifactId, text, append } = event;
    if (!append) return this.replace(artifactId, text);
    this.texts.set(artifactId, (this.texts.get(artifactId) ?? '') + text);
    this.add(artifactId, text);
  }

  /** Writes the text of the result that no event has brought. */
  finish({ receivedMessages, question, success }: SendMessageResult): void {
    const { artifacts = [], message } = receivedMessages.at(-1) ?? {};
    for (const { artifactId, parts } of artifacts) {
      const known = this.texts.get(artifactId) ?? '';
      const text = artifactText(parts) ?? '';
      if (text.startsWith(known)) this.add(artifactId, text.slice(known.length));
    }
    const isAnswer = success && this.latest === undefined;
    this.add('\0message', question ?? (isAnswer ? (message?.text ?? '') : ''));
  }

  private replace(artifactId: string, text: string): void {
    const known = this.texts.get(artifactId) ?? '';
    this.texts.set(artifactId, text);
    if (text.startsWith(known)) this.add(artifactId, text.slice(known.length));
    else this.add(artifactId, this.latest === artifactId ? `\n${text}` : text);
  }

  private add(artifactId: string, text: string): void {
    // Before the message is sent, events tell of the task's earlier turns.
    if (!text || !this.isSent) return;
    this.write(this.latest === undefined || this.latest === artifactId ? text : `\n${text}`);
    this.latest = artifactId;
  }
}
