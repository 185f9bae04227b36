import type { AgentCard } from '@a2a-js/sdk';
import {
  A2atError,
  A2atExtension,
  MessageContent,
  standardExtensionName,
  withStandardKeys,
} from '../../protocol/src/index.js';

/**
 * Turns a string, a plain object from JSON or the MessageContent of a second installed copy into our own
 * MessageContent.
 */
export function checkedContent(content: MessageContent | string, what = 'The content'): MessageContent {
  if (typeof content === 'string') return MessageContent.text(content);
  if (!Array.isArray((content as Partial<MessageContent> | undefined)?.parts)) {
    throw new A2atError(
      'content.invalid_part',
      `${what} is no MessageContent or string; use MessageContent.text, data or of`,
    );
  }
  return content instanceof MessageContent ? content : MessageContent.of(content);
}

/**
 * Checks the extensions of a task's first message against the card. `extension` is the one that this kind of call
 * needs.
 */
export function checkFirstMessage(card: AgentCard, content: MessageContent, extension?: string): void {
  const agent = JSON.stringify(card.name);
  const declared = card.capabilities?.extensions ?? [];
  const isNameOf = (uri: string, name: string) => standardExtensionName(name) === standardExtensionName(uri);
  const activates = (uri: string) => content.extensions.some((name) => isNameOf(uri, name));
  const uri = extension ?? content.extensions.find((name) => name === A2atExtension.task);
  if (uri !== undefined) {
    if (!activates(uri)) throw new A2atError('extension.not_activated', `The content does not activate ${uri}`);
    const body = withStandardKeys(content.metadata)[uri] ?? '';
    if (typeof body === 'string' && !body.trim()) {
      throw new A2atError(
        'extension.missing_metadata',
        `The content activates ${uri} but has no metadata under that key`,
      );
    }
    if (!declared.some((offered) => isNameOf(uri, offered.uri))) {
      throw new A2atError('extension.not_declared', `The card of ${agent} does not declare ${uri}`);
    }
  }
  const missing = declared.find(({ uri, required }) => required && !activates(uri));
  if (missing)
    throw new A2atError('extension.required', `${agent} requires ${missing.uri}, which the content does not activate`);
}
