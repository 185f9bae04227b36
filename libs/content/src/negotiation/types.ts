import type { NegotiationContextInput } from './context.js';

/** What a negotiation is about: missing information, the task's target, or whether the task can be done. */
export const NegotiationType = { INFORMATION: 'information', TARGET: 'target', FEASIBILITY: 'feasibility' } as const;
export type NegotiationType = (typeof NegotiationType)[keyof typeof NegotiationType];

/** How an answer to a Propose ends it. */
export const NegotiationConclusion = { ACCEPT: 'ACCEPT', REJECT: 'REJECT', ABORT: 'ABORT' } as const;
export type NegotiationConclusion = keyof typeof NegotiationConclusion;

/** What a feasibility Propose does: it asks for an evaluation, or proposes an alternative to what cannot be done. */
export const NegotiationAction = {
  REQUEST_FEASIBILITY_EVALUATION: 'REQUEST_FEASIBILITY_EVALUATION',
  PROPOSE_ALTERNATIVE_ON_FAILURE: 'PROPOSE_ALTERNATIVE_ON_FAILURE',
} as const;
export type NegotiationAction = keyof typeof NegotiationAction;

/** One entry of a list in a negotiation message. */
export interface NegotiationItem {
  /** What the entry is about, such as a slot's name. */
  readonly name: string;
  /** Its value, or in a Propose what is wanted. */
  readonly value?: string | null;
}

type Items = readonly NegotiationItem[];

/** The content of `Negotiation-T/information-negotiation/propose/v1`, which asks for missing values. */
export interface InfoProposeContent {
  /** What is asked for. */
  readonly items: Items;
  /** Whether all items are needed or any one will do, such as `AND` or `OR`. */
  readonly relationship?: string | null;
}

/** The content of `Negotiation-T/target-negotiation/propose/v1`, which asks what the task should achieve. */
export interface TargetProposeContent {
  /** What the negotiation is about. Required, unless `description` is given. */
  readonly targetNegotiationDescription?: string;
  /** @deprecated Use `targetNegotiationDescription`. */
  readonly description?: string;
  /** How the intent was understood. It is sent in round 1 only. */
  readonly intentUnderstanding?: Items | null;
  /** What has been clarified so far. It is sent from round 2 on. */
  readonly alignmentAndClarification?: Items | null;
  /** What is still unclear. */
  readonly requestForClarification?: Items | null;
  /** Asks for a go-ahead. The three lists must then be empty. */
  readonly targetConfirmRequest?: string | null;
}

/** The content of `Negotiation-T/feasibility-negotiation/propose/v1`, which asks whether something can be done. */
export interface FeasibilityProposeContent {
  /** What the negotiation is about. Required, unless `description` is given. */
  readonly feasibilityNegotiationDescription?: string;
  /** @deprecated Use `feasibilityNegotiationDescription`. */
  readonly description?: string;
  /** Picks which of the two lists is required and sent. */
  readonly action: NegotiationAction;
  /** What to evaluate. Required for `REQUEST_FEASIBILITY_EVALUATION`. */
  readonly contentsToEvaluate?: Items | null;
  /** What cannot be done, and what could be. Required for `PROPOSE_ALTERNATIVE_ON_FAILURE`. */
  readonly infeasibilityDetailsAndProposal?: Items | null;
  /** Asks for a go-ahead. The action must then be the request, and both lists empty. */
  readonly feasibilityConfirmRequest?: string | null;
}

/** The content of `Negotiation-T/information-negotiation/accept-reject/v1`. */
export interface InfoEndingContent {
  /** `ACCEPT` or `REJECT`. */
  readonly conclusion: NegotiationConclusion;
  /** The values that were asked for. The newest OpenAN expects at least one. */
  readonly items?: Items | null;
}

/** The content of `Negotiation-T/target-negotiation/accept-reject/v1`. */
export interface TargetEndingContent {
  /** `ACCEPT` or `REJECT`. */
  readonly conclusion: NegotiationConclusion;
  /** The target that is agreed. Required to accept. */
  readonly confirmedIntent?: string | null;
  /** Why none is agreed. Required to reject. */
  readonly failureReason?: string | null;
}

/** The content of `Negotiation-T/feasibility-negotiation/accept-reject/v1`. */
export interface FeasibilityEndingContent {
  /** `ACCEPT` or `REJECT`. */
  readonly conclusion: NegotiationConclusion;
  /** The outcome of the evaluation. */
  readonly feasibilitySummary: string;
}

/** The content of `Negotiation-T/common/abort/v1`, which ends a negotiation of any type. */
export interface AbortContent {
  /** May be left out. */
  readonly conclusion?: 'ABORT';
  /** Why the negotiation ends. */
  readonly terminationReason: string;
}

/** The content of a Propose of any type. */
export type ProposeContent = InfoProposeContent | TargetProposeContent | FeasibilityProposeContent;
/** The content of an Accept or a Reject of any type. */
export type EndingContent = InfoEndingContent | TargetEndingContent | FeasibilityEndingContent;

export interface NegotiationData<Content> {
  /** The negotiation's id and round. An answer keeps those of its Propose. */
  readonly context: NegotiationContextInput;
  /** The fields of the template. */
  readonly content: Content;
}

/** What `generateNegotiationProposePromptFromData` takes. */
export type NegotiationProposeData = NegotiationData<ProposeContent>;
/** What the methods that render an Accept or a Reject from data take. */
export type NegotiationEndingData = NegotiationData<EndingContent>;
/** What `generateNegotiationAbortPromptFromData` takes. */
export type NegotiationAbortData = NegotiationData<AbortContent>;

/** A message's content, told apart by `type` and `performative`. */
export type TypedNegotiation =
  | { readonly type: 'information'; readonly performative: 'PROPOSE'; readonly content: InfoProposeContent }
  | { readonly type: 'target'; readonly performative: 'PROPOSE'; readonly content: TargetProposeContent }
  | { readonly type: 'feasibility'; readonly performative: 'PROPOSE'; readonly content: FeasibilityProposeContent }
  | { readonly type: 'information'; readonly performative: 'ACCEPT' | 'REJECT'; readonly content: InfoEndingContent }
  | { readonly type: 'target'; readonly performative: 'ACCEPT' | 'REJECT'; readonly content: TargetEndingContent }
  | {
      readonly type: 'feasibility';
      readonly performative: 'ACCEPT' | 'REJECT';
      readonly content: FeasibilityEndingContent;
    }
  | { readonly type: undefined; readonly performative: 'ABORT'; readonly content: AbortContent };
