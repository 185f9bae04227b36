// nestjs-a2at/content
export { A2atError, A2atExtension, A2atMessages, MessageContent } from '../../protocol/src/index.js';
export type { A2atErrorCode, JsonObject, JsonValue, Performative, ReceivedMessage } from '../../protocol/src/index.js';
export type { A2atLogger } from '../../platform/src/index.js';
export { A2ATClient, A2atContent, A2ATServer } from './a2at-content.js';
export type { PromptTemplate } from './catalog/template-queries.js';
export {
  A2ATError,
  A2ATParamExtractionError,
  NegotiationContentException,
  NegotiationGenerationException,
  NegotiationParamExtractionException,
  NegotiationProcessingException,
} from './errors.js';
export type { ContentFailure, Failed, SlotError } from './errors.js';
export type { Language } from './language.js';
export type { LlmCallOptions, LlmMessage, LlmProvider, LlmRequest } from './llm/provider.js';
export type { FilledParamData } from './llm/verdicts.js';
export { MetadataContent } from './metadata-content.js';
export { NegotiationContext, type NegotiationContextInput } from './negotiation/context.js';
export type { ParsedNegotiation } from './negotiation/negotiation-reader.js';
export { InMemoryNegotiationStore, NegotiationStatus } from './negotiation/state-store.js';
export type {
  InMemoryNegotiationStoreOptions,
  NegotiationRole,
  NegotiationState,
  NegotiationStateStore,
} from './negotiation/state-store.js';
export { STATEFUL_NEGOTIATION_KEY, type NegotiationPayload, type ReceivedNegotiation } from './negotiation/stateful.js';
export { NegotiationAction, NegotiationConclusion, NegotiationType } from './negotiation/types.js';
export type {
  AbortContent,
  EndingContent,
  FeasibilityEndingContent,
  FeasibilityProposeContent,
  InfoEndingContent,
  InfoProposeContent,
  NegotiationAbortData,
  NegotiationEndingData,
  NegotiationItem,
  NegotiationProposeData,
  ProposeContent,
  TargetEndingContent,
  TargetProposeContent,
} from './negotiation/types.js';
export type { JsonSchema } from './schema-check.js';
export type { A2atContentOptions, LlmOptions } from './settings.js';
export type { PromptComplianceResult, PromptGenerationResult } from './tasks/task-pipelines.js';
export type { ParsedTaskPrompt, RenderOptions } from './tasks/task-prompts.js';
export type { Slots } from './tasks/task-template.js';
