import type { MessageContent, NegotiationReply } from '../../protocol/src/index.js';
import type {
  ControlPoint,
  NegotiationRequest,
  RouteDecision,
  RouteRequest,
  TaskRequest,
  TaskResult,
} from '../../workflow/src/index.js';
import { missingCallback } from './run/failures.js';

/** A control point to extend. It decides nothing: a callback that is not overridden fails the work that needs it. */
export class DefaultControlPoint implements ControlPoint {
  readonly #negotiate: ControlPoint['onNegotiation'];

  constructor(negotiationStrategy?: ControlPoint['onNegotiation']) {
    this.#negotiate = negotiationStrategy;
  }

  onTask(_request: TaskRequest): MessageContent | PromiseLike<MessageContent> {
    throw missingCallback('onTask');
  }

  onSelfTask(_request: TaskRequest): TaskResult | PromiseLike<TaskResult> {
    throw missingCallback('onSelfTask');
  }

  onRoute(_request: RouteRequest): RouteDecision | PromiseLike<RouteDecision> {
    throw missingCallback('onRoute');
  }

  onNegotiation(request: NegotiationRequest): NegotiationReply | PromiseLike<NegotiationReply> {
    if (!this.#negotiate) throw missingCallback('onNegotiation');
    return this.#negotiate(request);
  }
}
