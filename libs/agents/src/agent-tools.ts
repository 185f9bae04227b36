import { createHash } from 'node:crypto';
import type { AgentCard, AgentSkill } from '@a2a-js/sdk';
import {
  A2atError,
  hasCode,
  inputSchemaOf,
  isRecord,
  MessageContent,
  snapshot,
  type JsonObject,
  type JsonValue,
  type SendMessageResult,
  type SendTaskOptions,
} from '../../protocol/src/index.js';
import type { Conversation, ConversationOptions } from './conversation.js';

/**
 * The options of `EngineClient.tools`. `signal` ends only the reading of the cards, and the others hold for every call
 * of a tool.
 */
export interface ToolsOptions extends Omit<SendTaskOptions, 'contextId' | 'skill'> {
  /** The names of the agents to offer. By default every agent of `listAgentCards`. */
  readonly agents?: readonly string[];
}

/** One skill of an agent, in the form that model APIs and frameworks share. */
export interface AgentTool {
  /**
   * `Agent_skill`, in at most 64 letters, digits, `_` and `-`. A name that would be longer, ambiguous or not ASCII ends
   * in a hash.
   */
  readonly name: string;
  /** From the agent's card, cut at 1,024 characters. */
  readonly description: string;
  /**
   * A JSON Schema, always of an object. A typed skill has its own, under `input` if that is not of an object. Any other
   * skill takes `{ message, taskId? }`.
   */
  readonly inputSchema: JsonObject;
  /** Sends the input to the agent, and follows the task. It rejects where `sendTask` would, except for a question. */
  readonly execute: (input: unknown, options?: { readonly abortSignal?: AbortSignal }) => Promise<AgentToolResult>;
}

/** What a model needs to know of a task. Fields with nothing to say are absent. */
export interface AgentToolResult {
  /** True if the task completed. */
  readonly success: boolean;
  /** The outputs that are text. */
  readonly text?: string;
  /** The outputs that are not text. */
  readonly data?: readonly JsonValue[];
  /** The URL or name of each file. */
  readonly files?: readonly string[];
  /** What the agent asks before it goes on. */
  readonly question?: string;
  /** The task that waits. The next call answers its question by passing this id. */
  readonly taskId?: string;
  /** Why the task did not succeed. */
  readonly error?: string;
}

/** The methods of the EngineClient that a tool calls. */
interface ToolClient {
  conversation(agent: string, options: ConversationOptions): Conversation;
  sendTask(agent: string, content: MessageContent, options: SendTaskOptions): Promise<SendMessageResult>;
}

interface Offer {
  readonly card: AgentCard;
  readonly skill?: AgentSkill;
}

const MAX_NAME = 64;
const MAX_DESCRIPTION = 1_024;
const HASH_CHARS = 8;

const MESSAGE_SCHEMA = snapshot<JsonObject>(
  {
    type: 'object',
    properties: {
      message: { type: 'string', description: 'The request to the agent, with everything that it needs to know.' },
      taskId: { type: 'string', description: "Only to answer the agent's question: the taskId that came with it." },
    },
    required: ['message'],
    additionalProperties: false,
  },
  'A schema',
);

/** A tool for each skill, and one for an agent that lists none. */
export function toolsOf(client: ToolClient, cards: readonly AgentCard[], options: SendTaskOptions): AgentTool[] {
  const offers = cards.flatMap((card): Offer[] =>
    card.skills.length > 0 ? card.skills.map((skill) => ({ card, skill })) : [{ card }],
  );
  const names = namesOf(offers);
  return offers.map(({ card, skill }, index) => {
    const schema = skill && inputSchemaOf(skill);
    const optionsOf = (signal?: AbortSignal) => ({ ...options, skill: skill?.id || undefined, signal });
    const about = [skill?.name, skill?.description || card.description].filter(Boolean).join(': ');
    return {
      name: names[index]!,
      description: [...`Agent ${card.name}. ${about}`.trim()].slice(0, MAX_DESCRIPTION).join(''),
      // Frameworks write into the schemas that they are given.
      inputSchema: structuredClone(schema ? objectSchemaOf(schema) : MESSAGE_SCHEMA),
      execute: (input, { abortSignal } = {}) =>
        schema
          ? sendData(client, card.name, isOfObject(schema) ? input : fieldsOf(input).input, optionsOf(abortSignal))
          : sendText(client, card.name, input, optionsOf(abortSignal)),
    };
  });
}

async function sendText(client: ToolClient, agent: string, input: unknown, options: SendTaskOptions) {
  const { message, taskId } = typeof input === 'string' ? { message: input, taskId: '' } : fieldsOf(input);
  if (typeof message !== 'string' || !message.trim()) {
    throw new A2atError('agent.invalid_request', 'The input of the tool needs a "message" that is not empty');
  }
  // Models fill an optional field with "" or null.
  const chat = client.conversation(agent, { ...options, taskId: (taskId || undefined) as string | undefined });
  return toolResultOf(await chat.send(message), chat.taskId);
}

/**
 * A skill's own schema has no field for a task id, so the model could not answer a question. A question therefore ends
 * the task, and the model calls the tool again.
 */
async function sendData(client: ToolClient, agent: string, data: unknown, options: SendTaskOptions) {
  try {
    return toolResultOf(await client.sendTask(agent, MessageContent.data(data), options));
  } catch (error) {
    if (!hasCode(error, 'agent.unsupported_interaction')) throw error;
    return { success: false, question: (error as A2atError).details.question as string };
  }
}

function toolResultOf(result: SendMessageResult, taskId?: string): AgentToolResult {
  const { success, text, outputs, question, error, receivedMessages } = result;
  const data = outputs.filter((output) => typeof output !== 'string');
  const files = receivedMessages
    .flatMap(({ message, artifacts }) => [...(message ? [message] : []), ...artifacts])
    .flatMap(({ parts }) => parts.filter(({ url, raw }) => url ?? raw))
    .map(({ url, filename }) => url ?? filename ?? 'a file without a name');
  const said = Object.entries({ text, data, files, question, taskId, error }).filter(([, value]) => value?.length);
  return { success, ...Object.fromEntries(said) };
}

const fieldsOf = (input: unknown) => (isRecord(input) ? input : {});
const isOfObject = (schema: JsonObject) => schema.type === 'object';

/**
 * Model APIs take only the schema of an object, so any other schema is wrapped in one. Its definitions stay at the
 * root, where references look for them.
 */
function objectSchemaOf(schema: JsonObject): JsonObject {
  if (isOfObject(schema)) return schema;
  const { $schema, $defs, definitions, ...input } = schema;
  const wrapper = { $schema, $defs, definitions, type: 'object', properties: { input }, required: ['input'] };
  return snapshot<JsonObject>(wrapper, 'A schema');
}

/**
 * Names each tool `Agent_skill`. A name that is too long, has lost characters outside ASCII or is not unique gets a
 * hash of the agent and skill at its end.
 */
function namesOf(offers: readonly Offer[]): string[] {
  const ids = offers.map(({ card, skill }) => (skill ? [card.name, skill.id] : [card.name]));
  const plain = ids.map((id) =>
    id
      .join('_')
      .replace(/[^\w-]+/g, '_')
      .replace(/^(?=[\d-])/, '_'),
  );
  const counts = new Map<string, number>();
  for (const name of plain) counts.set(name, (counts.get(name) ?? 0) + 1);
  const taken = new Set(plain);
  return plain.map((name, index) => {
    const id = JSON.stringify(ids[index]);
    if (counts.get(name) === 1 && name.length <= MAX_NAME && /^[ -~]+$/.test(id)) return name;
    const hashed = (seed: string) =>
      `${name.slice(0, MAX_NAME - HASH_CHARS - 1)}_${createHash('sha256').update(seed).digest('hex').slice(0, HASH_CHARS)}`;
    const unique = taken.has(hashed(id)) ? hashed(`${id}${index}`) : hashed(id);
    taken.add(unique);
    return unique;
  });
}
