import type { Task } from '@a2a-js/sdk';
import { AbortScope, Backoff, log, withAbortScope } from '../../../platform/src/index.js';
import { A2atError, hasCode, isInterruptedState, isTerminalState, messageOf } from '../../../protocol/src/index.js';
import type { AgentLink, FrameListener } from '../agent-link.js';
import { isTransient, refusalStatusOf } from '../remote-error.js';
import type { TaskView } from './task-view.js';

const POLLS = { firstMs: 20, growth: 1.5 };
const FIRST_RETRY_MS = 100;
/** How long reads may meet an error of the agent's own, such as a 500, before its task is given up. */
const AGENT_FAULT_MS = 10_000;
/** Refused logins are repeated only a few times, since an agent may lock the account after some wrong passwords. */
const MAX_REFUSED_LOGINS = 3;

/** Follows one task by its stream, by subscribing again and by polling. It only reads, so it may try again freely. */
export class TaskFollower {
  private canSubscribe = true;
  /** A subscription began without a snapshot, so events may be missing. */
  private hasGap = false;
  private hasReattached = false;
  /** True if the view was last updated from the agent's stored task, which needs no confirming. */
  private isStored = false;

  constructor(
    private readonly link: AgentLink,
    private readonly view: TaskView,
    private readonly isSettled: () => boolean,
  ) {}

  /**
   * Applies the frames of one request until the task settles or the response ends. When a stream goes quiet, it stays
   * open and the task is polled beside it, since a gateway may hold back or lose the rest of the stream.
   */
  async listen(
    open: (listener: FrameListener) => Promise<void>,
    signal: AbortSignal,
    afterFrame: (isSnapshot: boolean) => void,
  ): Promise<void> {
    const scope = new AbortScope({ parents: [signal] });
    let frames = 0;
    let overtaken = false;
    const apply: FrameListener['onFrame'] = (frame, bytes) => {
      frames++;
      this.view.apply(frame, bytes);
      this.isStored = frame.$case === 'task';
      afterFrame(this.isStored);
      return frame.$case !== 'artifactUpdate' && this.isSettled();
    };
    const probe = async () => {
      const before = frames;
      const task = await this.lookUp(scope.signal);
      const state = task?.status?.state;
      if (!task || frames !== before || !(isTerminalState(state) || isInterruptedState(state))) return;
      overtaken = apply({ $case: 'task', value: task }, 0);
      if (overtaken) scope.abort(new A2atError('net.closed', 'The task has settled'));
    };
    let probing: Promise<unknown> | undefined;
    const quiet = setInterval(() => {
      probing ??= probe()
        .catch(() => undefined)
        .finally(() => (probing = undefined));
    }, this.link.network.settings.quietStreamSeconds * 1000);
    try {
      await open({ signal: scope.signal, onFrame: (frame, bytes) => (quiet.refresh(), apply(frame, bytes)) });
    } catch (error) {
      if (!overtaken) throw error;
    } finally {
      clearInterval(quiet);
      scope.dispose();
      if (probing) scope.abort(new A2atError('net.closed', 'The stream has ended'));
    }
  }

  /** Returns once the task has settled. A lost connection is tried again until the signal aborts. */
  async follow(signal: AbortSignal): Promise<void> {
    const { taskId } = this.view;
    if (taskId === undefined) return;
    const pauses = new Backoff({ ...POLLS, maxMs: this.link.network.settings.taskPollIntervalMillis });
    while (!this.isSettled()) {
      await pauses.wait(signal);
      const hadNews = await this.subscribe(taskId, signal);
      if (!this.isSettled()) await this.persistently(() => this.poll(taskId, signal), signal);
      if (hadNews) pauses.reset();
    }
    if (this.isStored || !this.view.hasEnded) return;
    if (this.hasGap) await this.persistently(() => this.poll(taskId, signal), signal);
    else if (this.hasReattached || this.view.artifacts.mayHoldRepeats) await this.confirmArtifacts(taskId, signal);
  }

  async poll(taskId: string, signal: AbortSignal): Promise<void> {
    this.view.apply({ $case: 'task', value: await this.link.getTask(taskId, signal) });
    this.isStored = true;
    this.hasGap = false;
  }

  /** Repeats a read for as long as its failure may be temporary. */
  async persistently<T>(read: () => Promise<T>, signal: AbortSignal): Promise<T> {
    const { network, fields } = this.link;
    const { taskPollIntervalMillis, requestTimeoutSeconds } = network.settings;
    const backoff = new Backoff({ firstMs: FIRST_RETRY_MS, maxMs: taskPollIntervalMillis });
    let refusedLogins = 0;
    let faultsEndAt: number | undefined;
    const isWorthRetrying = (error: unknown) => {
      if (isTransient(error)) return true;
      if (isRefusedLogin(error)) return ++refusedLogins < MAX_REFUSED_LOGINS;
      if (!isAgentFault(error)) return false;
      faultsEndAt ??= performance.now() + Math.min(AGENT_FAULT_MS, requestTimeoutSeconds * 1000);
      return performance.now() < faultsEndAt;
    };
    for (let isFirst = true; ; isFirst = false) {
      try {
        return await read();
      } catch (error) {
        signal.throwIfAborted();
        if (!isWorthRetrying(error)) throw error;
        if (isFirst) log(network.logger, 'warn', 'AGENT_READ_FAILED', { ...fields(), error: messageOf(error) });
        await backoff.wait(signal, error);
      }
    }
  }

  /**
   * Subscribes to the task, and returns true if that brought more than a snapshot. A failure is not thrown, since the
   * caller polls next.
   */
  private async subscribe(taskId: string, signal: AbortSignal): Promise<boolean> {
    if (!this.canSubscribe || this.view.awaitsMove || !(await this.link.streams(signal))) return false;
    let frames = 0;
    try {
      await this.listen(
        (listener) => this.link.subscribe(taskId, listener),
        signal,
        (isSnapshot) => {
          if (frames++ === 0) this.hasGap = !isSnapshot;
          this.hasReattached = true;
        },
      );
    } catch (error) {
      signal.throwIfAborted();
      if (hasCode(error, 'remote.response_too_large')) throw error;
      this.canSubscribe = isTransient(error) || isRefusedLogin(error) || isAgentFault(error);
    }
    return frames > 1;
  }

  /**
   * Corrects the artifacts by the agent's stored task, where chunks may have come twice. If that task cannot be read,
   * the streamed artifacts stay.
   */
  private async confirmArtifacts(taskId: string, parent: AbortSignal): Promise<void> {
    const timeoutMs = this.link.network.settings.cancelTimeoutSeconds * 1000;
    const stored = await withAbortScope({ parents: [parent], timeoutMs }, (signal) =>
      this.link.getTask(taskId, signal),
    ).catch(() => undefined);
    if (stored?.id === taskId && stored.status?.state === this.view.state)
      this.view.artifacts.correct(stored.artifacts);
  }

  private async lookUp(signal: AbortSignal): Promise<Task | undefined> {
    const { contextId = '' } = this.link.ids;
    const taskId = this.view.taskId ?? (await this.link.findTask(contextId, signal))?.id;
    return taskId === undefined ? undefined : this.link.getTask(taskId, signal);
  }
}

const isRefusedLogin = (error: unknown) => refusalStatusOf(error) === 401 || hasCode(error, 'auth.login_failed');
const isAgentFault = (error: unknown) => refusalStatusOf(error) === 500 || hasCode(error, 'a2a.internal_error');
