import { A2atError, type A2atErrorCode, type A2atErrorOptions, type JsonObject } from '../../protocol/src/index.js';

/** What is wrong with one slot or parameter. */
export type SlotError = {
  /** The slot or parameter. Empty where the error concerns none in particular. */
  readonly slotName: string;
  /** Such as `missing_required`. */
  readonly code: A2atErrorCode;
  /** What is wrong, in words. */
  readonly message: string;
};

export interface ContentErrorOptions extends A2atErrorOptions {
  readonly errors?: readonly SlotError[];
}

/** Content could not be generated, checked or read. A caller's mistake is a NegotiationContentException instead. */
export class A2ATError extends A2atError {
  override name = 'A2ATError';
  /** Empty where the failure concerns no slot in particular. */
  readonly errors: readonly SlotError[];

  constructor(code: A2atErrorCode, message: string, { errors = [], details, cause }: ContentErrorOptions = {}) {
    super(code, message, { cause, details: errors.length > 0 ? { ...details, errors } : details });
    this.errors = errors;
  }
}

/** A negotiation message could not be processed, or a stateful negotiation is unknown, at another round or over. */
export class NegotiationProcessingException extends A2ATError {
  override name = 'NegotiationProcessingException';
}

/** A method could not generate a negotiation message. */
export class NegotiationGenerationException extends NegotiationProcessingException {
  override name = 'NegotiationGenerationException';
}

/** A validation method rejected a message, or could not extract its parameters. */
export class A2ATParamExtractionError extends A2ATError {
  override name = 'A2ATParamExtractionError';
  /** What the model read from a message that was then rejected, unchecked. */
  readonly params?: JsonObject = this.details.params as JsonObject | undefined;
}

/** An `A2ATParamExtractionError` for a negotiation message. */
export class NegotiationParamExtractionException extends A2ATParamExtractionError {
  override name = 'NegotiationParamExtractionException';
}

/** A mistake in the calling code. `field` names the argument, such as `templateUri` or `context.id`. */
export class NegotiationContentException extends A2atError {
  override name = 'NegotiationContentException';

  constructor(
    readonly field: string,
    problem: string,
    options: { cause?: unknown } = {},
  ) {
    super('negotiation_content_invalid', `${field} ${problem}`, { ...options, details: { field } });
  }
}

/** Why a method that reports instead of throwing did not succeed. */
export interface ContentFailure {
  /** An error code, such as `llm_required` or `slot_validation_error`. */
  readonly code: A2atErrorCode;
  /** What went wrong, in words. */
  readonly message: string;
  /**
   * `scenario` or `generation` for `generateTaskPrompt`; `prompt_parse`, `generation`, `slot_extraction` or
   * `slot_validation` for `checkTaskPrompt`; and `parse` for the parse methods.
   */
  readonly stage: string;
  /** What is wrong with each slot, where the failure concerns slots. */
  readonly errors: readonly SlotError[];
}

/** The result of a method that reports its failure instead of throwing it. */
export interface Failed {
  readonly success: false;
  /** Why it did not succeed. */
  readonly failure: ContentFailure;
}

export function failed(stage: string, code: string, message: string, errors: readonly SlotError[] = []): Failed {
  return { success: false, failure: { code, message, stage, errors } };
}

export const needsLlm = (reason: string) =>
  failed('parse', 'llm_required', `Only an LLM can read this text: ${reason}`);

export function describeErrors(summary: string, errors: readonly SlotError[]): string {
  const entries = errors.map(({ slotName, message }) => (slotName ? `${slotName}: ${message}` : message));
  return entries.length > 0 ? `${summary} (${entries.join('; ')})` : summary;
}

export function slotValidationError(errors: readonly SlotError[]): A2ATError {
  return new A2ATError('slot_validation_error', describeErrors('Slots are missing or invalid', errors), { errors });
}

/** Gives a failure the class, and the code, that the public method promises. Any other error passes unchanged. */
export function recast(error: unknown, As: typeof A2ATError, codes: Readonly<Record<string, string>> = {}): unknown {
  if (!(error instanceof A2ATError)) return error;
  const { code, message, errors, details, cause } = error;
  return new As(codes[code] ?? code, message, { errors, details, cause });
}
