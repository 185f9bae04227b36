import { RunState, type EventListener, type RunFact, type RunSpec } from '../../../engine/src/index.js';
import { MessageContent, type AgentEvent, type ReceivedMessage } from '../../../protocol/src/index.js';
import { FactUnpacker, type StoredFact } from './fact-packing.js';

/**
 * What happened to a run since the batch before. Each batch is stored as one DBOS step. This and StoredSpec are the
 * stored format.
 */
export interface FactBatch {
  /** In milliseconds since the epoch. */
  readonly at: number;
  readonly facts: readonly StoredFact[];
}

/** Stands for a batch that DBOS stored as an error, which it does when its shutdown interrupts the write. */
export const NO_FACTS: FactBatch = Object.freeze({ at: 0, facts: [] });

export interface StoredSpec extends RunSpec {
  /** Keeps the run in its trace after a takeover. */
  readonly traceparent?: string;
}

/** The spec as it is stored. The caller's claims are left out, since they may hold its credentials. */
export function specToText(spec: RunSpec, traceparent: string | undefined): string {
  const { id, tenant } = spec.caller;
  return JSON.stringify({ ...spec, caller: { id, tenant, claims: {} }, traceparent } satisfies StoredSpec);
}

export function specOfText(text: string): StoredSpec {
  return frozen(JSON.parse(text) as StoredSpec);
}

export const parsed = <T>(text: string | null) => (text === null ? undefined : (JSON.parse(text) as T));

/** Gives the function that applies a run's stored batches to its state, in order and from the first. */
export function batchApplier(state: RunState): (batch: FactBatch) => void {
  const unpacker = new FactUnpacker();
  return ({ at, facts }) => {
    for (const fact of facts) state.apply(frozen(revivedFact(unpacker.unpack(fact))), at);
  };
}

export function rebuilt(
  spec: RunSpec,
  batches: readonly FactBatch[],
  onEvent: EventListener = () => undefined,
): RunState {
  const state = new RunState(spec, { onEvent });
  state.begin();
  batches.forEach(batchApplier(state));
  return state;
}

/** Restores the MessageContent instances of a fact that has been through JSON. */
function revivedFact(fact: RunFact): RunFact {
  if (fact.kind === 'agent') return { ...fact, event: revivedEvent(fact.event) };
  if (fact.kind === 'checkpoint' && fact.content) return { ...fact, content: MessageContent.of(fact.content) };
  if (fact.kind !== 'task') return fact;
  return { ...fact, outcome: { ...fact.outcome, receivedMessages: fact.outcome.receivedMessages.map(revivedMessage) } };
}

function revivedEvent(event: AgentEvent): AgentEvent {
  switch (event.type) {
    case 'agent_request':
      return { ...event, content: MessageContent.of(event.content) };
    case 'agent_response':
      return { ...event, receivedMessages: event.receivedMessages.map(revivedMessage) };
    case 'negotiation_request':
      return { ...event, request: revivedMessage(event.request) };
    case 'negotiation_resolved':
      if (event.reply.kind !== 'send') return event;
      return { ...event, reply: { kind: 'send', content: MessageContent.of(event.reply.content) } };
    default:
      return event;
  }
}

function revivedMessage(received: ReceivedMessage): ReceivedMessage {
  return { ...received, message: received.message && MessageContent.of(received.message) };
}

function frozen<T>(value: T): T {
  if (typeof value === 'object' && value !== null && !Object.isFrozen(value)) Object.values(value).forEach(frozen);
  return Object.freeze(value);
}
