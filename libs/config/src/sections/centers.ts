import {
  boolean,
  integer,
  path,
  pattern,
  seconds,
  secret,
  text,
  url,
  type Conflict,
  type ValuesOf,
} from '../setting.js';
import { dispatchSection, isShortKey, SHORT_KEY_FIX } from './dispatch.js';

const tls = {
  verifyServer: boolean("Check the center's certificate chain and host name.").or(true),
  caCertsPath: path("The CAs to trust, in place of Node's."),
  serverCertsPath: path("Servers' own certificates to trust beside the CAs. One without a name fits any host."),
  clientCertPath: path('The client certificate for mTLS.'),
  clientKeyPath: path("The client certificate's key: PEM or DER."),
  clientKeyPassword: secret('The password of an encrypted key.'),
  crlPath: path('Certificate revocation lists.'),
};

export const orchestrationSection = {
  url: url('The orchestration center.'),
  username: text('The account to log in with.'),
  password: secret("The account's password."),
  apiToken: secret('A Bearer token, in place of an account.'),
  timeoutSeconds: seconds('The deadline of a load or a report, body included.').or(30),
  searchTimeoutSeconds: seconds('The deadline of a search, which the center ranks with a language model.').or(120),
  ...tls,
  dispatch: dispatchSection,
  reporting: {
    enabled: boolean('Report the runs of workflows that were loaded from the center.').or(false),
    maxQueuedEvents: integer('Events kept while the center cannot take them, plus two for each run under way.').or(
      10_000,
    ),
    summaries: boolean(
      "Also report the first 2,048 characters of each successful task's outputs, as `result.summary`. Credentials are masked, and business data is not.",
    ).or(false),
    source: pattern('The name under which the center knows this host, if it gave it a token of its own.', {
      pattern: /^urn:openan:host:\S+$/,
      expected: 'urn:openan:host:<name>',
    }),
    token: secret("That host's token, which only reports use."),
    eventsUrl: url('Where that host reports, if not at `orchestration.url`. It ends in `/api/v1/execution-events`.'),
  },
};

export const registrySection = {
  url: url("The registry center. Its cards join the agents' cards."),
  apiToken: secret('A Bearer token.'),
  thirdParty: boolean("`url` is the center's listener for third parties. By default true with a `client-id`."),
  clientId: text("A third party's OAuth2 client, in place of a token."),
  clientSecret: secret("That client's secret."),
  scope: text('The scope to ask for, such as `registry.vendor`, which may register.'),
  register: boolean("Publish the app's own cards at start-up, and send their heartbeats.").or(false),
  timeoutSeconds: seconds('The deadline of one request, body included.').or(30),
  ...tls,
};

function tlsConflicts({ clientCertPath, clientKeyPath }: ValuesOf<typeof tls>): (Conflict | false)[] {
  return [
    !!clientCertPath && !clientKeyPath && { key: 'clientCertPath', fix: 'also set client-key-path' },
    !!clientKeyPath && !clientCertPath && { key: 'clientKeyPath', fix: 'also set client-cert-path' },
  ];
}

export function orchestrationConflicts(center: ValuesOf<typeof orchestrationSection>): (Conflict | false)[] {
  const { username, password, apiToken } = center;
  return [
    ...tlsConflicts(center),
    !!username && !password && { key: 'username', fix: 'also set password' },
    !!password && !username && { key: 'password', fix: 'also set username' },
    !!apiToken && !!(username ?? password) && { key: 'apiToken', fix: 'set this or an account, not both' },
    isShortKey(center.dispatch.key) && { key: 'dispatch.key', fix: SHORT_KEY_FIX },
    ...(center.reporting.enabled ? reportingConflicts(center) : []),
  ];
}

export const EVENTS_PATH = '/api/v1/execution-events';

function reportingConflicts({ url, reporting }: ValuesOf<typeof orchestrationSection>): (Conflict | false)[] {
  const { source, token, eventsUrl } = reporting;
  return [
    !url && !eventsUrl && { key: 'url', fix: 'set this, or turn reporting off' },
    !!token && !source && { key: 'reporting.token', fix: 'also set source' },
    !!(source ?? eventsUrl) && !token && { key: `reporting.${source ? 'source' : 'eventsUrl'}`, fix: 'also set token' },
    !!eventsUrl && !eventsUrl.endsWith(EVENTS_PATH) && { key: 'reporting.eventsUrl', fix: `end it in ${EVENTS_PATH}` },
  ];
}

export function registryConflicts(center: ValuesOf<typeof registrySection>): (Conflict | false)[] {
  const { clientId, clientSecret } = center;
  return [
    ...tlsConflicts(center),
    center.register && !center.url && { key: 'register', fix: 'also set url' },
    !!clientId && !clientSecret && { key: 'clientId', fix: 'also set client-secret' },
    !!clientSecret && !clientId && { key: 'clientSecret', fix: 'also set client-id' },
    !!clientId && !!center.apiToken && { key: 'apiToken', fix: 'set this or client-id, not both' },
  ];
}
