import { Injectable } from '@nestjs/common';
import { ConfigModule, ConfigService, registerAs } from '@nestjs/config';
import {
  A2aAgent,
  A2atContent,
  A2atModule,
  encryptCredential,
  EngineClient,
  MessageContent,
  OrchestrationClient,
  RegistryClient,
  WorkflowRunner,
} from '../../libs/nest/src/public.js';
import { ScriptedAgent, ScriptedLlm } from '../../libs/testing/src/public.js';
import { boot, featureModule, ISOLATED } from '../spec-support/boot.js';
import { closing } from '../spec-support/closing.js';
import { scratchFolder } from '../spec-support/scratch.js';

@A2aAgent({ card: { name: 'Echo' } })
class Echo {
  handle(task) {
    return task.text;
  }
}

const folder = scratchFolder();
const environment = { ...process.env };
afterEach(() => {
  for (const name of Object.keys(process.env)) if (!(name in environment)) delete process.env[name];
});

async function servedPrefix(root, imports = []) {
  const { url } = await boot({}, { root, imports, providers: [Echo] });
  const card = await (await fetch(`${url}/.well-known/agent-card.json`)).json();
  return new URL(card.supportedInterfaces[0].url).pathname;
}

describe('precedence', () => {
  const sources = ['yaml', 'config-service', 'environment', 'options'];

  it.each([0, 1, 2, 3, 4])('gives the last of the first %i sources', async (count) => {
    const given = (source) => (sources.slice(0, count).includes(source) ? `/${source}` : '');
    const configFile = folder.write('a2at.yaml', `a2at:\n  server:\n    path-prefix: ${given('yaml')}\n`);
    const namespace = registerAs('a2at', () => ({ server: { pathPrefix: given('config-service') } }));
    process.env.A2AT_SERVER_PATH_PREFIX = given('environment');
    const root = A2atModule.forRoot({ configFile, server: { pathPrefix: given('options') } });
    const prefix = await servedPrefix(root, [ConfigModule.forRoot({ load: [namespace], ignoreEnvFile: true })]);
    expect(prefix).toBe(count === 0 ? '/a2a/json' : `/${sources[count - 1]}`);
  });

  it('reads a namespace that a feature module adds, however late', async () => {
    const slow = registerAs('a2at', async () => {
      await new Promise((resolve) => setTimeout(resolve, 20));
      return { server: { 'path-prefix': '/feature' } };
    });
    expect(await servedPrefix(A2atModule.forRoot(ISOLATED), [ConfigModule.forFeature(slow)])).toBe('/feature');
  });

  it("reads ConfigModule's .env file, and no variable with ignoreEnv", async () => {
    const config = () =>
      ConfigModule.forRoot({ envFilePath: folder.write('.env', 'A2AT_SERVER_PATH_PREFIX=/dotenv\r\n') });
    expect(await servedPrefix(A2atModule.forRoot({ configFile: false }), [config()])).toBe('/dotenv');
    expect(await servedPrefix(A2atModule.forRoot(ISOLATED), [config()])).toBe('/a2a/json');
  });

  it('reads no A2AT_CRED_KEY with ignoreEnv', async () => {
    process.env.A2AT_CRED_KEY = 'ab'.repeat(32);
    const bearerAuth = { login_url: 'http://127.0.0.1/login', request_fields: { value: encryptCredential('pw') } };
    const agents = { credentials: { City: { bearerAuth } } };
    await boot({ agents, ignoreEnv: false });
    await expect(boot({ agents })).rejects.toThrow(/no encryption key/);
  });
});

describe("the model's settings", () => {
  it.each(['yaml', 'environment'])('take deepseek, an Azure URL and extra fields from the %s', async (source) => {
    const llm = (await closing(ScriptedLlm.start({ slots: {} }))).imitate('azure', 'no-json-mode', 'qwen-on-dashscope');
    const extraBody = '{"response_format": null, "enable_thinking": false}';
    const configFile =
      source === 'yaml' && folder.write('llm.yaml', `a2at: { content: { llm: { extra-body: ${extraBody} } } }`);
    Object.assign(process.env, {
      A2AT_LLM_PROVIDER: 'deepseek',
      A2AT_LLM_BASE_URL: `${llm.options.baseUrl}?api-version=2024-10-21`,
      A2AT_LLM_EXTRA_BODY: configFile ? '' : extraBody,
    });
    const { app } = await boot({ configFile, ignoreEnv: false, content: { llm: { model: 'm', apiKey: 'key' } } });
    await app.get(A2atContent).generateTaskPromptFromText('Save', 'Task-T/network-layer/energy-saving/v1');
    expect(llm.requests).toHaveLength(1);
  });
});

describe('forRootAsync', () => {
  @Injectable()
  class Options {
    async createA2atOptions() {
      return { ...ISOLATED, server: { pathPrefix: '/class' } };
    }
  }

  it('takes a factory with injected values', async () => {
    const root = A2atModule.forRootAsync({
      imports: [ConfigModule.forRoot({ load: [() => ({ prefix: '/factory' })], ignoreEnvFile: true })],
      inject: [ConfigService],
      useFactory: async (config) => ({ ...ISOLATED, server: { pathPrefix: config.get('prefix') } }),
    });
    expect(await servedPrefix(root)).toBe('/factory');
  });

  it('takes a class, new or existing', async () => {
    const imports = [{ module: featureModule(Options), exports: [Options] }];
    expect(await servedPrefix(A2atModule.forRootAsync({ useClass: Options }))).toBe('/class');
    expect(await servedPrefix(A2atModule.forRootAsync({ imports, useExisting: Options }))).toBe('/class');
  });
});

it('stops the boot with every problem in one message, and no secret', async () => {
  const configFile = folder.write(
    'bad.yaml',
    'a2at:\n  server: { enabeld: true }\n  orchestration: { pasword: S3CRET }\n',
  );
  process.env.A2A_SSL_VERIFY = 'sometimes';
  const error = await boot({}, { root: A2atModule.forRoot({ configFile }) }).catch((thrown) => thrown);
  expect(error.message.split('\n')).toEqual([
    'The a2at settings have 3 problems:',
    `  - a2at.server.enabeld (from ${configFile}): there is no such key; did you mean a2at.server.enabled?`,
    `  - a2at.orchestration.pasword (from ${configFile}): there is no such key; did you mean a2at.orchestration.password?`,
    '  - a2at.agents.ssl-verify (from environment variable A2A_SSL_VERIFY): give true or false, not "sometimes"',
  ]);
});

describe('what is not configured', () => {
  it('leaves a client-only app without routes', async () => {
    const agent = await closing(ScriptedAgent.start({ name: 'City' }));
    const { app, url } = await boot({ agents: { cards: [agent.url] } });
    expect(agent.requests).toEqual([]);
    expect((await app.get(EngineClient).sendTask('City', MessageContent.text('hello'))).outputs).toEqual(['hello']);
    for (const path of ['/.well-known/agent-card.json', '/a2a/json/tasks', '/a2at/inspector']) {
      expect((await fetch(url + path)).status).toBe(404);
    }
  });

  it('is named when a server-only app asks for it', async () => {
    const { app } = await boot({}, { providers: [Echo] });
    const missing = (key) => ({ code: 'config.missing', message: expect.stringContaining(key) });
    await expect(app.get(RegistryClient).list()).rejects.toMatchObject(missing('a2at.registry.url'));
    await expect(app.get(OrchestrationClient).load('x')).rejects.toMatchObject(missing('a2at.orchestration.url'));
    await expect(app.get(WorkflowRunner).run({ workflow: 'x' })).rejects.toThrow(/orchestration\.url.*local-enabled/);
  });
});
