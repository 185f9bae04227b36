import type { Message, SendMessageRequest, Task, TaskState, TaskStatus } from '@a2a-js/sdk';
import type { ServerCallContext } from '@a2a-js/sdk/server';
import type { MessageContent } from '../../../protocol/src/index.js';
import type { Turn } from '../lifecycle/turn.js';
import type { SkillCall } from './skill.js';

/** What a turn's request held. A resumed turn has none. */
export interface TurnRequest {
  readonly params: SendMessageRequest;
  readonly content: MessageContent;
  readonly previousStatus: TaskStatus | undefined;
  readonly call: SkillCall | undefined;
}

/** Where a message goes. */
export interface Routing {
  readonly call?: SkillCall;
  /** What the task keeps in place of the message. */
  readonly message?: Message;
  /** Thrown unless the message is a repeat, which was good when it first came. */
  readonly refusal?: Error;
}

/** How the server calls one kind of agent. */
export interface AgentDriver {
  readonly initialState: TaskState;
  /** True where the message opens a Notification-T subscription, or continues the opening of the one in `task`. */
  isSubscription(message: Message, task: Task | undefined): boolean;
  /** The parked task that a message without a task id answers. */
  findAsker?(message: Message, context: ServerCallContext): Promise<string | undefined> | undefined;
  /** Undefined for an agent without skills. */
  route?(
    message: Message,
    content: MessageContent,
    context: ServerCallContext,
    isFollowUp: boolean,
  ): Promise<Routing> | undefined;
  /** Throws to refuse a follow-up. */
  checkFollowUp?(message: Message, task: Task): void;
  /** Never rejects. */
  run(turn: Turn, request: TurnRequest | undefined): Promise<void>;
  /** Called before a cancel is stored. It throws to refuse. */
  beforeCancel?(context: ServerCallContext, taskId: string): Promise<void>;
}
