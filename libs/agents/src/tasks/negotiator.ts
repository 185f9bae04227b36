import { callHost } from '../../../platform/src/index.js';
import {
  A2atError,
  A2atExtension,
  BusinessFailure,
  hasResolutionDialect,
  metadataLayersOf,
  readNegotiation,
  RESOLUTION_DIALECT_KEYS,
  resolutionContent,
  type JsonObject,
  type MessageContent,
  type NegotiationContext,
  type NegotiationExchange,
  type NegotiationReply,
  type NegotiationStrategy,
  type ReceivedMessage,
} from '../../../protocol/src/index.js';
import { checkedContent } from '../content-checks.js';

/** A Propose and the host's answer to it. */
export interface Round extends NegotiationExchange {
  readonly context: NegotiationContext;
  /** Absent for a Propose in a bare message. */
  readonly taskId?: string;
}

interface NegotiatorOptions {
  readonly agent: string;
  readonly submission: MessageContent;
  readonly strategy: NegotiationStrategy | undefined;
  readonly maxExchanges: number;
}

/** The rules of Negotiation-T for one task: which Propose is new, whether it may be answered, and which answer may go. */
export class Negotiator {
  constructor(
    private readonly options: NegotiatorOptions,
    readonly rounds: Round[],
  ) {}

  /** True once the host has answered with an Abort, or with a refusal that cannot be sent. */
  get isAborted(): boolean {
    return this.lastAnswer?.context.performative === 'ABORT' || this.isUnsendable;
  }

  /**
   * True for a refusal in the `resolution-text` dialect. It must not be sent, since such an agent takes any answer for
   * consent and does the task.
   */
  get isUnsendable(): boolean {
    const answer = this.lastAnswer;
    return answer?.dialect === 'resolution-text' && answer.context.performative !== 'ACCEPT';
  }

  get lastAnswer() {
    const reply = this.rounds.at(-1)?.reply;
    return reply?.kind === 'send' ? readNegotiation([reply.content.metadata]) : undefined;
  }

  /** Throws the host's Stop, if that was its last answer. */
  throwIfStopped(): void {
    const reply = this.rounds.at(-1)?.reply;
    if (reply?.kind === 'stop') throw new BusinessFailure(reply.code, reply.reason);
  }

  isIn(received: ReceivedMessage): boolean {
    return metadataLayersOf(received).some(negotiates);
  }

  /** True if the message repeats the Propose that was answered last in its negotiation, on the same task. */
  isRepeat(received: ReceivedMessage, taskId: string | undefined): boolean {
    const round = this.rounds[this.roundOf(metadataLayersOf(received))];
    if (!round || round.taskId !== taskId) return false;
    return round === this.rounds.findLast(({ context }) => context.id === round.context.id);
  }

  /**
   * Removes answered Proposes that stand beside a later one. They linger because a task keeps its metadata and that of
   * its artifacts.
   */
  withoutOutdated(received: ReceivedMessage): ReceivedMessage {
    if (this.rounds.length === 0) return received;
    const rankOf = (layer: JsonObject) => this.roundOf([layer]) + 1 || Infinity;
    const newest = metadataLayersOf(received)
      .filter(negotiates)
      .reduce((most, layer) => Math.max(most, rankOf(layer)), 0);
    const current = (layer: JsonObject): JsonObject =>
      negotiates(layer) && rankOf(layer) < newest
        ? Object.fromEntries(Object.entries(layer).filter(([key]) => !NEGOTIATION_KEYS.includes(key)))
        : layer;
    const artifacts = received.artifacts.map((artifact) => ({ ...artifact, metadata: current(artifact.metadata) }));
    return { ...received, taskMetadata: current(received.taskMetadata), artifacts };
  }

  /** The Propose in what the agent sent, or undefined where it does not negotiate. Throws for one that breaks a rule. */
  proposeIn(received: ReceivedMessage, taskId: string | undefined): NegotiationContext | undefined {
    const context = readNegotiation(metadataLayersOf(received))?.context;
    if (!context) return undefined;
    const invalid = (problem: string) =>
      new A2atError('negotiation.invalid_metadata', `Invalid Negotiation-T message from ${this.agentName}: ${problem}`);
    const earlier = this.rounds.findLast((round) => round.context.id === context.id);
    if (context.performative !== 'PROPOSE') throw invalid(`${context.performative} came where a PROPOSE must`);
    if (context.round > context.maxRounds) throw invalid(`round ${context.round} is past maxRounds`);
    if (earlier && context.maxRounds !== earlier.context.maxRounds) throw invalid('maxRounds has changed');
    if (earlier && context.round < earlier.context.round) throw invalid('the round has gone back');
    if (earlier && context.round === earlier.context.round && taskId === undefined) {
      throw invalid('it repeats an answered Propose, and there is no task to wait on');
    }
    return context;
  }

  /** The strategy to ask. Throws where this Propose must not reach the host. */
  private strategy(needsActivation: boolean): NegotiationStrategy {
    const { submission, strategy, maxExchanges } = this.options;
    if (needsActivation && !submission.extensions.includes(A2atExtension.negotiation)) {
      const fix = 'to allow it, send content.withExtension(A2atExtension.negotiation)';
      throw new A2atError(
        'negotiation.not_activated',
        `${this.agentName} proposes on a task that did not activate Negotiation-T; ${fix}`,
      );
    }
    if (this.rounds.length >= maxExchanges) {
      throw new A2atError(
        'negotiation.budget_exhausted',
        `${this.agentName} still proposes after ${maxExchanges} replies; see max-negotiation-exchanges`,
      );
    }
    if (!strategy)
      throw new A2atError(
        'negotiation.no_handler',
        `${this.agentName} proposes, and there is no onNegotiation to answer`,
      );
    return strategy;
  }

  /** Asks the host, checks its answer and adds the round. */
  async answer(
    propose: Omit<Round, 'reply'>,
    { signal, remainingWait, onPrompt }: { signal: AbortSignal; remainingWait: number; onPrompt: () => void },
  ): Promise<NegotiationReply> {
    const { agent: agentName, submission: originalSubmission } = this.options;
    const wantsResolution = readNegotiation(metadataLayersOf(propose.received))?.dialect === 'resolution-text';
    // Callers in the `resolution-text` dialect never activate Negotiation-T, so its agents propose without that.
    const strategy = this.strategy(!wantsResolution);
    const previousExchanges = this.rounds
      .filter(({ context }) => context.id === propose.context.id)
      .map(({ received, reply }) => ({ received, reply }));
    const prompt = {
      agentName,
      originalSubmission,
      received: propose.received,
      previousExchanges,
      remainingWait,
      signal,
    };
    onPrompt();
    const wrap = (cause: unknown) =>
      new A2atError('negotiation.handler_failed', `onNegotiation failed for ${this.agentName}`, { cause });
    const answer = await callHost(() => strategy(prompt), signal, wrap);
    const checked = checkedReply(answer, propose.context);
    const reply = wantsResolution ? asResolution(checked, propose.received, originalSubmission) : checked;
    this.rounds.push({ ...propose, reply });
    return reply;
  }

  private get agentName(): string {
    return JSON.stringify(this.options.agent);
  }

  /** The index of the round that answered the Propose in this metadata, or -1. */
  private roundOf(layers: readonly JsonObject[]): number {
    try {
      const seen = readNegotiation(layers)?.context;
      if (seen?.performative !== 'PROPOSE') return -1;
      return this.rounds.findIndex(
        ({ context }) => context.id === seen.id && context.round === seen.round && context.maxRounds === seen.maxRounds,
      );
    } catch {
      // `proposeIn` reports what is wrong with it.
      return -1;
    }
  }
}

const NEGOTIATION_KEYS = [
  A2atExtension.negotiation,
  'negotiationContext',
  'templateUri',
  'template_uri',
  ...RESOLUTION_DIALECT_KEYS,
];

const negotiates = (layer: JsonObject) => A2atExtension.negotiation in layer || hasResolutionDialect(layer);

/** Rewrites the host's reply, which may be in any dialect, in the `resolution-text` dialect. */
function asResolution(reply: NegotiationReply, propose: ReceivedMessage, submission: MessageContent): NegotiationReply {
  if (reply.kind === 'stop') return reply;
  const prompt = submission.metadata[A2atExtension.task];
  const originalTask = typeof prompt === 'string' ? prompt : submission.text;
  const content = resolutionContent(propose, readNegotiation([reply.content.metadata])!, originalTask);
  return Object.freeze({ kind: 'send', content });
}

function checkedReply(reply: NegotiationReply | undefined, propose: NegotiationContext): NegotiationReply {
  const invalid = (problem: string, cause?: unknown) =>
    new A2atError('negotiation.invalid_reply', `The answer of onNegotiation ${problem}`, { cause });
  if (reply?.kind === 'stop') return reply;
  if (reply?.kind !== 'send') throw invalid('is neither NegotiationReply.send nor NegotiationReply.stop');
  const content = checkedContent(reply.content);
  if (!content.extensions.includes(A2atExtension.negotiation)) throw invalid('does not activate Negotiation-T');
  let context: NegotiationContext | undefined;
  try {
    context = readNegotiation([content.metadata])?.context;
  } catch (cause) {
    throw invalid(`is not valid. ${(cause as Error).message}`, cause);
  }
  if (!context) throw invalid('has no Negotiation-T metadata');
  if (context.performative === 'PROPOSE') throw invalid('is a Propose, where it must be Accept, Reject or Abort');
  if (context.id !== propose.id || context.round !== propose.round || context.maxRounds !== propose.maxRounds) {
    throw invalid('must keep the id, round and maxRounds of the Propose');
  }
  return Object.freeze({ kind: 'send', content });
}
