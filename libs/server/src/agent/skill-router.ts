import type { AgentCard, Message, Task } from '@a2a-js/sdk';
import { RequestMalformedError } from '@a2a-js/sdk/errors';
import type { ServerCallContext } from '@a2a-js/sdk/server';
import {
  A2atError,
  BusinessFailure,
  contentOfMessage,
  SKILL_ID_KEY,
  type MessageContent,
} from '../../../protocol/src/index.js';
import { callerOf } from '../call-context.js';
import type { Routing } from './agent-driver.js';
import type { SchemaIssue, SchemaResult, Skill, SkillCall } from './skill.js';

/** @limit An asynchronous check of a skill's input. Past it, the caller gets 503. */
const CHECK_TIMEOUT_MS = 10_000;
/** @limit The fields that a refusal of a skill's input names. */
const MAX_FAULTS = 20;
const MAX_QUOTED_LENGTH = 200;

export interface SkillRouterOptions {
  readonly skills: readonly Skill[];
  readonly hasHandle: boolean;
  readonly card: AgentCard;
  /** The card that this caller can ask for, which may have more skills. */
  readonly extendedCardFor: (context: ServerCallContext) => Promise<AgentCard | undefined>;
  readonly findTask: (context: ServerCallContext, id: string) => Promise<Task | undefined>;
}

/** Decides which skill takes a message. A routing with neither a call nor a refusal leaves the message to `handle`. */
export class SkillRouter {
  private readonly byId: ReadonlyMap<unknown, Skill>;
  private readonly typed: readonly Skill[];

  constructor(private readonly options: SkillRouterOptions) {
    this.byId = new Map(options.skills.map((skill) => [skill.id, skill]));
    this.typed = options.skills.filter(({ input }) => input);
  }

  /** Routes the first message of a task. */
  async route(message: Message, content: MessageContent, context: ServerCallContext): Promise<Routing> {
    const { skills, hasHandle } = this.options;
    const id = namedIn(message);
    const skill = id === undefined ? (hasHandle || skills.length > 1 ? undefined : skills[0]) : this.byId.get(id);
    if (skill) {
      if (skill.admit) await skill.admit(callerOf(context));
      const result = await check(skill, content);
      if (result.issues) return { refusal: invalidInput(skill, result.issues) };
      return routed(message, { skill, input: result.value });
    }
    if (id === undefined) return this.routeByInput(message, content, context);
    const refusal = await this.refusalOfId(id, context);
    return { refusal: refusal ?? (hasHandle ? undefined : this.noSkill(`No method serves the skill ${quoted(id)}`)) };
  }

  /** A follow-up stays with its task's skill, whose guards it must pass too. */
  async routeFollowUp(message: Message, context: ServerCallContext): Promise<Routing> {
    if (this.options.skills.some(({ admit }) => admit)) {
      const task = await this.options.findTask(context, message.taskId);
      await this.byId.get(namedIn(task?.history[0]))?.admit?.(callerOf(context));
    }
    const id = namedIn(message);
    return { refusal: id === undefined ? undefined : await this.refusalOfId(id, context) };
  }

  /**
   * Rebuilds the skill call of a stored task's first message. It throws where a newer deploy lacks the skill or refuses
   * its input.
   */
  async recall(first: Message): Promise<SkillCall | undefined> {
    const id = namedIn(first);
    const skill = this.byId.get(id);
    if (!skill && this.options.hasHandle) return undefined;
    if (!skill) throw new BusinessFailure('agent.skill_changed', 'The agent has no skill for this task any more');
    const result = await check(skill, contentOfMessage(first));
    if (result.issues) throw new BusinessFailure('agent.skill_changed', invalidInput(skill, result.issues).message);
    return { skill, input: result.value };
  }

  private async routeByInput(message: Message, content: MessageContent, context: ServerCallContext): Promise<Routing> {
    const calls: SkillCall[] = [];
    const faults: string[] = [];
    for (const skill of dataIn(content) === undefined ? [] : this.typed) {
      const result = await check(skill, content);
      if (!result.issues) calls.push({ skill, input: result.value });
      else if (!this.options.hasHandle) faults.push(invalidInput(skill, result.issues.slice(0, 3)).message);
    }
    const [call, other] = calls;
    if (call && !other) {
      if (call.skill.admit) await call.skill.admit(callerOf(context));
      return routed(message, call);
    }
    if (this.options.hasHandle) return {};
    const reasons = ['No skill takes the message', ...faults.slice(0, MAX_FAULTS)].join('. ');
    return { refusal: this.noSkill(other ? 'More than one skill takes the input' : reasons) };
  }

  private async refusalOfId(id: unknown, context: ServerCallContext): Promise<Error | undefined> {
    const { card, extendedCardFor } = this.options;
    if (card.skills.some((skill) => skill.id === id)) return undefined;
    const extended = await extendedCardFor(context);
    const known = new Set([...card.skills, ...(extended?.skills ?? [])].map((skill) => skill.id));
    if (known.has(id as string)) return undefined;
    return new RequestMalformedError(`There is no skill ${quoted(id)}. The skills are: ${[...known].join(', ')}`);
  }

  private noSkill(problem: string): Error {
    const ids = [...this.byId.keys()].join(', ');
    return new RequestMalformedError(`${problem}. Name one of these in message.metadata.${SKILL_ID_KEY}: ${ids}`);
  }
}

const namedIn = (message: Message | undefined): unknown => message?.metadata?.[SKILL_ID_KEY] || undefined;

const dataIn = ({ parts }: MessageContent) =>
  parts.find(({ text, url, raw }) => (text ?? url ?? raw) === undefined)?.data;

function check({ id, input }: Skill, content: MessageContent): SchemaResult | Promise<SchemaResult> {
  const data = dataIn(content);
  const value = data === undefined ? content.text : data;
  const result = input ? input['~standard'].validate(value) : { value };
  if (!('then' in result)) return result;
  // The check has a timeout, since the message holds a place among the live tasks while it is checked.
  return new Promise((resolve, reject) => {
    const late = () => new A2atError('server.unavailable', `The skill ${quoted(id)} did not check its input in time`);
    const timer = setTimeout(() => reject(late()), CHECK_TIMEOUT_MS).unref();
    void result.then(resolve, reject).then(() => clearTimeout(timer));
  });
}

/** The stored message names its skill, so that a follow-up or a takeover cannot choose another. */
function routed(message: Message, call: SkillCall): Routing {
  if (namedIn(message) !== undefined) return { call };
  return { call, message: { ...message, metadata: { ...message.metadata, [SKILL_ID_KEY]: call.skill.id } } };
}

function invalidInput({ id }: Skill, issues: readonly SchemaIssue[]): Error {
  const faults = new Map<string, string>();
  for (const { path = [], message } of issues) {
    const field =
      cut(path.map((segment) => String(typeof segment === 'object' ? segment.key : segment)).join('.')) || 'input';
    if (faults.size === MAX_FAULTS && !faults.has(field)) break;
    faults.set(field, cut(faults.has(field) ? `${faults.get(field)}, ${message}` : message));
  }
  const listed = [...faults].map(([field, fault]) => `${field}: ${fault}`).join('; ');
  const message = `The skill ${quoted(id)} refuses its input: ${listed}`;
  return new RequestMalformedError({ message, metadata: Object.fromEntries(faults) });
}

const cut = (text: string) => text.slice(0, MAX_QUOTED_LENGTH);
const quoted = (value: unknown) => cut(JSON.stringify(value));
