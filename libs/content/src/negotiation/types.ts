import type { NegotiationContextInput } from './context.js';

export const NegotiationType = { INFORMATION: 'information', TARGET: 'target', FEASIBILITY: 'feasibility' } as const;
export type NegotiationType = (typeof NegotiationType)[keyof typeof NegotiationType];

export const NegotiationConclusion = { ACCEPT: 'ACCEPT', REJECT: 'REJECT', ABORT: 'ABORT' } as const;
export type NegotiationConclusion = keyof typeof NegotiationConclusion;

export const NegotiationAction = {
  REQUEST_FEASIBILITY_EVALUATION: 'REQUEST_FEASIBILITY_EVALUATION',
  PROPOSE_ALTERNATIVE_ON_FAILURE: 'PROPOSE_ALTERNATIVE_ON_FAILURE',
} as const;
export type NegotiationAction = keyof typeof NegotiationAction;

export interface NegotiationItem {
  readonly name: string;
  readonly value?: string | null;
}

type Items = readonly NegotiationItem[];

export interface InfoProposeContent {
  readonly items: Items;
  /** Whether all items are needed or any one will do, such as `AND` or `OR`. */
  readonly relationship?: string | null;
}

export interface TargetProposeContent {
  readonly targetNegotiationDescription?: string;
  /** Another name for `targetNegotiationDescription`. One of the two is required. */
  readonly description?: string;
  /** Sent in round 1 only. */
  readonly intentUnderstanding?: Items | null;
  /** Sent from round 2 on. */
  readonly alignmentAndClarification?: Items | null;
  readonly requestForClarification?: Items | null;
  /** Asks for a go-ahead. The three lists must then be empty. */
  readonly targetConfirmRequest?: string | null;
}

export interface FeasibilityProposeContent {
  readonly feasibilityNegotiationDescription?: string;
  /** Another name for `feasibilityNegotiationDescription`. One of the two is required. */
  readonly description?: string;
  /** Picks which of the two lists is required and sent. */
  readonly action: NegotiationAction;
  readonly contentsToEvaluate?: Items | null;
  readonly infeasibilityDetailsAndProposal?: Items | null;
  /** Asks for a go-ahead. The action must then be the request, and both lists empty. */
  readonly feasibilityConfirmRequest?: string | null;
}

export interface InfoEndingContent {
  readonly conclusion: NegotiationConclusion;
  readonly items?: Items | null;
}

export interface TargetEndingContent {
  readonly conclusion: NegotiationConclusion;
  /** Required to accept. */
  readonly confirmedIntent?: string | null;
  /** Required to reject. */
  readonly failureReason?: string | null;
}

export interface FeasibilityEndingContent {
  readonly conclusion: NegotiationConclusion;
  readonly feasibilitySummary: string;
}

export interface AbortContent {
  readonly conclusion?: 'ABORT';
  readonly terminationReason: string;
}

export type ProposeContent = InfoProposeContent | TargetProposeContent | FeasibilityProposeContent;
export type EndingContent = InfoEndingContent | TargetEndingContent | FeasibilityEndingContent;

export interface NegotiationData<Content> {
  readonly context: NegotiationContextInput;
  readonly content: Content;
}

export type NegotiationProposeData = NegotiationData<ProposeContent>;
export type NegotiationEndingData = NegotiationData<EndingContent>;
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
