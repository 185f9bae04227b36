import { randomUUID } from 'node:crypto';
import { A2atExtension, EXTENSION_BASE, isRecord, snapshot, type JsonObject } from '../../../protocol/src/index.js';
import { NegotiationContentException, NegotiationProcessingException } from '../errors.js';
import { folded, type Language } from '../language.js';
import type { LlmCallOptions } from '../llm/provider.js';
import type { ContentSettings } from '../settings.js';
import type { PromptComplianceResult } from '../tasks/task-pipelines.js';
import { isCount } from './context.js';
import { NegotiationStatus, type NegotiationState, type NegotiationStateStore } from './state-store.js';
import { NegotiationType } from './types.js';

/** The metadata key of a stateful negotiation. */
export const STATEFUL_NEGOTIATION_KEY = `${EXTENSION_BASE}Negotiation-T/NL/v1` as const;
const AGREED_TASK_KEY = `${EXTENSION_BASE}Task-T/NL/v1`;

const ROUND_LIMIT = 8;
/** @limit The id of a stateful negotiation. */
const MAX_ID_CHARS = 256;
/** @limit The `extra` of a stateful negotiation's context. */
const MAX_EXTRA_CHARS = 4_096;

const NOTICES: Record<Language, { roundLimit: string; compliant: string }> = {
  'en-US': {
    roundLimit: `The negotiation has reached round ${ROUND_LIMIT} without agreement. Please reject it.`,
    compliant: 'The task prompt is compliant.',
  },
  'zh-CN': {
    roundLimit: `协商已进行到第 ${ROUND_LIMIT} 轮仍未达成一致，请拒绝本次协商。`,
    compliant: '任务提示词符合要求。',
  },
};

/** Message metadata for the peer. */
export type NegotiationPayload = JsonObject & {
  readonly [STATEFUL_NEGOTIATION_KEY]: NegotiationState & { readonly message: string };
};

/** What `receiveNegotiation` makes of a peer's message. */
export interface ReceivedNegotiation {
  /** True if the peer waits for an answer. */
  readonly needResponse: boolean;
  /** The facts that go with the message. */
  readonly facts: JsonObject;
  /** The text for this side to act on. */
  readonly message: string;
  /** The negotiation's latest state, to pass to `continueNegotiation`. */
  readonly context: NegotiationState;
}

type ComplianceCheck = (text: string, options?: LlmCallOptions) => Promise<PromptComplianceResult>;

/** Negotiations whose round and status are tracked in a store. */
export class StatefulNegotiations {
  constructor(
    private readonly store: NegotiationStateStore,
    private readonly settings: ContentSettings,
    private readonly checkCompliance: ComplianceCheck | undefined,
  ) {}

  async start(type: string, text: string, given: object = {}): Promise<NegotiationPayload> {
    const negotiationType = oneOf(NegotiationType, type);
    if (!negotiationType) throw new NegotiationContentException('type', 'must be information, target or feasibility');
    checkText(text);
    const facts = snapshot(given ?? {}, 'The facts');
    if (!isRecord(facts)) throw new NegotiationContentException('facts', 'must be an object');
    const negotiationId = randomUUID();
    const first = {
      negotiationType,
      negotiationId,
      role: this.settings.role,
      round: 1,
      status: NegotiationStatus.IN_PROGRESS,
      extra: {},
    };
    const state = await this.store.update(negotiationId, () => first);
    return { ...payloadOf(state, text), ...(Object.keys(facts).length > 0 && { facts }) };
  }

  async receive(message: string, given: object, options?: LlmCallOptions): Promise<ReceivedNegotiation> {
    checkText(message);
    const incoming = stateIn(given);
    const facts = 'facts' in given && isRecord(given.facts) ? snapshot<JsonObject>(given.facts, 'The facts') : {};
    const context = await this.store.update(incoming.negotiationId, (current) => {
      if (current) checkFollows(current, incoming);
      return { ...incoming, role: current?.role ?? incoming.role ?? 'client' };
    });
    const needResponse = context.status === NegotiationStatus.IN_PROGRESS;
    return {
      needResponse,
      facts,
      message: needResponse ? await this.adviceOn(message, context, options) : message,
      context,
    };
  }

  async continue(given: object, nextStatus: string, text: string): Promise<NegotiationPayload> {
    const status = oneOf(NegotiationStatus, nextStatus);
    if (!status) throw new NegotiationContentException('status', 'must be in-progress, agreed or rejected');
    checkText(text);
    const context = stateIn(given);
    const state = await this.store.update(context.negotiationId, (current) => {
      if (!current) throw stateError('negotiation_not_found', context, 'is unknown here, or has expired');
      if (current.status !== NegotiationStatus.IN_PROGRESS) throw ended(current);
      if (
        !isSameNegotiation(current, context) ||
        context.round !== current.round ||
        context.status !== current.status
      ) {
        throw stateError(
          'negotiation_state_conflict',
          current,
          `is at round ${current.round}, and the context is not its latest`,
        );
      }
      return { ...current, round: current.round + 1, status };
    });
    const agreesOnTask = status === NegotiationStatus.AGREED && state.negotiationType === NegotiationType.INFORMATION;
    return { ...payloadOf(state, text), ...(agreesOnTask && { [AGREED_TASK_KEY]: text }) };
  }

  private async adviceOn(message: string, { round, negotiationType }: NegotiationState, options?: LlmCallOptions) {
    const notices = NOTICES[this.settings.language];
    if (round >= ROUND_LIMIT) return notices.roundLimit;
    const isChecked = this.settings.role === 'server' && negotiationType === NegotiationType.INFORMATION;
    if (!isChecked || !this.checkCompliance) return message;
    const result = await this.checkCompliance(message, options);
    return result.success ? notices.compliant : result.failure.message;
  }
}

/** Java's SDK sends no role. */
type StatedContext = Omit<NegotiationState, 'role'> & Partial<Pick<NegotiationState, 'role'>>;

const payloadOf = (state: NegotiationState, message: string) => ({ [STATEFUL_NEGOTIATION_KEY]: { message, ...state } });

function oneOf<T extends string>(values: Record<string, T>, given: unknown): T | undefined {
  return Object.values(values).find((value) => typeof given === 'string' && value === folded(given));
}

/** Takes the context itself, or the whole metadata with it under either key. */
function stateIn(given: unknown): StatedContext {
  const invalid = (problem: string) =>
    new NegotiationProcessingException('negotiation_invalid_input', `The negotiation context ${problem}`);
  const context = isRecord(given)
    ? (given[STATEFUL_NEGOTIATION_KEY] ?? given[A2atExtension.negotiation] ?? given)
    : given;
  if (!isRecord(context)) throw invalid('is not an object');
  const { negotiationId, round } = context;
  const negotiationType = oneOf(NegotiationType, context.negotiationType);
  const status = oneOf(NegotiationStatus, context.status);
  const role = oneOf({ client: 'client', server: 'server' } as const, context.role);
  const extra = snapshot(context.extra ?? {}, 'The extra of a negotiation');
  if (typeof negotiationId !== 'string' || !negotiationId.trim() || negotiationId.length > MAX_ID_CHARS) {
    throw invalid(`needs a negotiationId of 1 to ${MAX_ID_CHARS} characters`);
  }
  if (!negotiationType) throw invalid('needs a negotiationType of information, target or feasibility');
  if (!status) throw invalid('needs a status of in-progress, agreed or rejected');
  if (!isCount(round)) throw invalid('needs a round that is an integer from 1');
  if (!role && context.role != null) throw invalid('has a role other than client or server');
  if (!isRecord(extra) || JSON.stringify(extra).length > MAX_EXTRA_CHARS) {
    throw invalid(`has an extra that is not an object of at most ${MAX_EXTRA_CHARS} characters`);
  }
  return { negotiationType, negotiationId, role, round, status, extra: extra };
}

function checkFollows(current: NegotiationState, incoming: StatedContext): void {
  if (!isSameNegotiation(current, incoming))
    throw stateError('negotiation_state_conflict', current, 'has another type or role');
  const isRepeat = incoming.round === current.round && incoming.status === current.status;
  if (isRepeat) return;
  if (current.status !== NegotiationStatus.IN_PROGRESS) throw ended(current);
  if (incoming.round !== current.round && incoming.round !== current.round + 1) {
    throw stateError(
      'negotiation_state_conflict',
      current,
      `is at round ${current.round}, so round ${incoming.round} cannot follow`,
    );
  }
}

const isSameNegotiation = (current: NegotiationState, { negotiationType, role = current.role }: StatedContext) =>
  negotiationType === current.negotiationType && role === current.role;

const ended = (state: NegotiationState) => stateError('negotiation_ended', state, `has ended as ${state.status}`);

function stateError(code: string, { negotiationId }: StatedContext, problem: string): NegotiationProcessingException {
  return new NegotiationProcessingException(code, `The negotiation ${JSON.stringify(negotiationId)} ${problem}`);
}

function checkText(text: unknown): void {
  if (typeof text !== 'string') throw new NegotiationContentException('text', 'must be a string');
}
