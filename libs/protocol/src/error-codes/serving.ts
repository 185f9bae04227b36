import { answered, codes, ending, type ErrorEntry } from './entry.js';

const refusal = (status: ErrorEntry['status'], jsonRpc: number, meaning: string): ErrorEntry => ({
  meaning,
  status,
  jsonRpc,
  caller: 'refusal',
});

/** Each is `a2a.` and the `ErrorInfo` reason in lower case. Our server sends them, and our client throws them. */
export const refusalCodes = codes({
  'a2a.task_not_found': refusal(
    'NOT_FOUND',
    -32001,
    "No task has the id, or it is another caller's, or it has expired.",
  ),
  'a2a.task_not_cancelable': refusal('FAILED_PRECONDITION', -32002, 'The task has already ended.'),
  'a2a.push_notification_not_supported': refusal('FAILED_PRECONDITION', -32003, 'The agent sends nothing to webhooks.'),
  'a2a.unsupported_operation': refusal(
    'FAILED_PRECONDITION',
    -32004,
    'The agent or the task does not allow the operation. An A2A 0.3 agent, for one, cannot list tasks.',
  ),
  'a2a.content_type_not_supported': refusal(
    'INVALID_ARGUMENT',
    -32005,
    "The body is not sent as JSON, or a part's media type is not among the card's input modes.",
  ),
  'a2a.invalid_agent_response': refusal('INTERNAL', -32006, 'The agent made an answer that A2A does not allow.'),
  'a2a.extended_agent_card_not_configured': refusal('FAILED_PRECONDITION', -32007, 'The agent has no extended card.'),
  'a2a.extension_support_required': refusal(
    'FAILED_PRECONDITION',
    -32008,
    'The card requires an extension that the request does not activate.',
  ),
  'a2a.version_not_supported': refusal(
    'FAILED_PRECONDITION',
    -32009,
    'The agent does not speak the version in `A2A-Version`.',
  ),
  'a2a.json_parse': refusal('INVALID_ARGUMENT', -32700, 'The body is not JSON in UTF-8, or cannot be decompressed.'),
  'a2a.invalid_request': refusal('INVALID_ARGUMENT', -32600, 'The body is JSON, but no A2A request.'),
  'a2a.method_not_found': refusal('NOT_FOUND', -32601, 'The agent has no such method or route.'),
  'a2a.invalid_params': refusal(
    'INVALID_ARGUMENT',
    -32602,
    "A parameter, or a skill's input, is missing or wrong. The message says which.",
  ),
  'a2a.internal_error': refusal(
    'INTERNAL',
    -32603,
    "The request failed for a reason that the caller may not see. The agent's log has `REQUEST_FAILED`.",
  ),
  'a2a.unauthenticated': refusal('UNAUTHENTICATED', -32000, 'A guard wants credentials, or other ones.'),
  'a2a.permission_denied': refusal('PERMISSION_DENIED', -32000, 'A guard does not let this caller in.'),
  'a2a.payload_too_large': {
    ...refusal(
      'RESOURCE_EXHAUSTED',
      -32600,
      'The request is over `server.max-body-bytes`, or over the limits on every document.',
    ),
    http: 413,
  },
  'a2a.resource_exhausted': refusal(
    'RESOURCE_EXHAUSTED',
    -32603,
    'The agent is at a limit. Try again after `Retry-After`.',
  ),
  'a2a.unavailable': refusal(
    'UNAVAILABLE',
    -32603,
    'The agent cannot serve for the moment. Try again after `Retry-After`.',
  ),
});

export const servingCodes = codes({
  'server.busy': {
    meaning:
      'The agent is at its limit of tasks, streams or memory, or the caller has its whole share. Try again later.',
    status: 'RESOURCE_EXHAUSTED',
    caller: 'refusal',
    refusedAs: 'RESOURCE_EXHAUSTED',
  },
  'server.unavailable': {
    meaning:
      "The database or the task store cannot be reached, the agent is shutting down, or a skill's check of its input took too long. Try again later.",
    status: 'UNAVAILABLE',
    caller: 'refusal',
    refusedAs: 'UNAVAILABLE',
  },
  'agent.failed': ending(
    'The agent threw, or returned what JSON cannot carry. Its log has the cause, as `AGENT_FAILED`.',
  ),
  'http.<status>': ending(
    'The agent threw an `HttpException` with this status, from 400 to 499. The caller gets its message.',
  ),
  'agent.rejected': ending("The agent rejected a task that OpenAN's orchestration center had sent."),
  'agent.no_result': ending('An `AgentExecutor` returned without ending its task.'),
  'agent.skill_changed': ending(
    "The task's skill is gone after an update, or refuses the input that it took before. Send a new task.",
  ),
  'server.input_timeout': ending('The task waited for its caller longer than `server.input-timeout-seconds`.'),
  'server.task_too_large': ending('The task grew past `server.max-task-bytes`, or past the memory budget.'),
  'server.replica_lost': ending(
    "The task's replica died or could not store it, and no run backed the task. Send a new task.",
  ),
  'server.invalid_agent':
    'The boot stops at an agent that is declared wrongly: its class has no `handle`, skill or `execute`; two skills have one id; a skill is overridden without `@A2aSkill`; a prefix is malformed; or two agents share a prefix or a name.',
  'server.unsupported_adapter': "Nest's HTTP adapter is neither Express nor Fastify.",
  'server.unsupported_framework':
    'The boot stops because an undocumented part of Nest, Express or Node is not as this package expects. The message names the assumption. Upgrade this package, or go back to the version of the framework that worked.',
  'server.grpc_tls':
    "The gRPC port's certificate, key or CA file is missing or unusable, or the key is not the certificate's.",
  'server.grpc_listen': 'The gRPC port cannot be bound. Check `server.grpc.host` and `port`.',
  'push.target_refused': 'A webhook has no address that `server.push-notifications.allowed-targets` allows.',
  'push.rejected': 'A webhook refused an update, which is not sent again.',
  'push.unavailable':
    'A webhook answered 408, 429 or 5xx. The update is sent again, up to `max-attempts` times in all.',
});

export const storeCodes = codes({
  'store.failed': ending('The database refused a statement, a task could not be stored, or `store.url` is wrong.'),
  'store.unsuitable': "The database's encoding, or its isolation behind a pooler, will not do. The message says which.",
  'store.other_app': 'Another `store.app-name` has reserved the database. Give each app a database of its own.',
  'store.older_replica': 'A replica of an earlier format is running. Stop all such replicas, then start this release.',
  'store.newer_format': "A later release has changed the database's format. Upgrade the package.",
  'store.dbos_in_use':
    'DBOS already runs in this process, for another app with `store.url` or for your own code. There can be only one.',
});

export const consoleCodes = codes({
  'inspector.invalid_request': answered('INVALID_ARGUMENT', 'A parameter or the body of a request is wrong.'),
  'inspector.actions_disabled': answered('PERMISSION_DENIED', 'Actions are off. Set `inspector.actions-enabled`.'),
  'inspector.unauthenticated': answered('PERMISSION_DENIED', 'Actions need a guard that identifies the viewer.'),
  'inspector.cross_site': answered('PERMISSION_DENIED', 'A page of another site asked for an action.'),
  'inspector.try_not_found': answered('NOT_FOUND', 'The run has no try with that task id.'),
  'inspector.too_slow': 'A stream of events was cut, since its reader fell too far behind. Follow the run again.',
  'inspector.failed': answered('INTERNAL', "The request failed unexpectedly. The app's log has `INSPECTOR_FAILED`."),
});
