import type { AgentExecutor, ExecutionEventBus, RequestContext } from '@a2a-js/sdk/server';
import type { Type } from '@nestjs/common';
import type { Caller } from '../../../protocol/src/index.js';
import { callerOf, type AgentHandler, type AgentTask } from '../../../server/src/index.js';
import type { FoundProvider } from '../app-providers.js';
import { resolveForRequest } from './agent-guards.js';
import type { CallerRequests } from './caller-requests.js';

const METHODS = ['handle', 'handleAuthorization', 'handleSubscription'] as const;

/** Stands for a request-scoped agent, and makes an instance for each message. */
export class ScopedAgent {
  constructor(
    private readonly provider: FoundProvider<object>,
    private readonly requests: CallerRequests,
  ) {}

  /** An object with the methods that the class has. */
  facade(type: Type<object>): object {
    const prototype = type.prototype as Partial<AgentHandler & AgentExecutor>;
    if (!prototype.handle && prototype.execute) return { constructor: type, ...this.executor() };
    const entries = METHODS.filter((method) => prototype[method]).map((method) => [
      method,
      async (task: AgentTask) => (await this.instanceFor<AgentHandler>(task.caller))[method]?.(task),
    ]);
    return { constructor: type, ...(Object.fromEntries(entries) as object) };
  }

  private executor(): AgentExecutor {
    const running = new Map<string, AgentExecutor>();
    return {
      execute: async (context: RequestContext, bus: ExecutionEventBus) => {
        const executor = await this.instanceFor<AgentExecutor>(callerOf(context.context));
        running.set(context.taskId, executor);
        await executor.execute(context, bus).finally(() => running.delete(context.taskId));
      },
      cancelTask: async (taskId, bus) => running.get(taskId)?.cancelTask(taskId, bus),
    };
  }

  instanceFor<T>(caller: Caller): Promise<T> {
    const { request } = this.requests.of(caller);
    return resolveForRequest(this.provider.module, this.provider.token as Type<T>, request);
  }
}
