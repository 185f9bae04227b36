import type { Message } from '@a2a-js/sdk';
import { RequestMalformedError } from '@a2a-js/sdk/errors';
import { A2atExtension, messageOf, readNegotiation, type NegotiationMessage } from '../../../protocol/src/index.js';
import type { NegotiationAnswer } from './agent-task.js';

/** The negotiation in a message. Metadata that is not valid Negotiation-T counts as none, and is left to the agent. */
export function negotiationIn(message: Message | undefined): NegotiationMessage | undefined {
  if (!message?.metadata || !(A2atExtension.negotiation in message.metadata)) return undefined;
  try {
    return readNegotiation([message.metadata]);
  } catch {
    return undefined;
  }
}

export function proposalIn(message: Message | undefined): NegotiationMessage | undefined {
  const negotiation = negotiationIn(message);
  return negotiation?.context.performative === 'PROPOSE' ? negotiation : undefined;
}

/**
 * How a follow-up answers the agent's last message, if that was a Propose. It throws for an answer to another
 * negotiation or round.
 */
export function answerTo(asked: Message | undefined, followUp: Message): NegotiationAnswer | undefined {
  const proposal = proposalIn(asked);
  const answer = proposal && readOrRefuse(followUp);
  if (!proposal || !answer) return undefined;
  const { id, round } = proposal.context;
  // Some peers count their answer as the next round.
  if (answer.context.id !== id || (answer.context.round !== round && answer.context.round !== round + 1)) {
    throw new RequestMalformedError(`The task waits for an answer to round ${round} of negotiation ${id}`);
  }
  return { ...answer, accepted: answer.context.performative === 'ACCEPT', proposal };
}

function readOrRefuse({ metadata = {} }: Message): NegotiationMessage | undefined {
  try {
    return readNegotiation([metadata]);
  } catch (cause) {
    throw new RequestMalformedError({ message: messageOf(cause), cause });
  }
}
