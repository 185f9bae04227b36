import { trace, type Attributes, type Span } from '@opentelemetry/api';
import { EXTENSION_BASE, isCancelCode } from '../../protocol/src/index.js';
import { counter, histogram } from './instruments.js';

// The names that OpenAN's trace view and dashboards key on.

const A2A = 'gen_ai.agent.a2a.';
const A2AT = 'gen_ai.agent.a2at.';

const NEGOTIATION_RESULTS: Readonly<Record<string, string>> = { ACCEPT: 'accepted', REJECT: 'rejected' };

const users = new Set<object>();

/**
 * Gives spans and metrics OpenAN's names, until the function that it returns is called. Like the OpenTelemetry SDK
 * that records them, this holds for the whole process.
 */
export function useOpenAnTelemetryNames(): () => void {
  const user = {};
  users.add(user);
  return () => void users.delete(user);
}

export const usesOpenAnNames = () => users.size > 0;

/** A piece of work that has ended. `known` holds its labels and attributes, under our own names. */
interface Ended {
  readonly span: Span;
  readonly known: Attributes;
  readonly failure: string | undefined;
  readonly ms: number;
}

interface Naming {
  name(known: Attributes): string;
  end(work: Ended): void;
}

/**
 * OpenAN's name for each operation. A model call is absent and keeps our name, since OpenAN has none for it. The comment
 * on each is its row in the manual, where `…` stands for `gen_ai.agent.a2at`.
 */
export const OPENAN_NAMINGS: Readonly<Partial<Record<string, Naming>>> = {
  /**
   * @span `a2at.workflow`
   * @attributes `….workflow.id` (the execution id), `….workflow.type` (the workflow's id), `….workflow.status`
   * @metrics `….workflow.duration`, `….workflow.count`
   */
  run: {
    name: () => 'a2at.workflow',
    end({ span, known, failure, ms }) {
      const type = known['a2at.workflow'] || 'unnamed';
      const labels = { [`${A2AT}workflow.type`]: type, [`${A2AT}workflow.status`]: statusOf(failure) };
      span.setAttributes({ ...labels, [`${A2AT}workflow.id`]: known['a2at.execution_id'] });
      measure('workflow', ms, labels);
    },
  },
  /**
   * @span `a2at.step.<name>`
   * @attributes `….workflow.step.name`, `….workflow.step.id`, `….workflow.step.status`, `….workflow.step.owner_agent`
   * @metrics `….step.duration`, `….step.count`
   */
  step: {
    name: (known) => `a2at.step.${String(known['a2at.step'])}`,
    end({ span, known, failure, ms }) {
      const { 'a2at.step': name, stepId, owner } = known;
      const step = `${A2AT}workflow.step.`;
      span.setAttributes({ [`${step}name`]: name, [`${step}id`]: stepId, [`${step}owner_agent`]: owner });
      span.setAttribute(`${step}status`, statusOf(failure));
      measure('step', ms, { [`${step}status`]: failure ? 'failed' : 'success', 'gen_ai.agent.name': owner });
    },
  },
  /**
   * @span By its operation, such as `GetTask`
   * @attributes `gen_ai.agent.name`, `gen_ai.agent.a2a.operation.name`. Where a message starts work, also
   * `gen_ai.agent.a2a.task_id`, `gen_ai.agent.a2a.context_id` and `….extension.name`
   */
  request: {
    name: (known) => String(known['a2at.operation']),
    end: ({ span, known }) =>
      span.setAttributes({
        [`${A2A}operation.name`]: known['a2at.operation'],
        'gen_ai.agent.name': known['a2at.agent'],
      }),
  },
  /**
   * @span By its operation. Sending a task is `SendMessage`, streamed or not
   * @attributes The same as a request
   * @metrics `gen_ai.client.operation.duration`; `….task.duration` and `….task.count`, whose `….task.type` is the
   * agent's name; `….negotiation.rounds`, `….negotiation.count`, `….notification.count`
   */
  agent_call: {
    name: operationOf,
    end({ span, known, failure, ms }) {
      const operation = { [`${A2A}operation.name`]: operationOf(known) };
      span.setAttributes({ ...operation, 'gen_ai.agent.name': known['a2a.agent'] });
      const labels = { ...operation, 'gen_ai.system': 'a2a', ...(failure && { 'error.type': failure }) };
      histogram('gen_ai.client.operation.duration', 's').record(ms / 1000, labels);
      if (known['a2a.operation'] !== 'sendTask') return;
      // A task's real type is in its prompt, which we must not record, so the agent's name stands in for it.
      measure('task', ms, { [`${A2AT}task.type`]: known['a2a.agent'], [`${A2AT}task.status`]: statusOf(failure) });
    },
  },
};

/** Puts a task's ids, and the first A2A-T extension among these, on the span of the present request or call. */
export function noteTask(taskId?: string, contextId?: string, extensions: readonly string[] = []): void {
  if (!usesOpenAnNames()) return;
  const names = extensions.flatMap(
    (uri) => /^\w+-T(?=\/)/.exec(uri.replace(EXTENSION_BASE, ''))?.[0].toLowerCase() ?? [],
  );
  trace.getActiveSpan()?.setAttributes({
    [`${A2A}task_id`]: taskId || undefined,
    [`${A2A}context_id`]: contextId || undefined,
    // Negotiation-T always accompanies another extension, and that other one says more about the task.
    [`${A2AT}extension.name`]: names.find((name) => name !== 'negotiation-t') ?? names[0],
  });
}

/** `performative` is that of our last reply, if we sent one. */
export function countNegotiation(rounds: number, performative: () => string | undefined): void {
  if (!usesOpenAnNames() || rounds === 0) return;
  const labels = { [`${A2AT}negotiation.result`]: NEGOTIATION_RESULTS[performative() ?? ''] ?? 'aborted' };
  histogram(`${A2AT}negotiation.rounds`, '{round}').record(rounds, labels);
  counter(`${A2AT}negotiation.count`).add(1, labels);
}

export function countNotification(): void {
  if (usesOpenAnNames()) counter(`${A2AT}notification.count`).add(1);
}

function measure(subject: string, ms: number, labels: Attributes): void {
  histogram(`${A2AT}${subject}.duration`, 'ms').record(ms, labels);
  counter(`${A2AT}${subject}.count`).add(1, labels);
}

const statusOf = (failure: string | undefined) =>
  !failure ? 'completed' : isCancelCode(failure) ? 'cancelled' : 'failed';

/** The A2A operation behind a method of the client. */
function operationOf(known: Attributes): string {
  const method = String(known['a2a.operation']);
  if (method === 'openNotification') return 'SendStreamingMessage';
  return /send|start/.test(method) ? 'SendMessage' : method.charAt(0).toUpperCase() + method.slice(1);
}
