import { Inject, Injectable, type Type } from '@nestjs/common';
import { A2atContent, type ScenarioIntake, type Slots } from '../../../content/src/index.js';
import { A2atError, A2atExtension, MessageContent } from '../../../protocol/src/index.js';
import type { AgentInterceptor, AgentTask } from '../../../server/src/index.js';
import { A2A_AGENT, type AcceptedScenario } from '../server/a2a-agent.decorator.js';
import { PlugsIntoAgents, type AgentAdditions, type AgentPlugin } from '../server/agent-plugin.js';

/** A task of an agent that declares `accepts`. Its slots fit the template's schema. */
export interface ScenarioTask<S extends object = Slots> extends AgentTask {
  readonly slots: S;
  readonly templateUri: string;
}

const OWN_EXTENSIONS = {
  handleAuthorization: A2atExtension.authorization,
  handleSubscription: A2atExtension.notification,
};

/** Lets only compliant prompts reach an agent that declares `accepts`, and asks for what they lack. */
@Injectable()
@PlugsIntoAgents()
export class ScenarioGate implements AgentPlugin {
  constructor(@Inject(A2atContent) private readonly content: A2atContent) {}

  additionsFor({ type }: { type: Type<object> }): AgentAdditions | undefined {
    const { accepts } = (Reflect.getMetadata(A2A_AGENT, type) ?? {}) as { accepts?: AcceptedScenario };
    if (accepts === undefined) return undefined;
    const prototype = type.prototype as object;
    if ('execute' in prototype && !('handle' in prototype)) {
      throw new A2atError('server.invalid_agent', `${type.name} is an AgentExecutor, and accepts needs handle(task)`);
    }
    const intake = this.content.intake(typeof accepts === 'string' ? { templateUri: accepts } : accepts);
    return { interceptors: [gate(intake)], extensions: [intake.extensionUri, A2atExtension.negotiation] };
  }
}

function gate(intake: ScenarioIntake): AgentInterceptor {
  return async (task, next, method) => {
    if (method === 'skill') return next(task);
    if (method !== 'handle' && OWN_EXTENSIONS[method] !== intake.extensionUri) return next(task);
    const outcome = await intake.read(task.history, { signal: task.signal });
    if (outcome.kind === 'incomplete') return task.negotiate(outcome.propose);
    if (outcome.kind === 'refused') {
      return task.reject(
        MessageContent.of({ parts: [{ text: outcome.message }], metadata: { errorCode: outcome.code } }),
      );
    }
    const accepted: ScenarioTask = { ...task, slots: outcome.slots, templateUri: intake.templateUri };
    return next(accepted);
  };
}
