import type { EngineClient } from '../../../../libs/agents/src/index.js';
import { isRecord, MessageContent } from '../../../../libs/protocol/src/index.js';
import { ScriptedAgent, type AgentScript } from '../../../../libs/testing/src/scripted-agent.js';
import {
  TaskResult,
  type ControlPoint,
  type Policies,
  type TaskRequest,
  type Workflow,
  type WorkflowEvent,
} from '../../../../libs/workflow/src/index.js';
import { withClient } from '../agent-access.js';
import { oneLine, usageError, type Session } from '../session.js';
import type { Items } from './run-items.js';

const MAX_AGENTS = 500;
const MAX_SHOWN_CHARS = 200;
const FAILURE = 'Failed as --fail asks';

/** The control point of a `--mock` run: it adds the failures that were asked for, and undoes. */
export function rehearsed(
  point: Required<Pick<ControlPoint, 'onTask' | 'onSelfTask'>>,
  failureOf: Failures,
): ControlPoint {
  return {
    ...point,
    async onTask(request) {
      const [content, mockFailure] = [await point.onTask(request), failureOf(request)];
      return mockFailure ? MessageContent.of({ parts: content.parts, metadata: { mockFailure } }) : content;
    },
    onSelfTask(request) {
      const code = failureOf(request);
      return code ? TaskResult.failure(code, FAILURE) : point.onSelfTask(request);
    },
  };
}

/** Gives the code with which a subtask is to fail. */
type Failures = (request: TaskRequest) => string | undefined;

/** A step fails with the first code that it retries, so that its tries are rehearsed too. */
export function failuresOf({ steps }: Workflow, items: Items, flags: readonly string[] = []): Failures {
  const rules = flags.map((flag) => {
    const named = steps.filter(({ name }) => flag === name || flag.startsWith(`${name}:`));
    const [step] = named.sort((a, b) => b.name.length - a.name.length);
    if (!step?.subtasks.length) throw usageError(`--fail ${JSON.stringify(flag)} names no step that has subtasks`);
    const item = flag === step.name ? undefined : flag.slice(step.name.length + 1);
    const index = item === undefined ? undefined : indexOf(item, items.get(step.name) ?? []);
    if (index === -1) throw usageError(`${JSON.stringify(step.name)} has no item ${JSON.stringify(item)}`);
    return { step: step.name, index, code: step.policy?.retry?.on[0] ?? 'mock.failed' };
  });
  return ({ stepName, itemIndex }) =>
    rules.find(({ step, index = itemIndex }) => step === stepName && index === itemIndex)?.code;
}

/** By its index from 0, or else by its value or that of one of its fields. */
function indexOf(name: string, items: readonly unknown[]): number {
  if (/^\d+$/.test(name) && Number(name) < items.length) return Number(name);
  return items.findIndex((item) => (isRecord(item) ? Object.values(item) : [item]).map(String).includes(name));
}

/** The same retries, with no pause between them. */
export function withoutPauses({ steps }: Workflow): Policies {
  const retried = steps.filter(({ policy }) => policy?.retry);
  return Object.fromEntries(
    retried.map(({ name, policy }) => [name, { retry: { ...policy!.retry, delaySeconds: 0, maxDelaySeconds: 0 } }]),
  );
}

/** No setting is read, so nothing can reach a real agent. */
export async function withMocks<T>(
  session: Session,
  names: readonly string[],
  work: (client: EngineClient) => Promise<T>,
): Promise<T> {
  if (names.length > MAX_AGENTS) throw usageError(`--mock stands in for at most ${MAX_AGENTS} agents`);
  const agents: ScriptedAgent[] = [];
  try {
    for (const name of names) agents.push(await ScriptedAgent.start({ name, script: scriptOf(name) }));
    const protocolLog = { enabled: session.options.verbose };
    return await withClient({ agentCards: agents.map(({ card }) => card), protocolLog, logger: session.logger }, work);
  } finally {
    await Promise.all(agents.map((agent) => agent.close()));
  }
}

function scriptOf(name: string): AgentScript {
  return (task) => {
    const errorCode = task.message.metadata.mockFailure;
    if (!errorCode) return `${name} (mock) did: ${oneLine(task.text)}`;
    return task.fail(MessageContent.of({ parts: [{ text: FAILURE }], metadata: { errorCode } }));
  };
}

/** Such as `apply[2] try 3`. */
export function labelOf({ step, itemIndex, attempt = 1 }: { step: string; itemIndex?: number; attempt?: number }) {
  return `${step}${itemIndex === undefined ? '' : `[${itemIndex}]`}${attempt > 1 ? ` try ${attempt}` : ''}`;
}

/** The line for a message that would be sent, or for an undo in the host. */
export function plannedLineOf({ type, data }: WorkflowEvent, localSteps: ReadonlySet<string>): string | undefined {
  if (type === 'task_request' && data.undo && localSteps.has(data.step))
    return `undo  ${oneLine(labelOf(data))} in the host`;
  if (type !== 'agent_request') return undefined;
  const content = data.content.parts.map((part) => part.text ?? JSON.stringify(part.data)).join(' ');
  const shown = content.length > MAX_SHOWN_CHARS ? `${content.slice(0, MAX_SHOWN_CHARS)}…` : content;
  return `${data.undo ? 'undo' : 'send'}  ${oneLine(`${labelOf(data)} to ${data.agent}: ${shown}`)}`;
}
