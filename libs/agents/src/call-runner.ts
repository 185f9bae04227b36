import { AbortScope, noteTask, observe } from '../../platform/src/index.js';
import {
  A2atError,
  AbortCode,
  type MessageContent,
  type SendMessageResult,
  type SendTaskOptions,
} from '../../protocol/src/index.js';
import { AgentLink } from './agent-link.js';
import type { AgentNetwork } from './agent-network.js';
import { CallLimiter, type Limiter, type SharedSlots } from './call-limiter.js';
import { OptionFilter, type Method } from './call-options.js';
import { checkedContent } from './content-checks.js';
import { TaskCall, type TaskCallOptions } from './tasks/task-call.js';

type Work<T> = (link: AgentLink, scope: AbortScope) => Promise<T>;

/** Gives each call of the client what all have in common: checked options, a deadline, a span and a place in line. */
export class CallRunner {
  readonly optionFilter: OptionFilter;
  private readonly limiters = new Map<string, CallLimiter>();

  constructor(
    private readonly network: AgentNetwork,
    private readonly sendTimeoutMs: number,
    private readonly sharedSlots: () => SharedSlots | undefined,
  ) {
    this.optionFilter = new OptionFilter(network.logger);
  }

  /** Sends a message and follows its task. `kind` holds what sets this method apart from `sendTask`. */
  runTask(
    operation: Method,
    agentName: string,
    content: MessageContent | string,
    given: SendTaskOptions,
    kind: Partial<TaskCallOptions> = {},
  ): Promise<SendMessageResult> {
    const options = this.optionFilter.known(operation, given);
    const { timeoutMs = this.sendTimeoutMs } = options;
    const limiter = this.limiterOf(agentName, options);
    return this.run(operation, agentName, options, (link, scope) =>
      new TaskCall(link, checkedContent(content), scope, { ...options, timeoutMs, limiter, ...kind }).run(),
    );
  }

  /** Runs the work of one call. Closing the client aborts it, and waits for it to end. */
  async run<T extends object>(operation: Method, agent: string, options: SendTaskOptions, work: Work<T>): Promise<T> {
    const { network } = this;
    const { signal, timeoutMs = this.sendTimeoutMs } = this.optionFilter.known(operation, options);
    network.assertOpen();
    const channel = network.channel(operation === 'sendAuthorization' ? 'authorization' : 'task');
    const link = new AgentLink(network, channel, agent, options);
    const timeoutError = () => callTimeout(agent, timeoutMs);
    const scope = new AbortScope({ parents: [signal, network.closing], timeoutMs, timeoutError });
    const observed = observe('agent_call', { labels: labelsOf(agent, operation) }, async (observation) => {
      try {
        const result = await work(link, scope);
        const { errorCode } = result as Partial<SendMessageResult>;
        if (errorCode && /send|start/.test(operation)) observation.fail(errorCode);
        return result;
      } catch (error) {
        link.logRefusal(error);
        throw error;
      } finally {
        scope.dispose();
        noteTask(link.ids.remoteTaskId, link.ids.contextId, link.extensions);
        observation.span.setAttributes({ 'a2a.context_id': link.ids.contextId, 'a2a.task_id': link.ids.remoteTaskId });
      }
    });
    return network.track(observed);
  }

  private limiterOf(agent: string, { journal, correlation }: SendTaskOptions): Limiter | undefined {
    const limit = this.network.settingOf(agent, 'maxConcurrentCalls');
    if (limit === undefined) return undefined;
    const job = journal && correlation && { executionId: correlation.executionId, taskId: journal.seed };
    const shared = this.sharedSlots();
    if (shared) return shared.limiterFor({ agent, limit, job });
    if (!this.limiters.has(agent)) this.limiters.set(agent, new CallLimiter(limit));
    return this.limiters.get(agent);
  }
}

export const labelsOf = (agent: string, operation: string) => ({ 'a2a.agent': agent, 'a2a.operation': operation });

export const callTimeout = (agent: string, timeoutMs: number) =>
  new A2atError(AbortCode.timeout, `The call to ${JSON.stringify(agent)} did not end within ${timeoutMs} ms`);
