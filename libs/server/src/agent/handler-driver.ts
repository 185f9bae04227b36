import { TaskState, type Message, type Task } from '@a2a-js/sdk';
import type { ServerCallContext } from '@a2a-js/sdk/server';
import { A2atExtension, snapshot, type JsonObject, type MessageContent } from '../../../protocol/src/index.js';
import { callerOf, keepRequestExtras, requestExtrasOf } from '../call-context.js';
import type { CardRules } from '../lifecycle/request-checks.js';
import type { Turn } from '../lifecycle/turn.js';
import { agentMessage } from '../storage/task-events.js';
import type { TaskRepository } from '../storage/task-repository.js';
import type { AgentDriver, Routing, TurnRequest } from './agent-driver.js';
import type { AgentHandler, AgentInterceptor, AgentMethod, AgentResult } from './agent-handler.js';
import type { AgentContent, AgentTask, NegotiationAnswer, ProgressOptions } from './agent-task.js';
import { readConversation } from './conversation.js';
import { Delivery } from './handler-results.js';
import { answerTo, negotiationIn, proposalIn } from './negotiation-answer.js';
import { contentOf, plainOutcomes, proposeOutcome } from './outcomes.js';
import type { SkillRouter } from './skill-router.js';
import type { SkillCall } from './skill.js';
import { filesOf, taskMessage } from './task-message.js';

export interface HandlerDriverOptions {
  readonly interceptors: readonly AgentInterceptor[];
  readonly rules: CardRules;
  readonly repository: TaskRepository;
  readonly replyWindowMs: number;
  readonly router: SkillRouter | undefined;
}

const TURN = Symbol('turn');

// All tasks share one getter. V8 would put a getter of each task's own, and all that it holds, in the old generation.
const SIGNAL = {
  enumerable: true,
  get(this: { [TURN]: Turn }): AbortSignal {
    return this[TURN].signal;
  },
};

/** Calls an AgentHandler. */
export class HandlerDriver implements AgentDriver {
  readonly initialState = TaskState.TASK_STATE_WORKING;
  private warnedOfCard = false;

  constructor(
    private readonly agent: Partial<AgentHandler>,
    private readonly options: HandlerDriverOptions,
  ) {}

  isSubscription(message: Message, task: Task | undefined): boolean {
    return this.methodFor(task?.history[0] ?? message) === 'handleSubscription';
  }

  findAsker(message: Message, context: ServerCallContext): Promise<string | undefined> | undefined {
    const { contextId } = message;
    const id = contextId && negotiationIn(message)?.context.id;
    if (!id) return undefined;
    const state = TaskState.TASK_STATE_INPUT_REQUIRED;
    const query = { contextId, state, since: undefined, pageSize: 100, pageToken: '' };
    return this.options.repository
      .list(context, { ...query, historyLength: 0, includeArtifacts: false })
      .then(({ tasks }) => tasks.find(({ status }) => proposalIn(status?.message)?.context.id === id)?.id);
  }

  route(
    message: Message,
    content: MessageContent,
    context: ServerCallContext,
    isFollowUp: boolean,
  ): Promise<Routing> | undefined {
    const { router } = this.options;
    if (!router || isFollowUp) return router?.routeFollowUp(message, context);
    return this.methodFor(message) === 'handle' ? router.route(message, content, context) : undefined;
  }

  checkFollowUp(message: Message, task: Task): void {
    answerTo(task.status?.message, message);
  }

  async run(turn: Turn, request: TurnRequest | undefined): Promise<void> {
    const delivery = new Delivery(turn);
    try {
      const { history } = turn.task;
      const message = history.at(-1) as Message;
      const answer = answerTo(history.at(-2), message);
      if (answer?.context.performative === 'ABORT') {
        const aborted = { code: 'negotiation.aborted', message: 'The caller aborted the negotiation' };
        return turn.fail(aborted, TaskState.TASK_STATE_CANCELED);
      }
      const [first = message] = history;
      const method = this.methodFor(first);
      if (method !== 'handleSubscription') turn.announce(this.options.replyWindowMs);
      const { router } = this.options;
      const isRouted = request !== undefined && history.length === 1;
      const call = router && method === 'handle' && !isRouted ? await router.recall(first) : request?.call;
      const task = this.taskFor(turn, request, delivery, answer);
      const result = await this.call(call ?? method, task, 0);
      await (method === 'handleSubscription' ? delivery.notifications(result) : delivery.result(result));
    } catch (error) {
      delivery.thrown(error);
    }
  }

  private methodFor({ extensions }: Message): AgentMethod {
    const { agent } = this;
    if (agent.handleAuthorization && extensions.includes(A2atExtension.authorization)) return 'handleAuthorization';
    if (agent.handleSubscription && extensions.includes(A2atExtension.notification)) return 'handleSubscription';
    return 'handle';
  }

  private call(target: AgentMethod | SkillCall, task: AgentTask, depth: number): AgentResult | Promise<AgentResult> {
    const interceptor = this.options.interceptors[depth];
    const isMethod = typeof target === 'string';
    if (!interceptor) return isMethod ? this.agent[target]?.(task) : target.skill.run(target.input, task);
    return interceptor(task, (passed) => this.call(target, passed, depth + 1), isMethod ? target : 'skill');
  }

  private taskFor(
    turn: Turn,
    request: TurnRequest | undefined,
    delivery: Delivery,
    negotiation: NegotiationAnswer | undefined,
  ): AgentTask {
    const { task, context } = turn;
    const message = taskMessage(task.history.at(-1) as Message, request?.content);
    const { metadata, acceptedOutputModes } = requestExtrasOf(request?.params, context);
    const fields: Omit<AgentTask, 'signal'> = {
      id: task.id,
      contextId: task.contextId,
      text: message.text,
      message,
      files: filesOf(message),
      metadata,
      acceptedOutputModes,
      resumed: !request,
      history: [...task.history.slice(0, -1).map((earlier) => taskMessage(earlier)), message],
      extensions: this.options.rules.activatedIn(context),
      caller: callerOf(context),
      tenant: context.tenant,
      negotiation,
      deadlineAt: turn.deadlineAt,
      progress: (content, options) => progress(turn, content, options),
      artifact: (content, options) => delivery.artifact(content, options),
      conversation: (options) => readConversation(turn, this.options.repository, options),
      fail: plainOutcomes.fail,
      reject: plainOutcomes.reject,
      inputRequired: plainOutcomes.inputRequired,
      authRequired: plainOutcomes.authRequired,
      reply: plainOutcomes.reply,
      negotiate: (proposal, options) => {
        this.checkCardDeclaresNegotiation(turn);
        return proposeOutcome(proposal, options, negotiation?.proposal ?? proposalIn(task.history.at(-2)));
      },
      park: (executionId: string) => turn.handOver(executionId),
      markResumable: () => {
        keepRequestExtras(context, { metadata, acceptedOutputModes });
        return turn.markResumable();
      },
    };
    return Object.defineProperty(Object.defineProperty(fields, TURN, { value: turn }), 'signal', SIGNAL) as AgentTask;
  }

  private checkCardDeclaresNegotiation(turn: Turn): void {
    if (this.warnedOfCard || this.options.rules.declares(A2atExtension.negotiation)) return;
    this.warnedOfCard = true;
    turn.log('warn', 'AGENT_MISUSE', {
      problem: 'The agent negotiates, but its card does not declare Negotiation-T',
      fix: 'Give the agent `extensions = [A2atExtension.negotiation]`',
    });
  }
}

async function progress(turn: Turn, content: AgentContent, options?: ProgressOptions): Promise<void> {
  if (turn.isEnded) return;
  try {
    const metadata = options?.metadata && snapshot<JsonObject>(options.metadata, 'Status metadata');
    await turn.status(TaskState.TASK_STATE_WORKING, agentMessage(turn.task, contentOf(content)), metadata);
  } catch (error) {
    turn.logError('AGENT_MISUSE', error);
  }
}
