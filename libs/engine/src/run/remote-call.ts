import { A2A_ERROR_DOMAIN } from '@a2a-js/sdk/errors';
import { RemoteA2AError, type EngineClient } from '../../../agents/src/index.js';
import { MAX_TIMEOUT_MS, retryAfterMs } from '../../../platform/src/index.js';
import {
  A2atError,
  BusinessFailure,
  causesOf,
  hasCode,
  type AgentEvent,
  type MessageContent,
  type SendTaskOptions,
  type TaskJournal,
} from '../../../protocol/src/index.js';
import {
  NOT_SENT,
  POLICY_LIMITS,
  type ControlPoint,
  type SubtaskJob,
  type TaskRequest,
  type TryOutcome,
} from '../../../workflow/src/index.js';
import { missingCallback, outcomeOfRemote } from './failures.js';
import type { JobScope } from './job-scope.js';
import type { RunSpec } from './run-facts.js';
import type { RunHost } from './run-host.js';
import type { OpenJob } from './run-state.js';

/** A subtask that has waited this long for a slot of its agent ends with `workflow.not_sent`. */
const MAX_QUEUE_MS = POLICY_LIMITS.seconds * 1000;

export interface RemoteCallParts {
  readonly client: EngineClient;
  readonly spec: RunSpec;
  readonly host: RunHost;
  readonly open: OpenJob;
  readonly job: SubtaskJob;
  readonly scope: JobScope;
  readonly controlPoint: () => ControlPoint;
}

/**
 * One try of a subtask at an agent. It keeps the try's deadline, and can tell afterwards whether the agent may have
 * acted.
 */
export class RemoteCall {
  /** Set where the try's timeout counts from the moment of sending, so that time in a queue does not use it up. */
  private readonly sendTimeoutMs: number | undefined;
  private mayHaveTask: boolean;
  private failedCallback: string | undefined;

  constructor(private readonly parts: RemoteCallParts) {
    const { client, spec, open, job, scope } = parts;
    const seconds = job.step.policy?.timeoutSeconds;
    // A test's stand-in for the client may have nothing but `sendTask`.
    const mayQueue =
      (client as Partial<EngineClient>).network?.settingOf(job.agent, 'maxConcurrentCalls') !== undefined;
    this.sendTimeoutMs = seconds ? Math.ceil(seconds * 1000) : mayQueue || job.undoes ? spec.taskTimeoutMs : undefined;
    this.mayHaveTask = open.checkpoint !== undefined;
    if (this.sendTimeoutMs === undefined) return;
    if (this.mayHaveTask) scope.restart(this.sendTimeoutMs, open.sentAt);
    else scope.restart(spec.taskTimeoutMs);
  }

  async send(content: MessageContent, request: TaskRequest): Promise<TryOutcome> {
    const { client, spec, job, scope } = this.parts;
    const { executionId, caller, context } = spec;
    if (this.sendTimeoutMs !== undefined && !this.mayHaveTask) {
      scope.restart(MAX_QUEUE_MS, Date.now(), () => new A2atError(NOT_SENT, 'The agent had no free slot for a day'));
    }
    scope.watchDeadline();
    const result = await client.sendTask(job.agent, content, {
      signal: scope.signal,
      timeoutMs: this.sendTimeoutMs === undefined ? Math.max(1, scope.deadline - Date.now()) : MAX_TIMEOUT_MS,
      caller,
      context,
      skillHint: job.subtask.skill,
      ...this.callbacksOf(request),
      onEvent: (event) => this.onEvent(event),
      onNoTask: () => (this.mayHaveTask = false),
      correlation: { executionId, logicalTaskId: job.taskId, attempt: job.attempt },
      journal: this.journalOf(content),
    });
    return outcomeOfRemote(result);
  }

  /**
   * Says what is known after `send` threw: whether the agent may have acted, and whether the message may be sent again.
   */
  verdictOn(error: unknown): Partial<TryOutcome> {
    // The host's callback refused to answer a task that was waiting for it, so the outcome is known.
    if (BusinessFailure.findIn(error) && !hasCode(error, 'auth.provider_failed') && this.mayHaveTask) {
      return { callback: this.failedCallback ?? 'onNegotiation' };
    }
    const callback = hasCode(error, 'auth.provider_failed') ? 'AuthProvider' : this.failedCallback;
    const refusal = error instanceof RemoteA2AError ? error : undefined;
    const status = refusal?.equivalentStatus ?? 0;
    // A gateway answers 500 or 503 even where the agent took the request and then broke off. Gateways write
    // `google.rpc.Status` too, so only A2A's domain or a JSON-RPC code shows that the refusal is the agent's own.
    const isFromAgent = refusal?.domain === A2A_ERROR_DOMAIN || Number(refusal?.details.code) < 0;
    if (this.mayHaveTask || (status >= 500 && !isFromAgent)) return { outcomeUnknown: true, callback };
    const isUnreachable = causesOf(error).some((cause) =>
      hasCode(cause, 'net.unreachable', 'net.failed', 'net.timeout'),
    );
    if (status !== 429 && status !== 503 && !isUnreachable) return { callback };
    return { isRepeatable: true, retryAfterMs: retryAfterMs(refusal?.retryAfter), callback };
  }

  private onEvent(event: AgentEvent): void {
    const { host, job, scope } = this.parts;
    if (event.type === 'agent_request' && !this.mayHaveTask) {
      this.mayHaveTask = true;
      if (this.sendTimeoutMs !== undefined) scope.restart(this.sendTimeoutMs);
      scope.watchDeadline();
    }
    host.report({ kind: 'agent', job: job.ref, event });
  }

  private callbacksOf(
    task: TaskRequest,
  ): Pick<SendTaskOptions, 'onNegotiation' | 'onInputRequired' | 'onAuthRequired'> {
    const { controlPoint } = this.parts;
    const onNegotiation: SendTaskOptions['onNegotiation'] = (prompt) =>
      this.ask('onNegotiation', () => {
        const point = controlPoint();
        if (!point.onNegotiation) throw missingCallback('onNegotiation');
        return point.onNegotiation(this.requestOf(task, prompt));
      });
    let point: ControlPoint;
    try {
      point = controlPoint();
    } catch {
      // A recovered job is followed to its end even on a replica that lacks its control point.
      return { onNegotiation };
    }
    return {
      onNegotiation,
      onInputRequired:
        point.onInputRequired &&
        ((text, prompt) =>
          this.ask('onInputRequired', () => point.onInputRequired!(text, this.requestOf(task, prompt)))),
      onAuthRequired:
        point.onAuthRequired &&
        ((text, prompt) => this.ask('onAuthRequired', () => point.onAuthRequired!(text, this.requestOf(task, prompt)))),
    };
  }

  private async ask<T>(callback: string, call: () => T | PromiseLike<T>): Promise<T> {
    try {
      return await call();
    } catch (error) {
      this.failedCallback = callback;
      throw error;
    }
  }

  /** Adds the subtask and its run to the prompt that the client gives a callback. */
  private requestOf<Prompt extends { readonly remainingWait: number }>(task: TaskRequest, prompt: Prompt) {
    const { executionId, runId, workflow, caller, context } = task;
    const remainingWait = Math.max(0, Math.min(prompt.remainingWait, this.parts.scope.deadline - Date.now()));
    return Object.freeze({ executionId, runId, workflow, caller, context, task, ...prompt, remainingWait });
  }

  private journalOf(content: MessageContent): TaskJournal | undefined {
    const { host, open, job } = this.parts;
    const record = host.record?.bind(host);
    if (!record) return undefined;
    return {
      seed: job.taskId,
      recovered: open.checkpoint,
      record: (checkpoint) =>
        record({ kind: 'checkpoint', job: job.ref, checkpoint, content: open.content ? undefined : content }),
    };
  }
}
