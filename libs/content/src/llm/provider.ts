import type { JsonSchema } from '../schema-check.js';

/** One message of a request to a model. */
export interface LlmMessage {
  /** Who speaks. */
  readonly role: 'system' | 'user';
  /** The message's text. */
  readonly content: string;
}

/** What an `LlmProvider` is asked. */
export interface LlmRequest {
  /** The step that asks, such as `slot_extraction`. */
  readonly step: string;
  /** One system message, and then one user message. */
  readonly messages: readonly LlmMessage[];
  /** What the answer must fit. The messages state it too. */
  readonly schema: JsonSchema;
  /** Aborts at the attempt's deadline, and when the caller gives up. */
  readonly signal: AbortSignal;
}

/** A model of any kind. It makes one attempt: deadlines, retries and checking the answer are done for it. */
export interface LlmProvider {
  /** The model's answer, which should be one JSON object. */
  complete(request: LlmRequest): string | Promise<string>;
}

/** The options of a method that calls a model. */
export interface LlmCallOptions {
  /** Stops the call, and any wait between attempts. The call then rejects with the signal's coded reason. */
  readonly signal?: AbortSignal;
}

/** How a step can fail. Each public method reports these under codes of its own. */
export const LlmCode = {
  notConfigured: 'llm.not_configured',
  failed: 'llm.invocation_failed',
  notJson: 'llm.response_invalid',
  offSchema: 'llm.response_off_schema',
} as const;

export const everyLlmCodeAs = (code: string) => Object.fromEntries(Object.values(LlmCode).map((own) => [own, code]));
