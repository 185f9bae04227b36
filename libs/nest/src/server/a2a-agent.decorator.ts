import { Injectable, UseGuards, type CanActivate, type Type } from '@nestjs/common';
import type { Caller } from '../../../protocol/src/index.js';
import { isInjectable } from '../internals/metadata.js';
import type { CardSource, PartialAgentCard } from '../../../server/src/card/index.js';

/** A template URI or a scenario code, alone or with options. */
export type AcceptedScenario =
  | string
  | {
      readonly templateUri: string;
      /** Slots that this agent needs besides those that the template requires. */
      readonly required?: readonly string[];
      /** How often it asks for missing slots before it rejects the task. Default 5. */
      readonly maxRounds?: number;
    };

export interface A2aAgentOptions {
  /** A JSON or YAML file, or a partial card. Interfaces, capabilities and defaults are filled in. */
  readonly card?: CardSource;
  /** The fields in which the card for authenticated callers differs from the public one. */
  readonly extendedCard?: CardSource | ((caller: Caller) => PartialAgentCard | Promise<PartialAgentCard>);
  /** By default `server.path-prefix`. Each agent of an app needs its own. */
  readonly pathPrefix?: string;
  /** They run after the app's global guards, on every binding. */
  readonly guards?: readonly (CanActivate | Type<CanActivate>)[];
  /** The A2A-T scenario that the agent takes. Compliant prompts arrive with `task.slots`, and missing slots are negotiated. */
  readonly accepts?: AcceptedScenario;
  /** The agent's own gRPC port. `server.grpc.port` belongs to the main agent. */
  readonly grpc?: { readonly port: number; readonly publicAddress?: string };
}

/** @internal */
export const A2A_AGENT = Symbol.for('nestjs-a2at.agent');

/** @internal */
export interface AgentMetadata extends A2aAgentOptions {
  readonly type: Type<object>;
}

/** Serves a provider as an A2A agent. It has `handle(task)` or `@A2aSkill` methods, or is an `AgentExecutor` of the SDK. */
export function A2aAgent(options: A2aAgentOptions = {}): ClassDecorator {
  return (target) => {
    Reflect.defineMetadata(A2A_AGENT, { ...options, type: target }, target);
    // Nest then makes the guards in the agent's module, where `overrideGuard` finds them.
    if (options.guards?.length) UseGuards(...options.guards)(target);
    if (!isInjectable(target)) Injectable()(target);
  };
}
