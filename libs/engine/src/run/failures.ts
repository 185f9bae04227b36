import { redactText, redactValue } from '../../../platform/src/index.js';
import { A2atError, BusinessFailure, isHistoryCode, type SendMessageResult } from '../../../protocol/src/index.js';
import { NO_DETAILS, TaskResult, type SubtaskOutcome, type TryOutcome } from '../../../workflow/src/index.js';

export const EXECUTION_FAILED = 'workflow.execution_failed';

const MAX_CODE_LENGTH = 256;

/** The codes in which the client wraps what a callback threw. */
const CALLBACK_CODES = ['negotiation.handler_failed', 'agent.handler_failed', 'auth.provider_failed'];

/** True for an error that neither this package nor the host raised on purpose. */
export function isUnexpected(error: unknown): boolean {
  return (!A2atError.is(error) || CALLBACK_CODES.includes(error.code)) && !BusinessFailure.findIn(error);
}

/**
 * Turns an error into a failed outcome. Of a foreign error it gives only the class name, since the text may hold a
 * secret.
 */
export function outcomeOfError(error: unknown): SubtaskOutcome {
  try {
    const business = BusinessFailure.findIn(error);
    if (business) return TaskResult.failure(business.code, business.message, business.details);
    if (!A2atError.is(error)) {
      return TaskResult.failure(EXECUTION_FAILED, (error as object | undefined)?.constructor?.name || 'Error');
    }
    const [message, details] = [redactText(error.message), redactValue(error.details)];
    return isHistoryCode(error.code)
      ? TaskResult.failure(error.code, message, details)
      : TaskResult.failure(EXECUTION_FAILED, message, { ...details, cause: error.code });
  } catch (unusable) {
    // The error was a BusinessFailure with no code, or with details that are not JSON.
    return TaskResult.failure(EXECUTION_FAILED, A2atError.is(unusable) ? unusable.message : 'Error');
  }
}

export function outcomeOfRemote(result: SendMessageResult): TryOutcome {
  const { success, outputs, receivedMessages } = result;
  const agentCode = success ? undefined : receivedMessages.at(-1)?.message?.metadata.errorCode;
  return {
    success,
    outputs: Object.freeze([...outputs]),
    receivedMessages: Object.freeze([...receivedMessages]),
    error: success ? '' : (result.error ?? result.state ?? 'The remote task failed'),
    errorCode: success ? '' : (result.errorCode ?? 'remote.task_failed'),
    errorDetails: result.errorDetails ?? NO_DETAILS,
    ...(typeof agentCode === 'string' && agentCode && { agentCode: redactText(agentCode).slice(0, MAX_CODE_LENGTH) }),
  };
}

export function missingCallback(name: string): A2atError {
  return new A2atError(EXECUTION_FAILED, `The control point has no ${name}`);
}

export function wrongAnswer(callback: string, expected: string): A2atError {
  return new A2atError(EXECUTION_FAILED, `${callback} must return ${expected}`);
}
