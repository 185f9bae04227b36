import { execFile } from 'node:child_process';
import { dirname, join } from 'node:path';
import { realpathSync } from 'node:fs';
import { inspect, promisify } from 'node:util';
import { findPrograms, LocalPostgres } from '../../apps/rigs/local-servers/src/index.js';
import { parseDatabaseUrl } from '../../libs/durable/src/database/database-url.js';
import { Database } from '../../libs/durable/src/database/index.js';
import { DurableStore } from '../../libs/durable/src/index.js';
import { WorkflowRunner } from '../../libs/engine/src/index.js';
import { TestCa } from '../../libs/testing/src/certificates.js';
import { recordingLogger } from '../spec-support/logger.js';
import { DatabaseProxy, describeWithPostgres } from '../spec-support/postgres.js';

const PASSWORD = 'zq+zq?zq#zq:zq';
const WHO = `SELECT concat_ws(' ', current_user, current_database(), inet_server_port(), ssl) AS who
  FROM pg_stat_ssl WHERE pid = pg_backend_pid()`;
const ACCESS = `local all all scram-sha-256
  hostssl all certified 127.0.0.1/32 cert
  hostssl all trusted 127.0.0.1/32 trust
  hostssl all clear 127.0.0.1/32 password
  hostnossl all tls_only 127.0.0.1/32 reject
  hostssl all plain_only 127.0.0.1/32 reject
  host all all 127.0.0.1/32 scram-sha-256\n`;

describeWithPostgres('a database URL', () => {
  let ca, otherCa, secure, plain, psql, places;

  beforeAll(async () => {
    const { initdb } = findPrograms(['initdb']);
    psql = join(dirname(realpathSync(initdb)), 'psql');
    [ca, otherCa] = await Promise.all([TestCa.create(), TestCa.create()]);
    const [{ cert, key }, client] = [
      await ca.issue({ hosts: ['localhost'] }),
      await ca.issue({ commonName: 'certified' }),
    ];
    const tls = ['ssl=on', 'ssl_cert_file=../cert', 'ssl_key_file=../key', 'ssl_ca_file=../ca'];
    secure = new LocalPostgres(initdb, {
      files: { cert, key, ca: ca.cert, access: ACCESS },
      settings: [...tls, 'fsync=off', 'hba_file=access', 'unix_socket_directories=..'],
    });
    plain = new LocalPostgres(initdb, { settings: ['fsync=off'] });
    const roles = ['app', 'tls_only', 'plain_only', 'certified', 'trusted', 'clear', '"me@east"'];
    const prepare = async (server) => {
      await server.start();
      await server.query(roles.map((role) => `CREATE ROLE ${role} LOGIN SUPERUSER PASSWORD '${PASSWORD}'`).join(';'));
      await server.query('CREATE DATABASE app');
    };
    await Promise.all([secure, plain].map(prepare));
    await plain.query(`CREATE DATABASE "数据 库"`);
    await plain.query(`CREATE DATABASE latin ENCODING 'LATIN1' TEMPLATE template0`);
    const stopped = await DatabaseProxy.start(plain.url);
    await stopped.close();
    const [SECURE, PLAIN, DOWN] = [secure, plain, stopped].map(({ url }) => new URL(url).host);
    places = {
      ...{ SECURE, PLAIN, DOWN, PORT: new URL(secure.url).port, PW: PASSWORD, ESCAPED: encodeURIComponent(PASSWORD) },
      ...{
        SOCKETS: secure.folder,
        FOLDER: encodeURIComponent(secure.folder),
        CA: ca.certPath,
        OTHER: otherCa.certPath,
      },
      ...{ CERT: client.certPath, KEY: client.keyPath },
    };
  }, 120_000);
  afterAll(() => Promise.all([secure.close(), plain.close(), ca.dispose(), otherCa.dispose()]));

  const urlOf = (template) => `postgresql://${template.replace(/(?<!%)\b[A-Z]{2,}\b/g, (name) => places[name])}`;
  const ours = async (template, logger = recordingLogger()) => {
    const database = await Database.open({ url: urlOf(template), logger });
    return (await database.query(WHO).finally(() => database.close())).rows[0].who;
  };
  const theirs = (template) =>
    promisify(execFile)(psql, ['-XwAtc', WHO, urlOf(template)], { env: { HOME: ca.directory } }).then(({ stdout }) =>
      stdout.trim(),
    );

  it.each([
    'app:ESCAPED@PLAIN/app',
    'app:PW@PLAIN',
    'app:PW@PLAIN/%E6%95%B0%E6%8D%AE%20%E5%BA%93',
    'PLAIN/app?user=me@east&password=PW',
    'app:PW@/app?host=SOCKETS&port=PORT',
    'app:PW@FOLDER:PORT/app?sslmode=require',
    '?host=127.0.0.1&port=PORT&user=app&password=ESCAPED&dbname=postgres',
    'app:PW@DOWN,PLAIN,SECURE/app?target_session_attrs=read-write&connect_timeout=20',
    'app:PW@PLAIN/app?application_name=x&options=-c%20role%3Dtls_only',
    'app:PW@SECURE/app',
    ...['disable', 'allow', 'prefer'].map((mode) => `app:PW@SECURE/app?sslmode=${mode}`),
    ...['disable', 'allow', 'prefer'].map((mode) => `app:PW@PLAIN/app?sslmode=${mode}`),
    'tls_only:PW@SECURE/app?sslmode=allow',
    'plain_only:PW@SECURE/app?sslmode=prefer',
    'app:PW@SECURE/app?sslmode=prefer&sslrootcert=OTHER',
    'app:PW@SECURE/app?channel_binding=require',
    'app:PW@localhost:PORT/app?hostaddr=127.0.0.1&sslmode=verify-full&sslrootcert=CA',
    'certified@localhost:PORT/app?hostaddr=127.0.0.1&sslmode=require&sslrootcert=CA&sslcert=CERT&sslkey=KEY',
  ])('%s reaches what psql reaches', async (template) => expect(await ours(template)).toBe(await theirs(template)));

  it.each(['require', 'require&sslrootcert=CA', 'verify-ca&sslrootcert=CA'])(
    'checks the certificate and its name under sslmode=%s, and names the way to do as psql does',
    async (mode) => {
      const template = `app:PW@SECURE/app?sslmode=${mode}`;
      await expect(ours(template)).rejects.toThrow(/certificate.*sslrootcert.*uselibpqcompat=true/);
      expect(await ours(`${template}&uselibpqcompat=true`)).toBe(await theirs(template));
    },
  );

  it.each([
    ['app:PW@SECURE/app?sslmode=prefer', 'certificate-check'],
    ['app:PW@SECURE/app?sslmode=prefer&sslrootcert=CA', 'name-check'],
    ['app:PW@SECURE/app?sslmode=prefer&sslrootcert=OTHER', 'encryption'],
    ['app:PW@SECURE/app?sslmode=allow', 'encryption'],
    ['app:PW@db.example.com:PORT/app?hostaddr=127.0.0.1', 'certificate-check'],
  ])('%s is logged as lacking %s', async (template, lacks) => {
    const logger = recordingLogger();
    await ours(template, logger);
    expect(logger.lines).toEqual([expect.stringContaining(`STORE_UNPROTECTED host=127.0.0.1 lacks=${lacks} `)]);
  });

  it.each([
    ['app:PW@PLAIN/app?sslmode=require', 'does not support SSL'],
    ['tls_only:PW@SECURE/app?sslmode=disable', 'no encryption'],
    ['app:PW@SECURE/app?sslmode=require&sslrootcert=OTHER', 'certificate'],
    ['app:PW@SECURE/app?sslmode=verify-ca', 'certificate'],
    ['app:PW@SECURE/app?sslmode=verify-full&sslrootcert=CA', "does not match certificate's altnames"],
    ['app:PW@SECURE/app?sslmode=verify-full&sslrootcert=CA.absent', 'sslrootcert that cannot be read'],
    ['app:PW@SECURE/app?sslmode=required', 'needs an sslmode'],
    ...['app:PW@PLAIN', 'plain_only:PW@SECURE', 'trusted@SECURE', 'clear:PW@SECURE'].map((start) => [
      `${start}/app?channel_binding=require`,
      'does not authenticate with channel binding',
    ]),
    ['app:PW@SECURE/app?channel_binding=required', 'needs a channel_binding'],
    ['app:PWx@PLAIN/app', 'password authentication failed'],
    ['app:PW@DOWN,PLAIN/absent', /127.0.0.1:\d+: .*; 127.0.0.1:\d+: database "absent" does not exist/],
  ])('%s is refused, as by psql, with the cause and without the password', async (template, cause) => {
    await expect(theirs(template)).rejects.toThrow('psql: error');
    const error = await ours(template).catch((thrown) => thrown);
    expect(error.message).toMatch(cause);
    expect(inspect(error, { depth: null, showHidden: true })).not.toMatch(/zq[+%]/);
  });

  it('is refused where the database cannot hold Chinese', async () => {
    const refusal = { code: 'store.unsuitable', message: expect.stringContaining('encoding is LATIN1') };
    await expect(ours('app:PW@PLAIN/latin')).rejects.toMatchObject(refusal);
  });

  it('may have parameters of other tools, which are named', async () => {
    const logger = recordingLogger();
    await ours('app:PW@SECURE/app?schema=public&sslmode=no-verify', logger);
    expect(logger.lines).toEqual([expect.stringContaining('STORE_URL_IGNORED parameters=schema')]);
  });

  it('may lack a host and a user, and DBOS logs no password', async () => {
    const logger = recordingLogger();
    const store = await DurableStore.open({ url: urlOf('/app?host=SOCKETS&port=PORT&user=app&password=PW'), logger });
    new WorkflowRunner({ driver: store.runs, controlPoints: {} });
    await store.launch().finally(() => store.close());
    expect(logger.lines.join()).toContain('DBOS');
    expect(logger.lines.join()).not.toMatch(/zq[+%]/);
  });
});

describe('reading a database URL', () => {
  it.each([
    'u:zq/zq@db/a',
    'u:12/zq@db/a',
    'u:zq@zq/zq@db/a',
    'u:12/a?zq@db/a',
    'u:zq',
    'db:70000/a',
    'db/a?password=a&zq',
  ])('quotes nothing of %s', (rest) =>
    expect(() => parseDatabaseUrl(`postgres://${rest}`, {})).toThrow(/^a2at.store.url is not a valid URL; [a-z -]+$/),
  );

  it.each(['service=a', 'gssencmode=require', 'requirepeer=a', 'target_session_attrs=standby'])(
    'refuses %s by name',
    (pair) => expect(() => parseDatabaseUrl(`postgres://db/a?${pair}`, {})).toThrow(pair.split('=')[0]),
  );

  it('takes from the environment what it leaves out', () => {
    const env = { PGHOST: 'a,b', PGPORT: '1', PGSSLMODE: 'disable' };
    expect(parseDatabaseUrl('postgres:///db', env).hosts).toMatchObject([
      [{ host: 'a', port: 1 }],
      [{ host: 'b', port: 1 }],
    ]);
    expect(parseDatabaseUrl('postgres://u:p@ss%@[::1]:2/db', env).hosts).toMatchObject([
      [{ host: '::1', port: 2, password: 'p@ss%' }],
    ]);
  });

  it("lets the environment demand TLS's checks, and not lift the URL's", () => {
    const strict = { PGSSLMODE: 'require', PGCHANNELBINDING: 'require' };
    expect(parseDatabaseUrl('postgres://db/a', strict).hosts).toMatchObject([
      [{ ssl: { rejectUnauthorized: true }, enableChannelBinding: true }],
    ]);
    expect(parseDatabaseUrl('postgres://db/a?sslrootcert=system', { PGSSLMODE: 'disable' }).hosts).toMatchObject([
      [{ ssl: { rejectUnauthorized: true } }],
    ]);
  });

  it.each(['ssl=true', 'sslmode=verify-full', 'sslrootcert=system', 'sslnegotiation=direct'])(
    'lets %s accept only a trusted certificate',
    (pair) =>
      expect(parseDatabaseUrl(`postgres://db/a?${pair}`, {}).hosts).toMatchObject([
        [{ ssl: { rejectUnauthorized: true } }],
      ]),
  );
});
