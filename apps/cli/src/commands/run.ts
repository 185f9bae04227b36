import type { EngineClient } from '../../../../libs/agents/src/index.js';
import { RegistryClient } from '../../../../libs/centers/src/index.js';
import { executePsop } from '../../../../libs/engine/src/index.js';
import { readTextFile } from '../../../../libs/platform/src/index.js';
import { A2atError } from '../../../../libs/protocol/src/index.js';
import { ScriptedAgent } from '../../../../libs/testing/src/scripted-agent.js';
import { parseWorkflow, type Workflow, type WorkflowEvent } from '../../../../libs/workflow/src/index.js';
import { clientOptionsOf, withClient, withNamedAgents, type CallFlags } from '../agent-access.js';
import { oneLine, type Session } from '../session.js';
import { settingsOf } from '../settings.js';
import { controlPointOf, type RouteFlags } from './run-decisions.js';
import { printValues } from './send.js';

interface RunFlags extends CallFlags, RouteFlags {
  readonly card?: readonly string[];
  readonly intent?: string;
}

type Work<T> = (client: EngineClient) => Promise<T>;

export async function run(session: Session, file: string, flags: RunFlags): Promise<boolean> {
  const { signal, logger } = session;
  const psop = parseWorkflow(readTextFile(file), file);
  const controlPoint = controlPointOf(psop, flags);
  const agents = remoteAgentsOf(psop);
  const execute = async (engineClient: EngineClient) => {
    // A missing card or a refused login is found before any agent has been given work.
    for (const agent of agents) {
      const card = await engineClient.getAgentCard(agent, { signal });
      await engineClient.network.authenticator.headersFor({ agent, card, signal });
    }
    const onEvent = progressPrinter(session);
    return executePsop({ psop, controlPoint, engineClient, runtimeIntent: flags.intent, signal, logger, onEvent });
  };
  const result = await (flags.mock ? withMocks(session, agents, execute) : withRealAgents(session, flags, execute));

  session.emit({ type: 'result', ...result });
  for (const [step, results] of Object.entries(result.stepOutputs)) {
    session.print(`== ${oneLine(step)}`);
    printValues(session, Object.values(results).flat());
  }
  if (!result.success)
    throw new A2atError(result.errorCode ?? 'workflow.execution_failed', result.error ?? 'The run failed');
  return true;
}

function remoteAgentsOf({ steps }: Workflow): string[] {
  const remote = steps.filter(({ type }) => type !== 'SelfLoop');
  return [...new Set(remote.flatMap(({ subtasks }) => subtasks.map(({ agent }) => agent)))];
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

/** No setting is read, so nothing can reach a real agent. */
async function withMocks<T>(session: Session, names: readonly string[], work: Work<T>): Promise<T> {
  const agents: ScriptedAgent[] = [];
  try {
    for (const name of names) {
      agents.push(await ScriptedAgent.start({ name, script: ({ text }) => `${name} (mock) did: ${oneLine(text)}` }));
    }
    const protocolLog = { enabled: session.options.verbose };
    return await withClient({ agentCards: agents.map(({ card }) => card), protocolLog, logger: session.logger }, work);
  } finally {
    await Promise.all(agents.map((agent) => agent.close()));
  }
}

function progressPrinter(session: Session): (event: WorkflowEvent) => void {
  let startedAt: number | undefined;
  return (event) => {
    startedAt ??= event.timestamp;
    session.emit(event);
    const line = progressLineOf(event);
    if (line) session.progress(`[${(event.timestamp - startedAt).toFixed(1)}s] ${line}`);
  };
}

function progressLineOf({ type, data }: WorkflowEvent): string | undefined {
  switch (type) {
    case 'step_start':
      return `${data.step}: started`;
    case 'agent_status_update':
      return data.text && !data.isFinal ? `${data.step}: ${data.agent}: ${data.text}` : undefined;
    case 'task_response':
      return `${data.step}: ${data.agent || 'host'}: ${data.status}${data.success ? '' : `: ${data.error} [${data.errorCode}]`}`;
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
