import {
  boolean,
  choice,
  integer,
  locations,
  map,
  object,
  path,
  pattern,
  seconds,
  secret,
  url,
  type Conflict,
  type ValuesOf,
} from '../setting.js';

const actionStyle = choice('`message:send`, or `message/send` for gateways that refuse a colon.', ['colon', 'slash']);
const preferredProtocol = choice('The binding to use where a card offers it.', ['HTTP+JSON', 'JSONRPC', 'GRPC']);
const maxConcurrentCalls = integer(
  'Tasks in progress on one agent at a time; with a store, from all replicas together. Further ones wait their turn.',
);
const recoveryResendEnabled = boolean(
  'After a crash in mid-send, send again if the agent lists no such task. If false, fail with `remote.outcome_unknown`.',
);
const contextIdFrom = choice(
  "Who makes a new context's id. With `agent`, a crash in mid-send fails with `remote.outcome_unknown`.",
  ['client', 'agent'],
);

/** The agents that the app calls. */
export const agentsSection = {
  cards: locations('Card files, folders of them, and agent URLs.'),
  cardRefreshSeconds: seconds(
    'The age at which a card from a URL or the registry is fetched again, unless its cache headers say sooner.',
  ).or(300),
  cardKeysPath: path('A JWKS file. With it, a card from a URL or the registry must be signed by one of its keys.'),
  credentialsPath: path("The agents' credentials file."),
  credentials: object<Record<string, unknown>>("The credentials file's content, in its place."),
  credentialEncryptionKey: pattern('The key of `enc:` values.', {
    pattern: /^[0-9a-f]{64}$/i,
    expected: 'exactly 64 hex digits, as `a2at keygen` prints',
    secret: true,
  }),
  sslVerify: boolean(
    "Check an agent's certificate chain. If false, the host name is still checked over HTTP, and gRPC goes in plain text.",
  ).or(true),
  caCertsPath: path("The CAs to trust, in place of Node's."),
  serverCertsPath: path("Servers' own certificates to trust beside the CAs. One without a name fits any host."),
  clientCertPath: path('The client certificate for mTLS.'),
  clientKeyPath: path("The client certificate's key: PEM or DER."),
  clientKeyPassword: secret('The password of an encrypted key.'),
  crlPath: path('Certificate revocation lists.'),
  actionStyle: actionStyle.or('colon'),
  preferredProtocol,
  sendTimeoutSeconds: seconds('The deadline of a whole call, with its negotiation and any wait for its turn.').or(600),
  requestTimeoutSeconds: seconds('The deadline of one get, list, cancel or card request.').or(30),
  cancelTimeoutSeconds: seconds(
    'How long to try to find, and then to cancel, the remote task of a call that failed.',
  ).or(5),
  taskPollIntervalMillis: integer('The longest pause between polls. The first pauses are shorter.', 100).or(2000),
  quietStreamSeconds: seconds("After this long without an event, ask for the task's state beside its stream.").or(30),
  recoveryWaitSeconds: seconds("How long a dead replica's request may still be on its way to an agent.").or(5),
  recoveryResendEnabled: recoveryResendEnabled.or(true),
  contextIdFrom: contextIdFrom.or('client'),
  maxResponseBytes: integer("The size of one answer, one stream event, and a task's artifacts together.").or(
    64 * 1024 * 1024,
  ),
  maxConcurrentCalls,
  notificationIdleTimeoutSeconds: seconds('The silence that ends a subscription. 0 is never.', 0).or(0),
  notificationAckTimeoutSeconds: seconds("How long to wait for a subscription's first event.").or(300),
  maxNegotiationExchanges: integer('Replies to Proposes within one task.').or(3),
  perAgent: map('Other values for single agents, by card name.', {
    cardUrl: url("Where this agent's card is. After a 401 it is asked for with this agent's credentials."),
    actionStyle,
    preferredProtocol,
    maxConcurrentCalls,
    recoveryResendEnabled,
    contextIdFrom,
  }),
};

export function agentsConflicts(agents: ValuesOf<typeof agentsSection>): (Conflict | false)[] {
  const hasCert = agents.clientCertPath !== undefined;
  const hasKey = agents.clientKeyPath !== undefined;
  return [
    hasCert && !hasKey && { key: 'clientCertPath', fix: 'also set client-key-path' },
    hasKey && !hasCert && { key: 'clientKeyPath', fix: 'also set client-cert-path' },
    agents.credentials !== undefined &&
      agents.credentialsPath !== undefined && { key: 'credentials', fix: 'set this or credentials-path, not both' },
  ];
}

/** Cancelling the tasks that an earlier process left on the agents. */
export const taskCleanupSection = {
  enabled: boolean("At start-up, cancel every live task that the agents show to the app's identity.").or(false),
  failFast: boolean('Stop the boot when the cleanup fails.').or(true),
  pageSize: integer('Tasks per list request.', 1, 100).or(100),
  maxTasks: integer('Live tasks per agent. More is a failure.').or(1000),
};

export const protocolLogSection = {
  enabled: boolean('Log each request to an agent and its answer, redacted, at debug level.').or(false),
  includeBody: boolean('Log bodies too.').or(true),
  maxBodyChars: integer('The most that is logged of one body or stream event.').or(100_000),
};
