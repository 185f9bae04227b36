import { Role, type Message } from '@a2a-js/sdk';
import { contentOfMessage, MessageContent } from '../../../protocol/src/index.js';
import type { TaskFile, TaskMessage } from './agent-task.js';

type Envelope = Pick<TaskMessage, 'messageId' | 'role' | 'referenceTaskIds'>;

/** Adds a message's id, role and references to its content. The result is still an instance of MessageContent. */
export function withEnvelope(content: MessageContent, envelope: Envelope): TaskMessage {
  return Object.freeze(Object.assign(Object.create(MessageContent.prototype) as MessageContent, content, envelope));
}

export function taskMessage(message: Message, content = contentOfMessage(message)): TaskMessage {
  return withEnvelope(content, {
    messageId: message.messageId,
    role: message.role === Role.ROLE_AGENT ? 'agent' : 'user',
    referenceTaskIds: [...message.referenceTaskIds],
  });
}

export function filesOf({ parts }: MessageContent): TaskFile[] {
  return parts
    .filter((part) => part.raw != null || part.url != null)
    .map(({ raw, url, filename, mediaType }) => ({
      ...(raw == null ? { url } : { bytes: Buffer.from(raw, 'base64') }),
      filename,
      mediaType,
    }));
}
