import { hash } from 'node:crypto';
import {
  Role,
  TaskState,
  type AgentCard,
  type ListTasksRequest,
  type Message,
  type SendMessageRequest,
  type Task,
} from '@a2a-js/sdk';
import {
  ContentTypeNotSupportedError,
  ExtensionSupportRequiredError,
  RequestMalformedError,
  UnsupportedOperationError,
} from '@a2a-js/sdk/errors';
import type { ServerCallContext } from '@a2a-js/sdk/server';
import {
  contentOfMessage,
  isInterruptedState,
  isRecord,
  isTerminalState,
  messageOf,
  standardExtensionName,
  withStandardNames,
  type MessageContent,
} from '../../../protocol/src/index.js';
import { scopeOf } from '../call-context.js';
import type { TaskQuery } from '../storage/task-repository.js';

/** @limit The id of a message, a context or a push config, and a tenant that a request names. */
const MAX_ID_LENGTH = 256;
/** @limit The `referenceTaskIds` of one message. */
const MAX_REFERENCES = 100;
const DEFAULT_PAGE_SIZE = 50;
/** @limit The tasks on one page of ListTasks. */
const MAX_PAGE_SIZE = 100;

/**
 * False for a string that is too long for an id, or has characters that a database might refuse even in a comparison.
 */
export function isStorableId(id: string): boolean {
  return id.length <= MAX_ID_LENGTH && !/[\p{Cc}\p{Cs}]/u.test(id);
}

export function checkId(field: string, id: string): void {
  if (isStorableId(id)) return;
  throw new RequestMalformedError(`${field} must be at most ${MAX_ID_LENGTH} characters, none a control character`);
}

export function checkHistoryLength(historyLength: number | undefined): void {
  if (historyLength === undefined || (Number.isInteger(historyLength) && historyLength >= 0)) return;
  throw new RequestMalformedError('historyLength must be a whole number from 0');
}

export function checkedMessage({ message, configuration }: SendMessageRequest): [Message, MessageContent] {
  if (!message) throw new RequestMalformedError('message is required');
  if (!message.messageId) throw new RequestMalformedError('message.messageId is required');
  checkId('message.messageId', message.messageId);
  checkId('message.contextId', message.contextId);
  checkId('message.taskId', message.taskId);
  checkHistoryLength(configuration?.historyLength);
  // OpenAN's centers and its Python engine 0.0.3 send as ROLE_AGENT.
  if (message.role !== Role.ROLE_USER && message.role !== Role.ROLE_AGENT)
    throw new RequestMalformedError('message.role must be ROLE_USER');
  if (message.parts.length === 0) throw new RequestMalformedError('message.parts must hold at least one part');
  const empty = message.parts.findIndex((part) => part.content?.value === undefined);
  if (empty >= 0) throw new RequestMalformedError(`message.parts[${empty}] needs one of text, data, url and raw`);
  if (message.referenceTaskIds.length > MAX_REFERENCES) {
    throw new RequestMalformedError(`message.referenceTaskIds may hold at most ${MAX_REFERENCES} ids`);
  }
  try {
    return [
      message.role === Role.ROLE_USER ? message : { ...message, role: Role.ROLE_USER },
      contentOfMessage(message),
    ];
  } catch (cause) {
    throw new RequestMalformedError({ message: messageOf(cause), cause });
  }
}

/** Throws unless the message can continue the task. */
export function checkFollowUp(message: Message, task: Task): void {
  const state = task.status?.state ?? TaskState.TASK_STATE_UNSPECIFIED;
  if (isTerminalState(state)) {
    throw new UnsupportedOperationError(`Task ${task.id} has ended as ${TaskState[state]}, and takes no more messages`);
  }
  if (message.contextId && message.contextId !== task.contextId) {
    throw new RequestMalformedError(`message.contextId is not the context of task ${task.id}`);
  }
  if (!isInterruptedState(state)) {
    throw new UnsupportedOperationError(`Task ${task.id} is still working on an earlier message`);
  }
}

/** The key by which a repeated message is recognised, whichever binding and order of JSON keys the caller uses. */
export function messageKey(message: Message, { parts, metadata }: MessageContent, context: ServerCallContext): string {
  const { messageId, taskId, contextId } = message;
  const said = [scopeOf(context), messageId, taskId || contextId, parts, metadata];
  const isPlainText = Object.keys(metadata).length === 0 && parts.every(isBareText);
  return hash('sha256', JSON.stringify(said, isPlainText ? undefined : sortKeys), 'base64url');
}

function isBareText(part: object): boolean {
  return 'text' in part && Object.keys(part).length === 1;
}

function sortKeys(_key: string, value: unknown): unknown {
  return isRecord(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
}

export function taskQuery(request: ListTasksRequest): TaskQuery {
  const { contextId, status, pageSize = DEFAULT_PAGE_SIZE, pageToken, statusTimestampAfter, historyLength } = request;
  if (!Number.isInteger(pageSize) || pageSize < 1 || pageSize > MAX_PAGE_SIZE) {
    throw new RequestMalformedError(`pageSize must be from 1 to ${MAX_PAGE_SIZE}`);
  }
  if (status === TaskState.UNRECOGNIZED) {
    throw new RequestMalformedError('status must be a task state, such as TASK_STATE_WORKING');
  }
  const since = statusTimestampAfter ? Date.parse(statusTimestampAfter) : undefined;
  if (statusTimestampAfter && (Number.isNaN(since) || !/^\d{4}-\d\d-\d\d/.test(statusTimestampAfter))) {
    throw new RequestMalformedError('statusTimestampAfter must be a time such as 2026-01-31T08:00:00Z');
  }
  checkId('contextId', contextId ?? '');
  checkHistoryLength(historyLength);
  return {
    contextId: contextId || undefined,
    state: status || undefined,
    since,
    pageSize,
    pageToken: pageToken ?? '',
    historyLength,
    includeArtifacts: request.includeArtifacts ?? false,
  };
}

/** What a card promises about the messages that its agent takes. */
export class CardRules {
  private readonly declared: ReadonlySet<string>;
  private readonly required: readonly string[];
  private readonly mediaTypes: readonly string[];

  constructor({ capabilities, defaultInputModes = [], skills = [] }: AgentCard) {
    const extensions = capabilities?.extensions ?? [];
    this.declared = new Set(withStandardNames(extensions.map(({ uri }) => uri)));
    this.required = extensions.filter(({ required }) => required).map(({ uri }) => uri);
    const modes = [...defaultInputModes, ...skills.flatMap(({ inputModes = [] }) => inputModes)];
    // Some cards list words such as "text" here, which are not media types.
    this.mediaTypes = modes.filter((mode) => mode.includes('/')).map(essenceOf);
  }

  declares(uri: string): boolean {
    return this.declared.has(standardExtensionName(uri));
  }

  /**
   * The activated extensions as the agent sees them: by their standard names, and by an alias only where its card
   * declares that.
   */
  activatedIn({ activatedExtensions = [] }: ServerCallContext): string[] {
    return withStandardNames(activatedExtensions).filter((uri) => this.declared.has(uri));
  }

  /** Activates, on the context, the declared extensions that the request or its message names. */
  activateExtensions(message: Message, context: ServerCallContext): void {
    if (this.declared.size === 0) return;
    const requested = new Set([...(context.requestedExtensions ?? []), ...message.extensions]);
    const names = withStandardNames([...requested]);
    const missing = this.required.filter((uri) => !names.includes(standardExtensionName(uri)));
    if (missing.length > 0) {
      throw new ExtensionSupportRequiredError(`The request must activate these extensions: ${missing.join(', ')}`);
    }
    for (const uri of requested) if (this.declares(uri)) context.addActivatedExtension(uri);
  }

  checkFiles({ parts }: Message): void {
    for (const { content, mediaType } of parts) {
      const isFile = content?.$case === 'raw' || content?.$case === 'url';
      if (isFile && mediaType && !this.accepts(essenceOf(mediaType))) {
        const accepted = [...new Set(this.mediaTypes)].join(', ');
        throw new ContentTypeNotSupportedError(`The agent takes ${accepted}, and not ${mediaType.slice(0, 100)}`);
      }
    }
  }

  private accepts(mediaType: string): boolean {
    const forms = [mediaType, mediaType.replace(/\/.*/, '/*'), '*/*'];
    return this.mediaTypes.length === 0 || forms.some((form) => this.mediaTypes.includes(form));
  }
}

function essenceOf(mediaType: string): string {
  return mediaType.replace(/;.*/, '').trim().toLowerCase();
}
