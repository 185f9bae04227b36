import type { EngineClient } from '../../../../libs/agents/src/index.js';
import { RegistryClient } from '../../../../libs/centers/src/index.js';
import { executePsop } from '../../../../libs/engine/src/index.js';
import { readTextFile } from '../../../../libs/platform/src/index.js';
import { A2atError } from '../../../../libs/protocol/src/index.js';
import { parseWorkflow, warningsOf, type Workflow, type WorkflowEvent } from '../../../../libs/workflow/src/index.js';
import { clientOptionsOf, withClient, withNamedAgents, type CallFlags } from '../agent-access.js';
import { oneLine, usageError, type Session } from '../session.js';
import { settingsOf } from '../settings.js';
import { failuresOf, labelOf, plannedLineOf, rehearsed, withMocks, withoutPauses } from './rehearsal.js';
import { controlPointOf, localStepsOf, type RouteFlags } from './run-decisions.js';
import { itemsOf, remoteAgentsOf, type ItemFlags } from './run-items.js';
import { printValues } from './send.js';

interface RunFlags extends CallFlags, RouteFlags, ItemFlags {
  readonly card?: readonly string[];
  readonly intent?: string;
  readonly fail?: readonly string[];
}

type Work<T> = (client: EngineClient) => Promise<T>;

export async function run(session: Session, file: string, flags: RunFlags): Promise<boolean> {
  const { signal, logger } = session;
  const psop = parseWorkflow(readTextFile(file), file);
  for (const { path, message } of warningsOf(psop)) session.warn(`warn  ${file}: ${path}: ${message}`);
  if (!flags.mock) checkFitForRealAgents(psop, flags);
  const items = itemsOf(psop, flags);
  const decisions = controlPointOf(psop, items, flags);
  const controlPoint = flags.mock ? rehearsed(decisions, failuresOf(psop, items, flags.fail)) : decisions;
  const policies = flags.mock ? withoutPauses(psop) : undefined;
  const agents = remoteAgentsOf(psop, items);
  const execute = async (engineClient: EngineClient) => {
    // A missing card or a refused login is found before any agent has been given work.
    for (const agent of agents) {
      const card = await engineClient.getAgentCard(agent, { signal });
      await engineClient.network.authenticator.headersFor({ agent, card, signal });
    }
    const onEvent = progressPrinter(session, psop, flags);
    const runtimeIntent = flags.intent;
    return executePsop({ psop, policies, controlPoint, engineClient, runtimeIntent, signal, logger, onEvent });
  };
  const result = await (flags.mock ? withMocks(session, agents, execute) : withRealAgents(session, flags, execute));

  session.emit({ type: 'result', ...result });
  for (const [step, results] of Object.entries(result.stepOutputs)) {
    session.print(`== ${oneLine(step)}`);
    printValues(session, Object.values(results).flat());
  }
  if (result.undo) session.print(`Undone: ${result.undo.done.length}, not undone: ${result.undo.failed.length}`);
  if (!result.success)
    throw new A2atError(result.errorCode ?? 'workflow.execution_failed', result.error ?? 'The run failed');
  return true;
}

function checkFitForRealAgents({ steps }: Workflow, { fail }: RunFlags): void {
  if (fail) throw usageError('--fail needs --mock');
  const undone = steps.find(({ policy }) => policy?.undo)?.name;
  if (undone === undefined) return;
  throw usageError(`Only the app's onUndo knows how to undo ${JSON.stringify(undone)}. Rehearse it with --mock`);
}

async function withRealAgents<T>(session: Session, flags: RunFlags, work: Work<T>): Promise<T> {
  if (flags.card) return withNamedAgents(session, flags.card, flags, work);
  const settings = settingsOf(session);
  const options = clientOptionsOf(session, settings, flags);
  const { url } = settings.registry;
  const cardSource = url
    ? new RegistryClient({ ...settings.registry, url, proxy: settings.proxy, logger: session.logger })
    : undefined;
  try {
    return await withClient({ ...options, cardSource }, work);
  } finally {
    await cardSource?.close();
  }
}

function progressPrinter(session: Session, psop: Workflow, { mock, fail }: RunFlags) {
  // A plain workflow's outputs already show what each agent was sent.
  const showsMessages = mock && (fail || psop.steps.some(({ policy, next }) => policy || next.some(({ on }) => on)));
  const localSteps = localStepsOf(psop);
  let startedAt: number | undefined;
  return (event: WorkflowEvent) => {
    startedAt ??= event.timestamp;
    session.emit(event);
    const planned = showsMessages && plannedLineOf(event, localSteps);
    if (planned) session.print(planned);
    const line = progressLineOf(event);
    if (line) session.progress(`[${(event.timestamp - startedAt).toFixed(1)}s] ${line}`);
  };
}

export function progressLineOf({ type, data }: WorkflowEvent): string | undefined {
  switch (type) {
    case 'step_start':
      return `${data.step}: started`;
    case 'agent_status_update':
      return data.text && !data.isFinal ? `${data.step}: ${data.agent}: ${data.text}` : undefined;
    case 'task_response':
      return `${data.undo ? 'undo ' : ''}${labelOf(data)}: ${data.agent || 'host'}: ${data.status}${data.success ? '' : `: ${data.error} [${data.errorCode}]`}`;
    case 'step_complete':
      return `${data.step}: done`;
    case 'route_decision':
      return data.conditional
        ? `${data.step}: ${data.allowed ? 'takes' : 'does not take'} the edge to ${data.next}`
        : undefined;
    case 'error':
      return data.step === undefined ? undefined : `${data.step}: failed`;
    default:
      return undefined;
  }
}
