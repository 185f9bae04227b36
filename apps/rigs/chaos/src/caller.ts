import { randomUUID } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import type { ExecutionResult } from '../../../../libs/engine/src/public.js';
import type { Cluster } from './cluster.js';
import type { CountingAgents } from './counting-agents.js';
import type { Random } from './random.js';
import { runOrderOf, type PlannedWorkflow } from './workflow-plan.js';

/** As much of an A2A task as the checks read. */
export interface HostTask {
  readonly id: string;
  readonly status: {
    readonly state: string;
    readonly message?: { readonly metadata?: { readonly errorCode?: string } };
  };
  readonly artifacts?: readonly { readonly parts: readonly { readonly data?: unknown }[] }[];
}

/** What the caller of one workflow has learned so far. */
export interface Account {
  readonly plan: PlannedWorkflow;
  task?: HostTask;
  result?: ExecutionResult;
  /** Tasks that ended with `server.replica_lost` before they began a run, and were asked for again. */
  resent: number;
  /** An answer that no fault excuses. */
  problem?: string;
  isSettled: boolean;
}

interface RunAnswer<T> {
  readonly value?: T;
  readonly refusal?: string;
}

const PAUSE_MS = 250;
/** A run is also asked for now and then, since its replica may die before it tells of the end. */
const PAUSES_PER_LOOK = 60;
const REQUEST_TIMEOUT_MS = 5000;

const hasEnded = ({ status }: HostTask) => /_(COMPLETED|FAILED|CANCELED|REJECTED)$/.test(status.state);

/** Starts workflows and sees them through. Each request goes to any replica, and is repeated until one answers. */
export class Caller {
  readonly accounts: Account[] = [];

  constructor(
    private readonly cluster: Cluster,
    private readonly agents: CountingAgents,
    private readonly random: Random,
  ) {}

  start(plan: PlannedWorkflow): void {
    const account: Account = { plan, resent: 0, isSettled: false };
    this.accounts.push(account);
    void this.follow(account)
      .catch((error: Error) => (account.problem = error.message))
      .finally(() => (account.isSettled = true));
  }

  private async follow(account: Account): Promise<void> {
    const { plan } = account;
    const sighting = () => this.cluster.ledger.of(plan.id);
    if (plan.startedBy === 'task') await this.send(account);
    else await this.askRun('PUT', plan.id, runOrderOf(plan));

    let [isApproved, isCancelled] = [false, plan.fate !== 'is cancelled'];
    for (let polls = 1; !account.result || (account.task && !hasEnded(account.task)); polls++) {
      await delay(PAUSE_MS);
      const run = sighting();
      if (run?.hasWaited && !isApproved) {
        isApproved = true;
        // A repeat, or a run that has ended otherwise, is refused.
        await this.askRun('POST', `${run.runId}/approve`, {}, 'workflow.not_waiting');
      }
      if (!isCancelled && this.agents.hasReceived(plan.culprit!)) {
        isCancelled = true;
        if (account.task) await this.ask('POST', `/a2a/json/tasks/${account.task.id}:cancel`, {});
        else await this.askRun('POST', `${plan.id}/cancel`, {});
      }
      if (run && !run.hasEnded && polls % PAUSES_PER_LOOK !== 0) continue;
      if (account.task) await this.checkTask(account, run !== undefined);
      if (run) account.result = await this.askRun<ExecutionResult>('GET', run.runId);
    }
  }

  private async send(account: Account): Promise<void> {
    const parts = [{ text: JSON.stringify(runOrderOf(account.plan)) }];
    const message = { messageId: randomUUID(), role: 'ROLE_USER', parts };
    const body = { message, configuration: { returnImmediately: true } };
    account.task = (await this.ask<{ task: HostTask }>('POST', '/a2a/json/message:send', body)).task;
  }

  private async checkTask(account: Account, hasRun: boolean): Promise<void> {
    const task = (account.task = await this.ask<HostTask>(
      'GET',
      `/a2a/json/tasks/${account.task!.id}?historyLength=0`,
    ));
    const errorCode = task.status.message?.metadata?.errorCode;
    if (hasRun || !errorCode) return;
    if (errorCode !== 'server.replica_lost') throw new Error(`its task ended with ${errorCode} and began no run`);
    account.resent++;
    await this.send(account);
  }

  private async askRun<T>(method: string, path: string, body?: object, excused?: string): Promise<T | undefined> {
    const { value, refusal } = await this.ask<RunAnswer<T>>(method, `/runs/${path}`, body);
    if (refusal !== undefined && refusal !== excused) throw new Error(`${method} /runs/${path} gave ${refusal}`);
    return value;
  }

  private async ask<T>(method: string, path: string, body?: object): Promise<T> {
    for (; ; await delay(PAUSE_MS)) {
      const answer = await this.tryOnce(method, path, body);
      if (!answer || answer.status === 503) continue;
      if (answer.status >= 300) throw new Error(`${method} ${path} gave ${answer.status} ${answer.text}`);
      return JSON.parse(answer.text) as T;
    }
  }

  private async tryOnce(method: string, path: string, body: object | undefined) {
    const { serving } = this.cluster;
    if (serving.length === 0) return undefined;
    try {
      const response = await fetch(this.random.pick(serving).url + path, {
        method,
        headers: { 'content-type': 'application/json', 'a2a-version': '1.0' },
        body: body && JSON.stringify(body),
        signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
      });
      return { status: response.status, text: await response.text() };
    } catch {
      // The replica was killed or frozen.
      return undefined;
    }
  }
}
