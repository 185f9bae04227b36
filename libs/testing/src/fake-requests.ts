import { randomUUID } from 'node:crypto';
import {
  ANONYMOUS_CALLER,
  DEFAULT_MAX_ROUNDS,
  MessageContent,
  negotiationContent,
  type JsonValue,
} from '../../protocol/src/index.js';
import type {
  NegotiationRequest,
  RouteRequest,
  RunRequest,
  TaskExecutionResult,
  TaskRequest,
  WorkflowInput,
} from '../../workflow/src/index.js';

/** Short ways to fill in `workflowInput`. */
export interface FakeWorkflowInput {
  readonly runtimeIntent?: string;
  /** By step name, the outputs of that step's one subtask. */
  readonly upstream?: Readonly<Record<string, readonly JsonValue[]>>;
}

/** A request for a unit test of `onTask` or `onSelfTask`. Every field has a default. */
export function fakeTaskRequest(given: Partial<TaskRequest> & FakeWorkflowInput = {}): TaskRequest {
  const { runtimeIntent, upstream, instruction = 'Do the task', ...fields } = given;
  return {
    ...runRequest(),
    ...{ taskId: randomUUID(), stepName: 'step', agentName: 'Agent', skill: '', language: 'zh' },
    ...{ instruction, input: { text: instruction }, workflowInput: workflowInput({ runtimeIntent, upstream }) },
    ...fields,
  };
}

/** A request for a unit test of `onRoute`. `outputs` are those of the step that the edge leaves. */
export function fakeRouteRequest(
  given: Partial<RouteRequest> & FakeWorkflowInput & { readonly outputs?: readonly JsonValue[] } = {},
): RouteRequest {
  const { runtimeIntent, upstream, outputs = [], stepName = 'step', ...fields } = given;
  return {
    ...runRequest(),
    ...{ stepName, nextStep: 'next', condition: 'The condition', currentResults: [succeeded(stepName, outputs)] },
    workflowInput: workflowInput({ runtimeIntent, upstream }),
    ...fields,
  };
}

/** A request for a unit test of `onNegotiation`. `proposal` is the text of a first-round Propose. */
export function fakeNegotiationRequest(
  given: Partial<NegotiationRequest> & { readonly proposal?: string } = {},
): NegotiationRequest {
  const { proposal = 'More information is needed', task = fakeTaskRequest(), ...fields } = given;
  const { executionId, runId, workflow, caller, context, signal, agentName } = task;
  const message = negotiationContent({
    context: { id: randomUUID(), round: 1, maxRounds: DEFAULT_MAX_ROUNDS, performative: 'PROPOSE' },
    text: proposal,
    templateUri: 'Negotiation-T/information-negotiation/propose/v1',
    dialect: 'current',
  });
  return {
    ...{ executionId, runId, workflow, caller, context, signal, agentName, task },
    originalSubmission: MessageContent.text(task.instruction),
    received: { message, taskMetadata: {}, artifacts: [] },
    previousExchanges: [],
    remainingWait: 600_000,
    ...fields,
  };
}

function runRequest(): RunRequest {
  const executionId = randomUUID();
  const workflow = { id: 'workflow', name: 'Workflow' };
  const { signal } = new AbortController();
  return { executionId, runId: executionId, workflow, caller: ANONYMOUS_CALLER, context: undefined, signal };
}

function workflowInput({ runtimeIntent = '', upstream = {} }: FakeWorkflowInput): WorkflowInput {
  const upstreamResults = Object.entries(upstream).map(([stepName, outputs]) => ({
    stepName,
    taskResults: [succeeded(stepName, outputs)],
  }));
  return { runtimeIntent, upstreamResults };
}

function succeeded(taskDescription: string, outputs: readonly JsonValue[]): TaskExecutionResult {
  return {
    ...{ agentName: 'Agent', skill: '', taskId: randomUUID(), taskDescription, status: 'success', outputs },
    ...{ receivedMessages: [], error: '', errorCode: '', errorDetails: {} },
  };
}
