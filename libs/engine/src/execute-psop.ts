import { EngineClient, type EngineClientOptions } from '../../agents/src/index.js';
import { callSafely, defaultLogger, logError } from '../../platform/src/index.js';
import { A2atError } from '../../protocol/src/index.js';
import type {
  ControlPoint,
  ExecutionResult,
  Workflow,
  WorkflowDefinition,
  WorkflowEvent,
} from '../../workflow/src/index.js';
import type { RunOptions } from './runner-options.js';
import { WorkflowRunner } from './workflow-runner.js';

/**
 * Give `agentCards` with any of the client's other options, and the client is closed afterwards; or give a ready
 * `engineClient` with none of them.
 */
export interface ExecutePsopOptions
  extends
    Partial<EngineClientOptions>,
    Pick<RunOptions, 'lang' | 'signal' | 'onEvent' | 'context' | 'caller' | 'timeoutMs' | 'policies'> {
  /** A definition, or its JSON or YAML text. */
  readonly psop: Workflow | WorkflowDefinition | string;
  /** Writes the messages and makes the decisions. */
  readonly controlPoint: ControlPoint;
  /** A client of your own, which is left open. */
  readonly engineClient?: EngineClient;
  /** Callbacks read it as `workflowInput.runtimeIntent`. */
  readonly runtimeIntent?: string;
  /** The deadline of one subtask or route decision. By default the client's `sendTimeoutSeconds`. */
  readonly taskTimeoutSeconds?: number;
  /** Awaited before the `close` event. What it throws is logged and changes nothing. */
  readonly onFinish?: (result: ExecutionResult, events: readonly WorkflowEvent[]) => unknown;
}

/**
 * Runs one workflow in this process, without Nest. An invalid, failed or cancelled one resolves with `success: false`.
 * For run ids, waits for a person or a center, make a `WorkflowRunner`.
 */
export async function executePsop(options: ExecutePsopOptions): Promise<ExecutionResult> {
  const { psop, controlPoint, engineClient, runtimeIntent, taskTimeoutSeconds, onFinish, onEvent, ...others } = options;
  const { lang, signal, context, caller, timeoutMs, policies, logger = defaultLogger, ...clientOptions } = others;
  const given = Object.entries(clientOptions).flatMap(([name, value]) => (value === undefined ? [] : name));
  if (!psop || !controlPoint) throw invalid('executePsop needs a psop and a controlPoint');
  if (engineClient && given.length > 0) {
    throw invalid(`With an engineClient, ${given.join(', ')} would be ignored; give them to that client`);
  }
  const ownClient = given.length > 0 ? new EngineClient({ agentCards: [], ...clientOptions, logger }) : undefined;
  const events: WorkflowEvent[] = [];
  let close: WorkflowEvent | undefined;
  try {
    const runner = new WorkflowRunner({
      ...{ engineClient: engineClient ?? ownClient, controlPoints: { default: controlPoint } },
      ...{ taskTimeoutSeconds, logger, maxReplayedEvents: 1 },
    });
    const result = await runner.run({
      ...(typeof psop === 'string' ? { workflowText: psop } : { workflow: psop }),
      ...{ intent: runtimeIntent, lang, signal, context, caller, timeoutMs, policies },
      onEvent(event) {
        if (event.type === 'close') return (close = event);
        if (onFinish) events.push(event);
        return onEvent?.(event);
      },
    });
    try {
      await onFinish?.(result, events);
    } catch (error) {
      logError(logger, 'LISTENER_FAILED', error);
    }
    if (onEvent) callSafely(logger, 'LISTENER_FAILED', onEvent, close!);
    return result;
  } finally {
    await ownClient?.close();
  }
}

const invalid = (message: string) => new A2atError('workflow.invalid_options', message);
