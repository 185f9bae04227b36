import type { Message, SendMessageRequest, Task, TaskState, TaskStatus } from '@a2a-js/sdk';
import type { ServerCallContext } from '@a2a-js/sdk/server';
import type { MessageContent } from '../../../protocol/src/index.js';
import type { Turn } from '../lifecycle/turn.js';
import type { SkillCall } from './skill.js';

/** The request that began a turn. A turn that is resumed after a takeover has none. */
export interface TurnRequest {
  readonly params: SendMessageRequest;
  readonly content: MessageContent;
  readonly previousStatus: TaskStatus | undefined;
  readonly call: SkillCall | undefined;
}

/** Which skill takes a message, or why none does. */
export interface Routing {
  readonly call?: SkillCall;
  /** The message as the task should store it, where routing changed it. */
  readonly message?: Message;
  /** The error to throw, unless the message turns out to repeat one that was accepted earlier. */
  readonly refusal?: Error;
}

/** How the server calls one kind of agent. */
export interface AgentDriver {
  readonly initialState: TaskState;
  /** True where the message opens a Notification-T subscription, or continues the opening of the one in `task`. */
  isSubscription(message: Message, task: Task | undefined): boolean;
  /** Finds the waiting task whose Propose a message answers, where the message names no task. */
  findAsker?(message: Message, context: ServerCallContext): Promise<string | undefined> | undefined;
  /** Chooses the skill that takes a message. It gives undefined for an agent without skills. */
  route?(
    message: Message,
    content: MessageContent,
    context: ServerCallContext,
    isFollowUp: boolean,
  ): Promise<Routing> | undefined;
  /** Throws to refuse a follow-up. */
  checkFollowUp?(message: Message, task: Task): void;
  /** Calls the agent for one turn. It never rejects: a failure ends the turn. */
  run(turn: Turn, request: TurnRequest | undefined): Promise<void>;
  /** Called before a cancel is stored. It throws to refuse. */
  beforeCancel?(context: ServerCallContext, taskId: string): Promise<void>;
}
