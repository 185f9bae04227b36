import { join } from 'node:path';
import { thrownBy } from '../../../test/spec-support/errors.js';
import { savedForms, scratchFolder } from '../../../test/spec-support/scratch.js';
import { loadSettings } from './load-settings.js';
import { envNames, springNames } from './names.js';
import { settingsOf } from './setting.js';
import { settingsTree } from './tree.js';

const folder = scratchFolder();
let warnings;
const logger = { debug() {}, info() {}, error() {}, warn: (line) => warnings.push(line) };
beforeEach(() => (warnings = []));

const fromYaml = (yaml, rest = {}) => loadSettings({ configFile: folder.write('a2at.yaml', yaml), logger, ...rest });
const fromEnv = (env) => loadSettings({ configFile: false, env, logger });
const problemsOf = (load) => thrownBy(load).details.problems;

describe('names', () => {
  it('gives no variable or Spring property to two keys', () => {
    const names = settingsOf(settingsTree).flatMap(([key]) => [...new Set(envNames(key)), ...springNames(key)]);
    expect(names.filter((name, index) => names.indexOf(name) !== index)).toEqual([]);
  });

  it("reads the guides' variables", () => {
    const ca = folder.write('ca.pem', '');
    const settings = fromEnv({
      ORCH_URL: 'https://center:5001',
      ORCH_USERNAME: 'ops',
      ORCH_PASSWORD: ' p w \n',
      ORCH_VERIFY_SERVER: 'FALSE',
      ORCH_CA_CERTS_PATH: ca,
      REGISTRY_API_TOKEN: 't',
      A2A_SSL_VERIFY: 'no',
      A2A_TASK_CLEANUP_ENABLED: '1',
      A2A_TASK_CLEANUP_FAIL_FAST: 'off',
      A2A_TASK_CLEANUP_PAGE_SIZE: '7',
      A2A_TASK_CLEANUP_MAX_TASKS: '8',
      A2A_NOTIFICATION_ACK_TIMEOUT_SECONDS: '9',
      WORKFLOW_ENGINE_PROTOCOL_INCLUDE_BODY: 'false',
      WORKFLOW_ENGINE_PROTOCOL_MAX_BODY_CHARS: '10',
      A2AT_CRED_KEY: 'ab'.repeat(32),
      A2AT_LANGUAGE: 'zh_cn',
      A2AT_LLM_MODEL: 'm',
    });
    expect(settings).toMatchObject({
      orchestration: {
        url: 'https://center:5001',
        username: 'ops',
        password: ' p w ',
        verifyServer: false,
        caCertsPath: ca,
      },
      registry: { apiToken: 't' },
      agents: { sslVerify: false, notificationAckTimeoutSeconds: 9, credentialEncryptionKey: 'ab'.repeat(32) },
      taskCleanup: { enabled: true, failFast: false, pageSize: 7, maxTasks: 8 },
      protocolLog: { includeBody: false, maxBodyChars: 10 },
      content: { language: 'zh-CN', llm: { model: 'm' } },
    });
  });

  it("prefers our variable to the guide's, and takes an empty one as unset", () => {
    expect(fromEnv({ A2AT_AGENTS_SSL_VERIFY: 'true', A2A_SSL_VERIFY: 'false' }).agents.sslVerify).toBe(true);
    expect(fromEnv({ A2AT_AGENTS_SSL_VERIFY: '', A2A_SSL_VERIFY: 'false' }).agents.sslVerify).toBe(false);
  });

  it('reads lists and sections by name from variables', () => {
    const { agents } = fromEnv({
      A2AT_AGENTS_CARDS: `https://a.test/x, ${folder.root},`,
      A2AT_AGENTS_PER_AGENT: '{"City 1.0": {"action-style": "SLASH"}}',
    });
    expect(agents.cards).toEqual(['https://a.test/x', folder.root]);
    expect(agents.perAgent).toEqual({ 'City 1.0': { actionStyle: 'slash' } });
  });

  it('warns of a near miss among the variables, and of nothing else', () => {
    fromEnv({ A2AT_SERVER_PATH_PREFX: '/x', A2AT_SERVICE_PORT_HTTP: '80' });
    expect(warnings).toEqual([expect.stringContaining('did you mean A2AT_SERVER_PATH_PREFIX?')]);
  });
});

describe('a YAML file', () => {
  const yaml = 'a2at:\n  server:\n    path-prefix: /team\n  orchestration:\n    username: 运维\n    password: 0123\n';

  it.each(Object.entries(savedForms))('reads the same %s', (_name, save) => {
    expect(fromYaml(save(yaml))).toMatchObject({
      server: { pathPrefix: '/team' },
      orchestration: { username: '运维', password: '0123' },
    });
  });

  it.each(['a2at.server.path-prefix: /x', 'A2AT:\n  Server:\n    PATH_PREFIX: /x', 'a2at:\n  server.pathPrefix: /x'])(
    'takes the key in %j',
    (text) => expect(fromYaml(text).server.pathPrefix).toBe('/x'),
  );

  it.each(['', '# nothing yet\n', 'a2at:\n', 'a2at:\n  server:\n'])('gives the defaults for %j', (text) => {
    expect(fromYaml(text)).toEqual(loadSettings({ configFile: false }));
  });

  it('is named by A2AT_CONFIG', () => {
    const env = { A2AT_CONFIG: folder.write('other.yml', 'a2at.server.path-prefix: /other') };
    expect(loadSettings({ env }).server.pathPrefix).toBe('/other');
  });

  it.each([
    ['a missing root key', 'server:\n  path-prefix: /x', /top-level `a2at:`/],
    ['tabs', 'a2at:\n\tserver: {}', /spaces, not tabs.*line 2/],
    ['a key in two spellings', 'a2at:\n  server:\n    path-prefix: /a\n    pathPrefix: /b', /given twice/],
    [
      'a legacy code page',
      Buffer.from('a2at:\n  orchestration:\n    username: \xd4\xcb\xce\xac', 'latin1'),
      /save it as UTF-8/,
    ],
  ])('names %s', (_name, text, cause) => expect(() => fromYaml(text)).toThrow(cause));

  it('fills placeholders from variables, defaults and other properties', () => {
    const settings = fromYaml(
      [
        'center: { host: center.test }',
        'a2at.orchestration:',
        '  url: ${URL:https://${center.host}:5001}',
        '  username: ${USER_A:${USER_B:nobody}}',
        '  password: ${PASSWORD}',
        '  api-token: ${TOKEN:}',
      ].join('\n'),
      { env: { USER_B: 'ops', PASSWORD: 'a${b}$&' } },
    );
    expect(settings.orchestration).toMatchObject({
      url: 'https://center.test:5001',
      username: 'ops',
      password: 'a${b}$&',
      apiToken: undefined,
    });
  });

  it('refuses an unfilled placeholder, unless a later source gives the key', () => {
    const text = 'a2at.server.path-prefix: ${PREFIX}';
    expect(() => fromYaml(text)).toThrow('set PREFIX');
    expect(fromYaml(text, { options: { server: { pathPrefix: '/x' } } }).server.pathPrefix).toBe('/x');
  });

  it('reads a Spring application.yml with its profiles', () => {
    const card = folder.write('cards/host.json', '{}');
    const text = `
server: { port: 26337, ssl: { key-store-password: "\${UNSET}" } }
a2at:
  server: { agent-card: "classpath:cards/host.json", executor-core-size: 8 }
a2a: { orch-url: "https://center:5001", ssl-verify: false, task-cleanup: { page-size: 5 }, colour: blue }
---
spring.config.activate.on-profile: prod
a2a.ssl-verify: true
`;
    expect(fromYaml(text)).toMatchObject({
      server: { agentCard: card },
      orchestration: { url: 'https://center:5001' },
      agents: { sslVerify: false },
      taskCleanup: { pageSize: 5 },
    });
    expect(warnings).toEqual([expect.stringContaining('a2a.colour'), expect.stringContaining('executor-core-size')]);
    expect(fromYaml(text, { env: { SPRING_PROFILES_ACTIVE: 'prod' } }).agents.sslVerify).toBe(true);
  });

  it.each([
    ['default', '', true],
    ['default', 'prod', false],
    ['prod & eu', 'eu,prod', true],
    ['prod & !eu', 'eu,prod', false],
    ['test | prod', 'prod', true],
  ])('takes a document for "%s" under the profiles "%s": %s', (wanted, SPRING_PROFILES_ACTIVE, isTaken) => {
    const text = `spring.config.activate.on-profile: "${wanted}"\na2at.inspector.enabled: true`;
    expect(fromYaml(text, { env: { SPRING_PROFILES_ACTIVE } }).inspector.enabled).toBe(isTaken);
  });

  it.each([
    ['spring.config.activate.on-profile: "(a | b) & c"\na2at: {}', 'without parentheses'],
    ['a2at.registry.api-token: enc:AAAAAAAAAAAAAAAA:AAAAAAAAAAAAAAAAAAAAAA==', 'give the secret itself'],
    ['a2at:\n  registry: { api-token: left,right }', 'quote a value that holds a comma'],
    ['```yaml\na2at:\n  inspector: {}\n```', 'remove the ``` lines'],
    ['a2at:\n  inspector:\n    enabled:\u00a0true\n    path: /runs', 'no-break'],
  ])('names what is wrong with %j', (text, cause) => expect(() => fromYaml(text)).toThrow(cause));

  it('reads a Windows path', () => {
    const card = folder.write('cards/host.json', '{}');
    expect(fromYaml(`a2at.server.agent-card: '${folder.root}\\cards\\host.json'`).server.agentCard).toBe(card);
  });
});

describe('wrong settings', () => {
  it('are listed together, each with its key, source and fix', () => {
    const file = join(folder.root, 'a2at.yaml');
    const problems = problemsOf(() =>
      fromYaml(
        'a2at:\n  server: { path-prefx: /x }\n  ssl-verify: false\n  agents: { action-style: dash, client-cert-path: . }',
        {
          env: { A2A_TASK_CLEANUP_PAGE_SIZE: '101' },
          appConfig: { server: { enabled: 'perhaps' } },
          options: { agents: { perAgent: { City: { style: 'slash' } } } },
        },
      ),
    );
    expect(problems).toEqual([
      {
        key: 'a2at.server.path-prefx',
        source: file,
        fix: 'there is no such key; did you mean a2at.server.path-prefix?',
      },
      { key: 'a2at.ssl-verify', source: file, fix: 'there is no such key; did you mean a2at.agents.ssl-verify?' },
      { key: 'a2at.agents.action-style', source: file, fix: 'give one of colon, slash, not "dash"' },
      { key: 'a2at.server.enabled', source: 'ConfigService', fix: 'give true or false, not "perhaps"' },
      {
        key: 'a2at.task-cleanup.page-size',
        source: 'environment variable A2A_TASK_CLEANUP_PAGE_SIZE',
        fix: 'give an integer from 1 to 100, not "101"',
      },
      {
        key: 'a2at.agents.per-agent["City"].style',
        source: 'module options',
        fix: expect.stringContaining('.action-style?'),
      },
      { key: 'a2at.agents.client-cert-path', source: file, fix: 'also set client-key-path' },
    ]);
  });

  it('name no bound for a number that has none', () => {
    const problems = problemsOf(() => fromYaml('', { env: { A2AT_LLM_MAX_ATTEMPTS: 'many' } }));
    expect(problems).toMatchObject([{ fix: 'give an integer, not "many"' }]);
  });

  it('include the rules across keys of every section', () => {
    const options = {
      server: { grpc: { certPath: '.' }, pushNotifications: { enabled: true } },
      orchestration: { username: 'ops', password: 'secret', apiToken: 'token' },
      workflow: { localEnabled: true, localPath: 'absent' },
    };
    expect(problemsOf(() => fromYaml('', { options })).map(({ key, fix }) => `${key}: ${fix}`)).toEqual([
      'a2at.server.grpc.cert-path: also set key-path',
      'a2at.server.push-notifications.enabled: also set allowed-targets',
      'a2at.orchestration.api-token: set this or an account, not both',
      expect.stringMatching(/^a2at.workflow.local-path: nothing is at .*absent/),
    ]);
  });

  it('do not ask for a key that was given and refused', () => {
    expect(problemsOf(() => fromYaml('a2at.agents: { client-cert-path: ., client-key-path: missing.pem }'))).toEqual([
      expect.objectContaining({ key: 'a2at.agents.client-key-path', fix: expect.stringContaining('nothing is at') }),
    ]);
  });

  it.each([
    'a2at.orchestration.url: https://ops:S3CRET@center',
    'a2at.orchestration.url: https://center?token=S3CRET',
    'a2at.agents.cards: ["https://ops:S3CRET@agent"]',
    'a2at.orchestration.pasword: S3CRET',
    'a2at.orchestration: { password: S3CRET, username: a, api-token: S3CRET }',
    'a2at.orchestration.password: [S3CRET]',
    'a2at.orchestration.password: "S3CRET',
    'a2at.orchestration.password: *S3CRET',
    'a2at.orchestration.password: !S3CRET',
    'a2at.agents.credential-encryption-key: S3CRET',
    'a2at.agents.credentials: "{S3CRET"',
    'a2at.store.url: mysql://ops:S3CRET@db',
    'a2at.agents.client-key-path: "-----BEGIN PRIVATE KEY-----\\nS3CRET\\n-----END PRIVATE KEY-----"',
    'a2at.agents.credentials-path: \'{"password": "S3CRET"}\'',
  ])('show no secret for %s', (text) => {
    const error = thrownBy(() => fromYaml(text));
    expect(error.code).toBe('config.invalid');
    expect(JSON.stringify([error.message, error.details, error.cause, warnings])).not.toContain('S3CRET');
  });
});
