import { existsSync, readFileSync } from 'node:fs';
import { unescape } from 'node:querystring';
import { checkServerIdentity, type ConnectionOptions, type SecureVersion } from 'node:tls';
import type { ClientConfig } from 'pg';
import { A2atError } from '../../../protocol/src/index.js';

type Parameters = Partial<Record<string, string>>;

/** One way to reach one host. */
export interface Route extends ClientConfig {
  /** The protection that this route lacks, where `sslmode` lets the server decide on it. */
  readonly lacks?: 'encryption' | 'certificate-check' | 'name-check';
}

export interface DatabaseUrl {
  /** For each host in turn, the ways to reach it: one, or two where `sslmode` leaves TLS open. */
  readonly hosts: readonly (readonly Route[])[];
  /** The names of the parameters that have no effect. */
  readonly ignored: readonly string[];
}

const URL_PARTS = /^[^:]*:\/\/(?:([^/@]*(?:@[^/?@]*)*)@)?([^/?]*)(?:\/([^?]*))?(?:\?(.*))?$/;
const HOST_AND_PORT = /^(?:\[(.*)\]|([^:]*))(?::(\d*))?$/;
const THIS_MACHINE = /^(localhost|127(\.\d+){3}|::1)$/;
const DEBIAN_SOCKETS = '/var/run/postgresql';

/** The parameters that go to the `pg` driver unchanged. */
const PASSED_ON = [
  'user',
  'password',
  'options',
  'application_name',
  'fallback_application_name',
  'sslnegotiation',
  'statement_timeout',
  'lock_timeout',
  'query_timeout',
  'idle_in_transaction_session_timeout',
];
/** The parameters that a variable such as `PGHOST` gives where the URL does not. */
const FROM_ENVIRONMENT = [
  'host',
  'hostaddr',
  'port',
  'sslmode',
  'sslrootcert',
  'sslcert',
  'sslkey',
  'sslcrl',
  'channel_binding',
];
const READ_HERE = [
  'dbname',
  'connect_timeout',
  'target_session_attrs',
  'ssl',
  'uselibpqcompat',
  'sslpassword',
  'ssl_min_protocol_version',
];
/**
 * Unsupported parameters that cannot be ignored: we would then reach another server, or trust one that the URL rules
 * out.
 */
const REFUSED = ['service', 'requirepeer', 'require_auth', 'sslcrldir', 'gssencmode=require', 'requiressl=1'];

/** The `sslmode` for each value of `ssl`, which is the `pg` driver's own way to ask for TLS. */
const SSL_MODES: Parameters = { true: 'verify-full', 1: 'verify-full', 0: 'disable', false: 'disable' };

/** Reads a URL as `psql` does. No error quotes a value, since a stray character can make it part of the password. */
export function parseDatabaseUrl(url: string, env: NodeJS.ProcessEnv = process.env): DatabaseUrl {
  const given = parametersOf(url);
  const refused = REFUSED.find((each) =>
    Object.entries(given).some((pair) => [pair[0], pair.join('=')].includes(each)),
  );
  if (refused) throw urlError(`has ${refused}, which is not supported`);
  if (/^(read-only|standby)$/.test(given.target_session_attrs ?? ''))
    throw urlError('has a target_session_attrs that asks for a read-only server');

  const parameters = { ...given };
  if (given.ssl) parameters.sslmode ??= SSL_MODES[given.ssl] ?? given.ssl;
  if (asksForTls(given)) parameters.sslmode ??= 'verify-full';
  for (const name of FROM_ENVIRONMENT) parameters[name] ||= env[`PG${name.toUpperCase().replace('_', '')}`];
  if (!/^(disable|prefer|require|)$/.test(parameters.channel_binding ?? ''))
    throw urlError('needs a channel_binding of disable, prefer or require');
  const [names, addresses, ports] = [parameters.host, parameters.hostaddr, parameters.port].map((list = '') =>
    list.split(','),
  ) as [string[], string[], string[]];
  const count = Math.max(names.length, addresses.length);
  if (ports.length > 1 && ports.length !== count) throw urlError('needs one port, or one for each host');

  const common: ClientConfig = {
    ...Object.fromEntries(Object.entries(given).filter(([name]) => PASSED_ON.includes(name))),
    database: given.dbname,
    ...(parameters.channel_binding === 'require' && { enableChannelBinding: true }),
    ...(Number(given.connect_timeout) > 0 && { connectionTimeoutMillis: Number(given.connect_timeout) * 1000 }),
  };
  const hosts = Array.from({ length: count }, (_, index) => {
    const host = addresses[index] || names[index] || (existsSync(DEBIAN_SOCKETS) ? DEBIAN_SOCKETS : '/tmp');
    const port = Number(ports[ports.length > 1 ? index : 0] || 5432);
    if (!Number.isInteger(port) || port < 1 || port > 65_535) throw malformed();
    const choices = host.startsWith('/') ? [{ ssl: false }] : tlsChoices(parameters, names[index] || host);
    return choices.map((choice) => ({ ...common, host, port, ...choice }));
  });
  const known = [...PASSED_ON, ...FROM_ENVIRONMENT, ...READ_HERE];
  return { hosts, ignored: Object.keys(given).filter((name) => !known.includes(name)) };
}

function parametersOf(url: string): Parameters {
  const [whole, credentials = '', authority = '', path = '', query = ''] = URL_PARTS.exec(url) ?? [];
  // A slash in the password pushes the host into the path.
  if (!whole || (credentials ? /@.*[:/]/ : /@/).test(path)) throw malformed();
  const [user = '', ...password] = credentials.split(':');
  const hosts = authority.split(',').map((each) => HOST_AND_PORT.exec(each) ?? raise(malformed()));
  const pairs = query.split('&').filter(Boolean);
  const entries: [string, string][] = [
    ['user', user],
    ['password', password.join(':')],
    ['host', hosts.map(([, address, name]) => address ?? name).join()],
    ['port', hosts.map(([, , , port]) => port).join()],
    ['dbname', path],
    ...pairs.map((pair): [string, string] => {
      const [, name = '', value = ''] = /^([\w.%-]+)=(.*)$/.exec(pair) ?? raise(malformed());
      // URL builders write the spaces between options as `+`.
      return [name, name === 'options' ? value.replaceAll('+', ' ') : value];
    }),
  ];
  return Object.fromEntries(
    entries.filter(([, value]) => value).map(([name, value]) => [unescape(name), unescape(value)]),
  );
}

/**
 * Naming a certificate makes TLS required. This is stricter than psql, which would go on without TLS if the certificate
 * were wrong.
 */
const asksForTls = ({ sslrootcert, sslcert, sslkey, sslnegotiation }: Parameters) =>
  Boolean(sslrootcert || sslcert || sslkey || sslnegotiation === 'direct');

function tlsChoices(parameters: Parameters, hostName: string): Route[] {
  const mode = parameters.sslmode || (asksForTls(parameters) ? 'verify-full' : 'prefer');
  if (mode === 'disable') return [{ ssl: false }];
  const isOptional = mode === 'allow' || mode === 'prefer';
  if (!isOptional && !['require', 'no-verify', 'verify-ca', 'verify-full'].includes(mode))
    throw urlError('needs an sslmode of disable, allow, prefer, require, verify-ca or verify-full');
  // The driver takes `require` and `verify-ca` for `verify-full`, and URLs that were written for it rely on that.
  const isStrict = mode === 'verify-full' || (!isOptional && parameters.uselibpqcompat !== 'true');
  const ca = parameters.sslrootcert === 'system' ? undefined : fileOf(parameters, 'sslrootcert');
  const checksIssuer = mode !== 'no-verify' && (isStrict || mode === 'verify-ca' || Boolean(parameters.sslrootcert));
  // A public CA vouches for anybody, so without a CA of the user's the name is checked too.
  const checksName = isStrict || !ca;
  const ssl: ConnectionOptions = {
    ca,
    cert: fileOf(parameters, 'sslcert'),
    key: fileOf(parameters, 'sslkey'),
    crl: fileOf(parameters, 'sslcrl'),
    passphrase: parameters.sslpassword,
    minVersion: parameters.ssl_min_protocol_version as SecureVersion | undefined,
    rejectUnauthorized: checksIssuer,
    checkServerIdentity: (_, leaf) => (checksName ? checkServerIdentity(hostName, leaf) : undefined),
  };
  if (!isOptional) return [{ ssl }];
  if (!parameters.sslmode && THIS_MACHINE.test(hostName)) return [{ ssl }, { ssl: false }];
  const choices: Route[] = [
    { ssl, lacks: !checksIssuer ? 'certificate-check' : checksName ? undefined : 'name-check' },
    { ssl: false, lacks: 'encryption' },
  ];
  return mode === 'allow' ? choices.reverse() : choices;
}

function fileOf(parameters: Parameters, name: string): string | undefined {
  const path = parameters[name];
  try {
    return path ? readFileSync(path, 'utf8') : undefined;
  } catch (error) {
    throw urlError(`has an ${name} that cannot be read (${(error as NodeJS.ErrnoException).code})`);
  }
}

const urlError = (problem: string) => new A2atError('store.failed', `a2at.store.url ${problem}`);
const malformed = () => urlError('is not a valid URL; percent-encode its password');

function raise(error: Error): never {
  throw error;
}
