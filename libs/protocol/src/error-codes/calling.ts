import { codes, ending } from './entry.js';

export const callingCodes = codes({
  'a2a.<reason>': 'The agent refused the request with an `ErrorInfo` reason of its own, here in lower case.',
  'a2a.http.<status>':
    'The agent or a gateway refused the request and gave no reason. A gRPC status counts as its HTTP equivalent.',
  'a2a.remote_error': 'The agent answered with a JSON-RPC error of an unknown code.',
  'a2a.task_failed': 'In a result: the task ended as `FAILED`.',
  'a2a.task_canceled': 'In a result: the task ended as `CANCELED`.',
  'a2a.task_rejected': 'In a result: the task ended as `REJECTED`.',
  'a2a.unsupported_task_state':
    "The task is in an unknown state, or in `AUTH_REQUIRED` with no `onAuthRequired`. `details.question` has the agent's words.",
  'agent.unsupported_interaction': ending(
    "The task is in `INPUT_REQUIRED`, with no Propose and no `onInputRequired`. `details.question` has the agent's words. OpenAN's orchestration center gets this code when its host asks it a question.",
  ),
  'agent.handler_failed': '`onInputRequired` or `onAuthRequired` threw. See `cause`.',
  'agent.too_many_questions': 'The agent went on asking past the limit of one call.',
  'agent.unknown': 'No card has the name. The message lists the known names.',
  'agent.no_interface': 'The card has no interface, or no version of A2A, that the client speaks.',
  'agent.no_streaming': 'The card does not offer streaming, which a subscription needs.',
  'agent.invalid_request': 'A task id, a state or an option of the call is wrong. Nothing was sent.',
  'agent.invalid_limit': "The limit given for a conversation's messages is out of range.",
  'agent.client_closed': 'The call came after `close()`.',
  'agent.stale_checkpoint':
    'A send was held back, since its record in the store had grown too old. The client records it again and sends.',
  'card.unavailable': "A card's URL or source failed. See `cause`.",
  'card.invalid': 'A card is malformed or lacks what is needed, or two cards have one name.',
  'card.untrusted':
    'No key in `agents.card-keys-path` signed a fetched card. A lookup by name gives this as the cause of `card.unavailable`.',
  'card.invalid_key': 'A signing key or a JWKS file cannot be used.',
  'remote.no_response': "The agent's answer ended without an A2A event.",
  'remote.invalid_response': 'The answer is not A2A, or is nested too deep.',
  'remote.response_too_large':
    'The answer is over `agents.max-response-bytes`, the limits on every document, or the memory budget.',
  'remote.outcome_unknown':
    'The agent may or may not have the message. Look at the agent before you send it again; `details` has the `contextId` and `messageId`.',
  'remote.task_failed': 'The task did not succeed, and its result has no finer code.',
  'notification.ack_timeout':
    "A subscription's first event did not come within `agents.notification-ack-timeout-seconds`.",
  'notification.idle_timeout': 'A subscription was silent for `agents.notification-idle-timeout-seconds`.',
  'cleanup.failed': 'The cleanup of tasks failed. Its `cause` says why.',
  'cleanup.too_many_tasks': 'An agent has more live tasks than `task-cleanup.max-tasks`.',
});

export const messageCodes = codes({
  'content.invalid_part':
    'A part has not exactly one of `text`, `data`, `url` and `raw`, or a value is no content. Build it with `MessageContent`.',
  'content.invalid_extension': 'An extension is named by something that is no URI.',
  'extension.not_activated': "The content lacks the extension's URI in `extensions`.",
  'extension.missing_metadata': 'The content activates an extension, but has no `metadata` under its URI.',
  'extension.not_declared': "The agent's card does not declare an extension that the content activates.",
  'extension.required': 'The card requires an extension that the content does not activate.',
  'negotiation.not_activated': 'The agent sent a Propose on a task that did not activate Negotiation-T.',
  'negotiation.invalid_metadata':
    "A message's Negotiation-T metadata is missing or breaks a rule, or it is no Propose where one is needed.",
  'negotiation.unsupported_dialect':
    'The peer negotiates in an older dialect, such as `Negotiation-T/NL/v1`. It must use `Negotiation-T/v1`.',
  'negotiation.no_handler': 'The agent sent a Propose, and there is no `onNegotiation` to answer it.',
  'negotiation.handler_failed': '`onNegotiation` threw. See `cause`.',
  'negotiation.invalid_reply': 'The answer of `onNegotiation` breaks a rule. It was not sent.',
  'negotiation.budget_exhausted': 'The agent sent more Proposes than `agents.max-negotiation-exchanges`.',
  'negotiation.aborted': ending('The caller sent an Abort. Its result has this code even if the agent then completes.'),
  'negotiation.no_agreement': ending('The rounds of a negotiation ran out.'),
});

export const connectionCodes = codes({
  'net.unreachable': 'No connection could be made. Check the address and the firewall.',
  'net.tls': "The TLS handshake failed. `details.reason` is Node's code, such as `CERT_REVOKED`.",
  'net.failed': "The connection broke. Python's servers refuse a missing or unknown client certificate in this way.",
  'net.timeout': 'One request took longer than its deadline.',
  'net.too_large': 'An answer is over its limit.',
  'net.closed': 'The client is closed, or has no more use for the answer.',
  'net.proxy_refused': 'The forward proxy refused the tunnel. `details.proxyStatus` is its status.',
  'tls.invalid': 'A TLS file cannot be used, or the TLS settings contradict each other.',
  'credentials.invalid': 'The credentials file is wrong at the place that the message names.',
  'credentials.invalid_key': 'The encryption key is missing, or is not 64 hex digits. `a2at keygen` makes one.',
  'credentials.undecryptable': 'An `enc:` value was encrypted with another key, or is damaged.',
  'auth.missing_credentials':
    "No security requirement of the card can be met. Add the agent's login to the credentials file, or give an `AuthProvider`.",
  'auth.untrusted_token_url':
    "A fetched card names a login at another origin, or metadata under TLS names one without TLS. If you trust it, put its `token_url` in the agent's credentials.",
  'auth.login_failed':
    'A login was refused, with `details.httpStatus`; or gave no usable token; or failed on the network, with `details.reason`.',
  'auth.provider_failed':
    "An auth provider threw. `cause` has that error's redacted message and stack, and none of its fields. An `A2atError` passes as it is.",
  'auth.invalid_header': 'A credential holds what a header or a cookie cannot carry.',
  'auth.header_conflict': 'Two sources of credentials give different values for one header.',
  'auth.invalid_token': 'A Bearer token is missing, or cannot be sent in a header.',
  'auth.out_of_scope':
    "The token of an orchestration center's account was asked for a URL outside that center's PSOP API.",
});

export const centerCodes = codes({
  'center.invalid_argument': 'An argument is wrong. Nothing was sent.',
  'center.unauthorized':
    'The center answered 401. Check the token or the account. This and each refusal below has `details.httpStatus`, and `details.retryAfter` where the center sent one.',
  'center.forbidden': 'The center answered 403.',
  'center.not_found':
    'The center answered 404. A registry from before heartbeats and the feed of changes answers both in this way.',
  'center.conflict': 'The center answered 409: the card is there already, or the registry is full.',
  'center.rate_limited': 'The center answered 429.',
  'center.rejected': 'The center answered with another 4xx.',
  'center.unavailable': 'The center answered 5xx.',
  'center.redirected': 'The center answered 3xx. No redirect is followed, so set `url` to the final address.',
  'center.invalid_response': "The answer was a success with another body, such as a gateway's page.",
  'center.ambiguous': '`get` found the name in several organizations. Name one.',
  'dispatch.refused':
    'The message may not choose or bring a workflow. Check `orchestration.dispatch`, and `DISPATCH_PROOF_REFUSED` in the log.',
  'dispatch.invalid':
    "The center's snapshot is no JSON string or is of another id, the id is blank, or the revision differs.",
});
