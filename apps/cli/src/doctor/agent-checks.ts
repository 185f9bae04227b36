import { randomUUID } from 'node:crypto';
import type { AgentCard } from '@a2a-js/sdk';
import { AgentLink } from '../../../../libs/agents/src/agent-link.js';
import { RemoteA2AError, type EngineClient, type EngineClientOptions } from '../../../../libs/agents/src/index.js';
import type { ClientTls } from '../../../../libs/net/src/index.js';
import { withClient } from '../agent-access.js';
import { hasCode } from '../../../../libs/protocol/src/index.js';
import { checkConnection, checkReach } from './connection-checks.js';
import { Examination, ok, skip, type Outcome, type Report } from './report.js';
import { checkStreaming } from './streaming-check.js';

export interface AgentAccess {
  readonly options: EngineClientOptions;
  readonly tls: ClientTls;
  /** The text of a task that may be sent. */
  readonly send?: string;
}

export function checkAgent(report: Report, card: AgentCard, { options, tls, send }: AgentAccess): Promise<void> {
  const { name: agent } = card;
  const examination = new Examination(report, `agent ${agent}`, 'agents');
  const own = { ...options, cards: [], agentCards: [card] };
  return withClient(own, async (client) => {
    const { network } = client;
    let [url, binding] = ['', ''];
    const hasEndpoint = await examination.check('card', async () => {
      const preferred = network.settingOf(agent, 'preferredProtocol');
      const { offered } = await network.channel('task').endpointOf(card, preferred);
      ({ url, protocolBinding: binding } = offered);
      if (binding === 'GRPC' && !url.includes('://')) url = `https://${url}`;
      const version = offered.protocolVersion.startsWith('0') ? ', in A2A 0.3' : '';
      return ok(`${binding} at ${new URL(url).host}${new URL(url).pathname}${version}`);
    });
    const logIn = async (signal: AbortSignal) => {
      const { secrets } = await network.authenticator.headersFor({ agent, card, signal });
      return secrets.length > 0 ? ok('logged in') : skip('the card requires no login');
    };
    const answers =
      hasEndpoint &&
      // gRPC's TLS shows in its first call.
      (await (binding === 'GRPC'
        ? checkReach(examination, new URL(url), tls)
        : checkConnection(examination, new URL(url), tls))) &&
      (await examination.check('login', logIn)) &&
      (await examination.check('api', (signal) => checkApi(client, agent, signal)));
    if (!answers) return;
    if (
      binding === 'HTTP+JSON' &&
      !(await examination.check('routes', (signal) => checkRoutes(client, agent, own, signal)))
    )
      return;
    // Its own wait for an event takes the usual deadline, and the requests around it need time too.
    const probe = { client, card, options: own, send, waitMs: report.timeoutMs };
    await examination.check('streaming', (signal) => checkStreaming(probe, signal), 3 * report.timeoutMs);
  });
}

/** An A2A reason shows that the request reached the agent itself, and not just a gateway. */
function isFromAgent(error: unknown): boolean {
  const status = error instanceof RemoteA2AError && error.reason ? (error.equivalentStatus ?? 400) : undefined;
  return status !== undefined && status !== 401 && status !== 403 && status !== 429 && (status < 500 || status === 501);
}

async function checkApi(client: EngineClient, agent: string, signal: AbortSignal): Promise<Outcome> {
  try {
    await client.listTasks(agent, { pageSize: 1, signal });
    return ok('the agent lists its tasks');
  } catch (error) {
    if (!(error instanceof RemoteA2AError) || error.equivalentStatus === 401) throw error;
  }
  // Not every agent can list.
  await client.getTask(agent, randomUUID(), { signal }).catch((error: unknown) => {
    if (!isFromAgent(error)) throw error;
  });
  return ok('the agent answers, though it does not list its tasks');
}

/** Subscribing to a task that does not exist is the one action that changes nothing. */
async function actionArrives(client: EngineClient, agent: string, signal: AbortSignal): Promise<boolean> {
  const link = new AgentLink(client.network, client.network.channel('task'), agent, {});
  try {
    await link.subscribe(randomUUID(), { signal, onFrame: () => true });
    return true;
  } catch (error) {
    if (signal.aborted) throw error;
    // The JS SDK at 0.3 fails while it refuses a stream, which also shows that the request arrived.
    return isFromAgent(error) || hasCode(error, 'remote.no_response', 'a2a.internal_error');
  }
}

async function checkRoutes(
  client: EngineClient,
  agent: string,
  options: EngineClientOptions,
  signal: AbortSignal,
): Promise<Outcome> {
  const style = client.network.settingOf(agent, 'actionStyle');
  if (await actionArrives(client, agent, signal)) return ok(`${style} routes reach the agent`);
  const other = style === 'colon' ? 'slash' : 'colon';
  const otherArrives = await withClient({ ...options, actionStyle: other, perAgent: {} }, (second) =>
    actionArrives(second, agent, signal),
  );
  if (otherArrives) {
    const fix = `set agents.action-style to ${other}, or for this agent alone under agents.per-agent.`;
    return { status: 'fail', code: 'doctor.action_style', message: `only ${other} routes reach the agent`, fix };
  }
  return {
    status: 'warn',
    code: 'doctor.no_action_route',
    message: 'tasks/{id}:subscribe reaches the agent neither with a colon nor with a slash',
    fix: 'have the gateway forward every path under the prefix; `a2at send` shows whether tasks get through.',
  };
}
