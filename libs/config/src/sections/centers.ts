import { boolean, integer, path, seconds, secret, text, url, type Conflict, type ValuesOf } from '../setting.js';
import { dispatchSection, isShortKey, SHORT_KEY_FIX } from './dispatch.js';

const tls = {
  verifyServer: boolean("Check the center's certificate chain and host name.").or(true),
  caCertsPath: path("The CAs to trust, in place of Node's."),
  serverCertsPath: path("Servers' own certificates to trust beside the CAs, whatever names they hold."),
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
    maxQueuedEvents: integer('Events kept while the center cannot take them.').or(10_000),
  },
};

export const registrySection = {
  url: url("The registry center. Its cards join the agents' cards."),
  apiToken: secret('A Bearer token.'),
  register: boolean("Publish the app's own cards at start-up.").or(false),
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
    center.reporting.enabled && !center.url && { key: 'url', fix: 'set this, or turn reporting off' },
  ];
}

export function registryConflicts(center: ValuesOf<typeof registrySection>): (Conflict | false)[] {
  return [...tlsConflicts(center), center.register && !center.url && { key: 'register', fix: 'also set url' }];
}
