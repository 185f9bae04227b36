// The negotiation of OpenAN's programs up to August 2026. A Propose is in a task's metadata, and its answer is text.
import { EXTENSION_BASE } from './extensions.js';
import { isRecord, type JsonObject } from './json.js';
import type { NegotiationContext, NegotiationMessage, Performative } from './negotiation.js';

export const UPPER_CASE_KEY = `${EXTENSION_BASE}NEGOTIATION-T`;
const CONTEXT_KEY = `${EXTENSION_BASE}DATA-NEGOTIATION-T/v1`;
export const CONCERN_KEY = 'negotiationConcern';
export const RESOLUTION_DIALECT_KEYS = [UPPER_CASE_KEY, CONTEXT_KEY, CONCERN_KEY];

const MARKER = '[NEGOTIATION_RESOLUTION]';
const CONTEXT_MARKER = '\n[NEGOTIATION_CONTEXT]\n';
const ORIGINAL_HEADING = '\n---\nOriginal Task:\n';
/** What OpenAN's engines put around the answer and after the original task. */
const PREAMBLE = /^The engine has reviewed[^\n]*\n/;
const CLOSING = '\n\nPlease re-execute the task';
/** The dialect's messages state no limit on rounds, so this is the limit in the SDK that speaks it. */
const MAX_ROUNDS = 8;
/** The negotiation id for an agent that sends only its concern, because it could not start a negotiation. */
const UNNAMED = 'unnamed';

const STATUSES: Record<Performative, string> = {
  PROPOSE: 'in-progress',
  ACCEPT: 'agreed',
  REJECT: 'rejected',
  ABORT: 'rejected',
};

/** A context alone is no negotiation, because a task that ended without a question carries one too. */
export const hasResolutionDialect = (layer: JsonObject) =>
  typeof layer[CONCERN_KEY] === 'string' || (typeof layer[UPPER_CASE_KEY] === 'string' && isRecord(layer[CONTEXT_KEY]));

export function readResolutionDialect(layer: JsonObject): NegotiationMessage {
  const { negotiationId, round, status, extra } = contextIn(layer);
  const isAbort = isRecord(extra) && extra.performative === 'ABORT';
  const refusal = isAbort ? 'ABORT' : 'REJECT';
  const performative = status === STATUSES.ACCEPT ? 'ACCEPT' : status === STATUSES.REJECT ? refusal : 'PROPOSE';
  const stated = Number.isSafeInteger(round) ? (round as number) : 1;
  const context: NegotiationContext = {
    id: typeof negotiationId === 'string' && negotiationId ? negotiationId : UNNAMED,
    // An answer counts as the next round.
    round: Math.max(1, performative === 'PROPOSE' ? stated : stated - 1),
    maxRounds: MAX_ROUNDS,
    performative,
  };
  // The concern comes first, since in a Propose the text under the other key only repeats the task.
  const text = [layer[CONCERN_KEY], layer[UPPER_CASE_KEY]].find((each) => typeof each === 'string' && each) ?? '';
  return { context, text: text as string, templateUri: undefined, dialect: 'resolution-text' };
}

/** `proposed` is the metadata of the Propose that this answers. */
export function resolutionDialectMetadata(
  { context: { id, round, performative }, text }: Pick<NegotiationMessage, 'context' | 'text'>,
  proposed: JsonObject = {},
): JsonObject {
  const isPropose = performative === 'PROPOSE';
  return {
    [UPPER_CASE_KEY]: text,
    [CONTEXT_KEY]: {
      negotiationType: 'fulfillment',
      role: 'server',
      ...contextIn(proposed),
      negotiationId: id,
      round: isPropose ? round : round + 1,
      status: STATUSES[performative],
      extra: performative === 'ABORT' ? { performative } : {},
    },
    ...(isPropose && { [CONCERN_KEY]: text }),
  };
}

/** The text of an answer. OpenAN's agents keep the answer and the task only if the context follows them. */
export function resolutionText(answer: string, originalTask: string, metadata: JsonObject): string {
  const context = JSON.stringify(metadata[CONTEXT_KEY]);
  return `${MARKER}\n${answer}\n${ORIGINAL_HEADING}${originalTask}\n${CONTEXT_MARKER}${context}`;
}

/** A caller's answer to a Propose. In this dialect it carries no task id. */
export interface Resolution {
  readonly answer: string;
  readonly originalTask: string;
  readonly negotiationId: string | undefined;
  readonly isAgreed: boolean;
}

export function readResolution(text: string, metadata: JsonObject): Resolution | undefined {
  if (!text.startsWith(MARKER)) return undefined;
  const [body, trailer] = cut(text.slice(MARKER.length), CONTEXT_MARKER);
  const [answer, rest] = cut(body, ORIGINAL_HEADING);
  const { negotiationId = /"negotiationId": ?"([^"]+)"/.exec(trailer)?.[1], status } = contextIn(metadata);
  return {
    answer: answer.trim().replace(PREAMBLE, '').trim(),
    originalTask: cut(rest, CLOSING)[0].trim(),
    negotiationId: typeof negotiationId === 'string' ? negotiationId : undefined,
    isAgreed: status !== STATUSES.REJECT,
  };
}

function contextIn(layer: JsonObject): JsonObject {
  return isRecord(layer[CONTEXT_KEY]) ? layer[CONTEXT_KEY] : {};
}

function cut(text: string, separator: string): [string, string] {
  const at = text.indexOf(separator);
  return at < 0 ? [text, ''] : [text.slice(0, at), text.slice(at + separator.length)];
}
