import { context, propagation, SpanKind, SpanStatusCode, trace, type Attributes, type Span } from '@opentelemetry/api';
import { A2atError } from '../../protocol/src/index.js';
import { histogram, SCOPE } from './instruments.js';
import { OPENAN_NAMINGS, usesOpenAnNames } from './openan-telemetry.js';

/**
 * Each operation has a span `a2at.<name>` and a histogram `a2at.<name>.duration` in seconds, unless OpenAN's names are
 * on.
 */
type Operation = 'request' | 'run' | 'step' | 'agent_call' | 'llm_call';

/** The comment on each operation is its row in the manual. */
const SPAN_KINDS: Record<Operation, SpanKind> = {
  /**
   * A request to one of the app's agents.
   * @labels `a2at.agent`, `a2at.binding`, `a2at.operation`
   */
  request: SpanKind.SERVER,
  /**
   * A run, on one replica. Its label is the workflow's id, and is empty where there is none.
   * @labels `a2at.workflow`
   * @attributes `a2at.execution_id`
   */
  run: SpanKind.INTERNAL,
  /**
   * A step, or one item, further try or undo of it. Those add `a2at.item_index`, `a2at.attempt` or `a2at.undo` to the
   * span.
   * @labels `a2at.workflow`, `a2at.step.type`
   * @attributes `a2at.step`
   */
  step: SpanKind.INTERNAL,
  /**
   * A call to an agent, to its task's end.
   * @labels `a2a.agent`, `a2a.operation`
   * @attributes `a2a.context_id`, `a2a.task_id`
   */
  agent_call: SpanKind.CLIENT,
  /**
   * One attempt at a model step.
   * @labels `a2at.llm.step`, `gen_ai.request.model`
   */
  llm_call: SpanKind.CLIENT,
};

interface ObservedWork {
  /** Values from a small set, such as an agent's name. They go on the span and on the metric. */
  readonly labels: Attributes;
  /** Ids, for the span only. Never content or credentials. */
  readonly attributes?: Attributes;
  /** Further attributes, which are recorded only under OpenAN's names. */
  readonly forOpenAn?: () => Attributes;
  /** A request's headers. The context in them is the parent, unless the app's HTTP instrumentation opened a span. */
  readonly incomingHeaders?: Readonly<Record<string, unknown>>;
}

export interface Observation {
  readonly span: Span;
  /** Marks the work as failed, for a failure that does not throw. */
  fail(code: string): void;
}

/** Runs work inside a span and records its duration. Without an OpenTelemetry SDK both are no-ops. */
export async function observe<T>(
  operation: Operation,
  { labels, attributes, forOpenAn, incomingHeaders }: ObservedWork,
  work: (observation: Observation) => Promise<T>,
): Promise<T> {
  const continuesCaller = incomingHeaders && !trace.getActiveSpan();
  const parent = continuesCaller ? propagation.extract(context.active(), incomingHeaders) : context.active();
  const options = { kind: SPAN_KINDS[operation], attributes: Object.assign({}, labels, attributes) };
  const naming = usesOpenAnNames() ? OPENAN_NAMINGS[operation] : undefined;
  const span = trace
    .getTracer(SCOPE)
    .startSpan(naming?.name(options.attributes) ?? `a2at.${operation}`, options, parent);
  const startedAt = performance.now();
  let failure: string | undefined;
  try {
    return await context.with(trace.setSpan(parent, span), () => work({ span, fail: (code) => (failure = code) }));
  } catch (error) {
    failure ??= A2atError.is(error) ? error.code : 'unexpected';
    throw error;
  } finally {
    if (failure) span.setAttribute('error.type', failure).setStatus({ code: SpanStatusCode.ERROR });
    const ms = performance.now() - startedAt;
    const outcome = failure ? { ...labels, 'error.type': failure } : labels;
    if (naming) naming.end({ span, known: { ...options.attributes, ...forOpenAn?.() }, failure, ms });
    else histogram(`a2at.${operation}.duration`, 's').record(ms / 1000, outcome);
    span.end();
  }
}

/** `traceparent` and its companions for the active span; empty without an SDK. */
export function traceHeaders(): Record<string, string> {
  const headers: Record<string, string> = {};
  propagation.inject(context.active(), headers);
  return headers;
}
