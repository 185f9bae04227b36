import type { AgentExecutor } from '@a2a-js/sdk/server';
import { A2atError, A2atExtension } from '../../../protocol/src/index.js';
import type { AgentContent, AgentTask, TaskOutcome } from './agent-task.js';

/** The part of an rxjs Observable that the server uses. */
export interface Subscribable<T> {
  subscribe(observer: { next(value: T): void; error(error: unknown): void; complete(): void }): { unsubscribe(): void };
}

/**
 * Values over time, as an async iterable, a web stream or an Observable. An outcome among them ends the task. Chunks go
 * out as they come, so the last one has `lastChunk` only if its source ends right after it.
 */
export type AgentStream = AsyncIterable<AgentContent | TaskOutcome> | Subscribable<AgentContent | TaskOutcome>;

/**
 * What an agent's method returns: one artifact, a stream of its chunks, or an outcome. With nothing, the task completes
 * without an artifact. An `Error` that is returned or yielded counts as thrown. Data that holds a stream or a file
 * fails the task, and the log says why.
 */
export type AgentResult = AgentContent | AgentStream | TaskOutcome | null | undefined | void;

/**
 * The methods of an agent. Each message calls one of them, and a follow-up goes to the one that took the task's first
 * message. Where an optional method is missing, its messages go to `handle`.
 */
export interface AgentHandler {
  /** Takes each message that no skill and no other method takes. */
  handle(task: AgentTask): AgentResult | Promise<AgentResult>;
  /** Takes the messages that activate Authorization-T. With it, the card declares that extension. */
  handleAuthorization?(task: AgentTask): AgentResult | Promise<AgentResult>;
  /**
   * Takes the streams that activate Notification-T. With it, the card declares that extension. Each value is one
   * notification, sent as a whole artifact that replaces the one before.
   */
  handleSubscription?(task: AgentTask): AgentStream | TaskOutcome | Promise<AgentStream | TaskOutcome>;
  /** More extension URIs for the card to declare, such as `A2atExtension.negotiation`. */
  readonly extensions?: readonly string[];
}

/** An agent with skills needs no `handle`. */
export type Agent = Partial<AgentHandler> | AgentExecutor;

export type AgentMethod = 'handle' | 'handleAuthorization' | 'handleSubscription';

/** Runs around an agent's method. It may answer by itself, or pass on a copy of the task with more fields. */
export type AgentInterceptor = (
  task: AgentTask,
  next: (task: AgentTask) => AgentResult | Promise<AgentResult>,
  method: AgentMethod | 'skill',
) => AgentResult | Promise<AgentResult>;

export function isAgentHandler(agent: object): agent is Partial<AgentHandler> {
  return hasHandle(agent) || typeof (agent as Partial<AgentExecutor>).execute !== 'function';
}

export const hasHandle = (agent: object) => typeof (agent as Partial<AgentHandler>).handle === 'function';

/** Throws `server.invalid_agent`, naming the class, for an object that is neither kind of agent. */
export function assertAgent(agent: object, hasSkills = false): asserts agent is Agent {
  const invalid = (problem: string) => new A2atError('server.invalid_agent', `${agent.constructor.name} ${problem}`);
  if (!isAgentHandler(agent)) {
    if (hasSkills) throw invalid('is an AgentExecutor, which cannot have skills: rename execute, or add handle(task)');
  } else if (!hasHandle(agent) && !hasSkills) {
    throw invalid('is no agent: give it handle(task), a skill, or the execute and cancelTask of an AgentExecutor');
  }
}

/** The extensions that an agent's card must declare. */
export function impliedExtensions(agent: Agent): string[] {
  if (!isAgentHandler(agent)) return [];
  const uris = new Set(agent.extensions);
  if (agent.handleAuthorization) uris.add(A2atExtension.authorization);
  if (agent.handleSubscription) uris.add(A2atExtension.notification);
  return [...uris];
}
