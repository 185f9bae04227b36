import { TaskState, taskStateToJSON } from '@a2a-js/sdk';
import { callHost, redactText } from '../../../platform/src/index.js';
import {
  A2atError,
  contentOfMessage,
  isInterruptedState,
  receivedMessage,
  type MessageContent,
  type QuestionPrompt,
  type SendTaskOptions,
} from '../../../protocol/src/index.js';
import { checkedContent } from '../content-checks.js';
import type { TaskView } from './task-view.js';

/** A question of a task, with the fields that tell it from the task's next question. */
export interface Question {
  readonly state: TaskState;
  readonly text: string;
  readonly messageId?: string;
  readonly askedAt?: string;
}

/** The latest answer of a call. */
export interface Answer {
  readonly question: Question;
  readonly content: MessageContent;
  /** How many answers have followed the call's first message, this one included. */
  readonly count: number;
  /** How many negotiation replies came before it. */
  readonly afterRounds: number;
}

type Wait = Pick<QuestionPrompt, 'remainingWait' | 'signal'>;

/** @limit The answers to one task's questions. */
const MAX_ANSWERS = 100;
const QUOTED_CHARS = 1_000;

/** Handles a task's questions that are not Proposes: tells which one is new, and asks the host for its answer. */
export class Questioner {
  /** The request for authorization that the host has been told of. */
  private announced: Question | undefined;

  constructor(
    private readonly agent: string,
    private readonly view: TaskView,
    private readonly host: Pick<SendTaskOptions, 'onInputRequired' | 'onAuthRequired'>,
    public answer: Answer | undefined,
  ) {}

  /** The question that the task shows. Undefined unless the task waits for its caller. */
  get current(): Question | undefined {
    const { state, message, statusAt: askedAt } = this.view;
    if (state === undefined || !isInterruptedState(state)) return undefined;
    return { state, text: message ? contentOfMessage(message).text : '', messageId: message?.messageId, askedAt };
  }

  get showsAnswered(): boolean {
    const { current, answer, view } = this;
    if (!current || current.state !== answer?.question.state) return false;
    if (current.messageId) return isSame(current, answer.question);
    // On taking an answer, the Python SDK moves the question into the history before the state changes.
    const isUnchanged = !view.message || isSame(current, answer.question);
    return isUnchanged && view.awaitsMove && current.askedAt === answer.question.askedAt;
  }

  get showsAnnounced(): boolean {
    const current = this.announced && this.current;
    return !!current && isSame(current, this.announced!);
  }

  get canHandle(): boolean {
    return (this.wantsInput ? this.host.onInputRequired : this.host.onAuthRequired) !== undefined;
  }

  /**
   * Asks the host, and resolves with its answer. A request for authorization gets no answer, since it is met outside
   * the task.
   */
  async ask(afterRounds: number, wait: Wait): Promise<MessageContent | undefined> {
    const question = this.current!;
    if (!this.canHandle) throw this.unhandled(question);
    if (!this.wantsInput) {
      await this.call('onAuthRequired', question, wait);
      this.announced = question;
      return undefined;
    }
    const count = (this.answer?.count ?? 0) + 1;
    if (count > MAX_ANSWERS)
      throw this.failure('agent.too_many_questions', `still asks after ${MAX_ANSWERS} answers`, question);
    const given = await this.call('onInputRequired', question, wait);
    const content = checkedContent(given as MessageContent, 'The answer of onInputRequired');
    this.answer = { question, content, count, afterRounds };
    return content;
  }

  private get wantsInput(): boolean {
    return this.view.state === TaskState.TASK_STATE_INPUT_REQUIRED;
  }

  private call(callback: keyof Questioner['host'], { text }: Question, wait: Wait): Promise<unknown> {
    const facts = this.view.facts();
    const ids = { remoteTaskId: facts.taskId!, contextId: facts.contextId };
    const prompt = { agentName: this.agent, ...ids, received: receivedMessage(facts), ...wait };
    const wrap = (cause: unknown) =>
      new A2atError('agent.handler_failed', `${callback} failed for ${JSON.stringify(this.agent)}`, { cause });
    return callHost(() => this.host[callback]!(text, prompt), wait.signal, wrap);
  }

  private unhandled(question: Question): A2atError {
    if (!this.wantsInput) {
      const problem = `is in ${taskStateToJSON(question.state)}, and there is no onAuthRequired`;
      return this.failure('a2a.unsupported_task_state', problem, question);
    }
    const problem =
      'asks for input without a Negotiation-T Propose, an unsupported interaction without onInputRequired';
    return this.failure('agent.unsupported_interaction', problem, question);
  }

  private failure(code: string, problem: string, { text }: Question): A2atError {
    const words = text && `: ${JSON.stringify(redactText(text).slice(0, QUOTED_CHARS))}`;
    return new A2atError(code, `${JSON.stringify(this.agent)} ${problem}${words}`, { details: { question: text } });
  }
}

const isSame = (a: Question, b: Question) => a.state === b.state && a.messageId === b.messageId && a.text === b.text;
