import { answered, codes, ending } from './entry.js';

/** Also the values of `signal.reason.code`. */
export const abortCodes = codes({
  'workflow.cancelled': ending(
    'Somebody asked to stop: by a cancel, by an aborted signal, or by leaving a Notification-T stream. Remote tasks are cancelled.',
  ),
  'workflow.timeout': ending(
    'The deadline of a run, a subtask, a wait, a call or a turn passed. Remote tasks are cancelled.',
  ),
  'app.shutdown': ending('The app or the client closed, and nobody goes on with the work. Remote tasks are cancelled.'),
  'app.handover':
    'The work goes on in another replica, or when its parked run wakes. Remote tasks are left running. Let this error pass.',
});

export const workflowCodes = codes({
  'workflow.invalid': answered(
    'INVALID_ARGUMENT',
    'The PSOP is broken, has a role that is not bound to an agent, or gets a policy for a step that it lacks. `details.problems` lists the faults of a PSOP.',
  ),
  'workflow.unknown_key': 'A warning of `a2at validate`: the PSOP has a key that has no effect.',
  'workflow.not_found': answered('NOT_FOUND', 'No workflow has the id or fits the intent.'),
  'workflow.no_source': 'There is nowhere to look for a workflow. Set `orchestration.url` or `workflow.local-enabled`.',
  'workflow.invalid_options': answered(
    'INVALID_ARGUMENT',
    'An option of a run, a filter, a page token or an actor is wrong, or `resend` names no work of unknown outcome.',
  ),
  'workflow.invalid_control_point': 'A control point is declared wrongly. The message names its class.',
  'workflow.unknown_control_point':
    "The app has no control point of the run's name. It may have been renamed while the run was stored.",
  'workflow.missing_callback': 'A policy needs `onItems` or `onUndo`, and the control point lacks it.',
  'workflow.invalid_result': 'An argument of `TaskResult` is wrong.',
  'workflow.invalid_items':
    'The items of a `for_each` step are no list or too many, or one names no agent in its `agent_from` field.',
  'workflow.step_failed': "The run's code when a step failed. The step's own code is in the history.",
  'workflow.execution_failed':
    'A subtask failed for any other reason, such as an unknown agent or a callback that threw. `errorDetails.cause` may have a finer code.',
  'workflow.not_sent': 'A deadline passed before the subtask was sent, so the agent has nothing.',
  'workflow.sleep_past_deadline': '`sleepUntil` names a time after the deadline.',
  'workflow.duplicate_key': 'Two subtasks waited under one key. Give each a key of its own.',
  'workflow.too_large': "The run's outputs passed the memory budget.",
  'workflow.busy': ending('`workflow.max-live-runs` runs are in progress. Try again later.', {
    toldAs: 'Too many workflows are in progress; try again later',
  }),
  'workflow.ambiguous_rejoin': ending(
    'After an update, a resumed `handle` asks for a run that it may or may not have begun. No run was started. Let the error pass; a `runId` prevents it.',
    {
      toldAs: 'The agent was updated, and cannot tell which of its work had begun',
    },
  ),
  'workflow.closed': 'The runner has closed. Ask another replica.',
  'workflow.run_not_found': answered('NOT_FOUND', "No run has the id, or it is another caller's."),
  'workflow.ambiguous_run': answered(
    'ABORTED',
    "Several callers' runs have the id. Name the caller, or use the execution id.",
  ),
  'workflow.not_waiting': answered('ABORTED', 'Nothing waits under the key, or the wait was answered or has expired.'),
  'workflow.not_retryable': answered(
    'ABORTED',
    'The run has not failed, was cancelled, or was refused before its first step; or a retry that resends less came first.',
  ),
  'workflow.outcome_unknown': answered(
    'ABORTED',
    'The retry would fail for work of unknown outcome. Look at the agents, then name `details.taskIds` in `resend`.',
  ),
  'workflow.indexing': "An earlier release's runs were still being read after 10 s. Ask again.",
  'workflow.unknown_rules':
    'A later release stored the run, under rules that this one does not know. Upgrade this replica.',
  'workflow.unknown_fact':
    'A later release stored a fact of the run that this one does not know. Upgrade this replica.',
});
