import { randomUUID } from 'node:crypto';
import type { AgentCard } from '@a2a-js/sdk';
import { AgentLink } from '../../../../libs/agents/src/agent-link.js';
import { RemoteA2AError, type EngineClient, type EngineClientOptions } from '../../../../libs/agents/src/index.js';
import { withAbortScope } from '../../../../libs/platform/src/index.js';
import { hasCode, MessageContent } from '../../../../libs/protocol/src/index.js';
import { withClient } from '../agent-access.js';
import { ok, skip, type Outcome } from './report.js';

export interface StreamingProbe {
  readonly client: EngineClient;
  readonly card: AgentCard;
  readonly options: EngineClientOptions;
  readonly send: string | undefined;
  readonly waitMs: number;
}

/** A first event that comes with the task's end is suspicious only after a wait. */
const SUSPICIOUS_WAIT_MS = 1_000;

const BUFFERED: Outcome = {
  status: 'fail',
  code: 'doctor.buffered_stream',
  message: 'no event arrives while a task is running, so something on the way buffers streams',
  fix: 'turn response buffering and compression off for this path on the gateway; in nginx, `proxy_buffering off`.',
};
const TOO_QUICK = skip('the task ended too soon to tell; --send one that takes a few seconds');

const linkOf = ({ network }: EngineClient, agent: string) => new AgentLink(network, network.channel('task'), agent, {});

/** A2A answers a subscription with the task at once, so on a live task that first event shows whether streams flow. */
export async function checkStreaming(probe: StreamingProbe, signal: AbortSignal): Promise<Outcome> {
  const { client, card, send } = probe;
  if (!card.capabilities?.streaming) return skip('the card offers no streaming');
  const working = await client.listTasks(card.name, { state: 'TASK_STATE_WORKING', pageSize: 1, signal }).then(
    ({ tasks }) => tasks.find(({ state }) => state === 'TASK_STATE_WORKING')?.taskId,
    () => undefined,
  );
  if (working) return watch(probe, working, signal);
  if (!send) return skip('there is no live task to watch; --send <text> starts one');
  const started = await startTask(probe, send, signal);
  if (!started) return TOO_QUICK;
  const watched = watch(probe, started, signal);
  await watched.catch(() => undefined);
  const isLeft = await client.cancelTask(card.name, started).then(
    () => false,
    (error: unknown) => !hasCode(error, 'a2a.task_not_cancelable', 'a2a.task_not_found'),
  );
  const outcome = await watched;
  if (!isLeft) return outcome;
  const left = {
    code: 'doctor.task_left',
    message: `${outcome.message}; the task that was sent could not be cancelled`,
  };
  const fix = [outcome.fix, `cancel the task ${started} at the agent.`].filter(Boolean).join(' Also ');
  return outcome.status === 'fail' ? { ...outcome, fix } : { status: 'warn', ...left, fix };
}

/** Starts a task without streaming, which is under test. Resolves with its id, if the agent makes a task. */
function startTask({ card, options }: StreamingProbe, text: string, signal: AbortSignal): Promise<string | undefined> {
  const polled = { ...card, capabilities: { ...card.capabilities, streaming: false } };
  return withClient({ ...options, agentCards: [polled] }, async (client) => {
    let taskId: string | undefined;
    const message = { messageId: randomUUID(), contextId: randomUUID(), content: MessageContent.text(text) };
    await linkOf(client, card.name).send(message, {
      signal,
      onFrame(frame) {
        if (frame.$case === 'task') taskId = frame.value.id;
        return true;
      },
    });
    return taskId;
  });
}

async function watch({ client, card, waitMs }: StreamingProbe, taskId: string, parent: AbortSignal): Promise<Outcome> {
  const startedAt = performance.now();
  const isLive = async () =>
    /_(SUBMITTED|WORKING)$/.test((await client.getTask(card.name, taskId, { signal: parent })).state);
  return withAbortScope({ parents: [parent], timeoutMs: waitMs }, async (signal) => {
    try {
      await linkOf(client, card.name).subscribe(taskId, { signal, onFrame: () => true });
    } catch (error) {
      if (signal.aborted && !parent.aborted) return BUFFERED;
      if (error instanceof RemoteA2AError && !(await isLive())) return TOO_QUICK;
      throw error;
    }
    const waitedMs = performance.now() - startedAt;
    if (await isLive()) return ok('events arrive while a task is running');
    return waitedMs > SUSPICIOUS_WAIT_MS ? BUFFERED : TOO_QUICK;
  });
}
