import type { AgentCard } from '@a2a-js/sdk';
import type { A2ARequestHandler, ServerCallContext } from '@a2a-js/sdk/server';
import type { A2atLogger } from '../../../platform/src/index.js';
import type { Call } from './operations.js';

/** The agent that a binding serves. */
export interface Endpoint {
  readonly handler: A2ARequestHandler;
  readonly card: AgentCard;
  /** The card with the addresses that hold for a caller who reached the app at `origin`. */
  publish(card: AgentCard, origin: string): AgentCard;
  /** A published card's JSON, in any form, with the signatures of `server.signing` if that is set. */
  sign(document: Record<string, unknown>, origin: string): Promise<Record<string, unknown>>;
  readonly logger: A2atLogger;
}

/** The `Call` of one request. `origin` gives the address at which the caller reached the app. */
export const callOf = (endpoint: Endpoint, context: ServerCallContext, origin: () => string): Call => ({
  handler: endpoint.handler,
  context,
  publish: (card) => endpoint.publish(card, origin()),
  sign: (document) => endpoint.sign(document, origin()),
});
