import { readFileSync } from 'node:fs';
import { Ajv } from 'ajv';
import { parse, parseAllDocuments } from 'yaml';
import { loadSettings } from '../../libs/config/src/index.js';
import { yamlName } from '../../libs/config/src/names.js';
import { settingsOf } from '../../libs/config/src/setting.js';
import { settingsTree } from '../../libs/config/src/tree.js';
import { PAGES } from '../../scripts/reference/generated.js';
import { codeBlocks } from '../package/spec-support/markdown.js';
import { recordingLogger } from '../spec-support/logger.js';
import { scratchFolder } from '../spec-support/scratch.js';

const schema = JSON.parse(readFileSync('config/a2at.schema.json', 'utf8'));
const ajv = new Ajv({
  allowUnionTypes: true,
  allowMatchingProperties: true,
  inlineRefs: false,
  keywords: ['patternErrorMessage'],
});
const validate = ajv.compile(schema);
const folder = scratchFolder();

const errorsIn = (yaml) =>
  parseAllDocuments(yaml).flatMap((document) => (validate(document.toJS()) ? [] : validate.errors));

function loads(yaml) {
  try {
    const env = { PORT: '8080', ON: 'true', HOST: 'center.test' };
    return !!loadSettings({ configFile: folder.write('a2at.yaml', yaml), env, logger: recordingLogger() });
  } catch (error) {
    if (error.code !== 'config.invalid') throw error;
    return false;
  }
}

describe('config/a2at.schema.json', () => {
  it.each(['config/a2at.reference.yaml', 'config/spn-demo.yaml'])('accepts %s', (path) => {
    expect(errorsIn(readFileSync(path, 'utf8'))).toEqual([]);
  });

  it("accepts the docs' samples", () => {
    const samples = PAGES.flatMap((page) => codeBlocks(page, 'yaml').map(({ code }) => ({ page, code })));
    const ours = samples.filter(({ code }) => /^a2at[:.]/m.test(code));
    expect(ours).not.toEqual([]);
    expect(ours.filter(({ code }) => errorsIn(code).length > 0)).toEqual([]);
  });

  it('gives an editor the description and the default of each key', () => {
    const { server } = schema.properties.a2at.properties;
    expect(server.properties.grpc.properties.port).toMatchObject({
      description: expect.stringContaining('gRPC'),
      default: 50_051,
    });
  });

  it('knows every key, dotted in each spelling', () => {
    const names = settingsOf(settingsTree).flatMap(([key]) => [
      `a2at.${key}`,
      yamlName(key),
      yamlName(key).toUpperCase().replaceAll('-', '_'),
    ]);
    expect(names.filter((name) => !validate(parse(`${name}:`)) || validate(parse(`${name}x:`)))).toEqual([]);
  });

  it.each([
    'a2at:',
    'a2at: { server: }',
    'A2AT: { Server: { PATH_PREFIX: /x } }',
    'a2at: { server.pathPrefix: /x }',
    'a2at.server: { grpc.port: 0 }',
    'a2at.server.grpc.port: "12"',
    'a2at.server.grpc.port: ${PORT}',
    'a2at.server.grpc.port: ${UNSET:50052}',
    'a2at.server.grpc.port: ""',
    'a2at.server.reply-window-seconds: "0.5"',
    'a2at.server.enabled: ${ON}',
    'a2at.server.enabled: Off',
    'a2at.server.enabled: 1',
    'a2at.server.executor-core-size: 8',
    'a2at.agents.action-style: SLASH',
    'a2at.agents.preferred-protocol: http+json',
    'a2at.agents.cards: https://a.test, https://b.test',
    'a2at.agents.cards: [https://a.test]',
    `a2at.agents.credential-encryption-key: ${'aB'.repeat(32)}`,
    'a2at.agents.per-agent: { City 1.0: { actionStyle: slash, max-concurrent-calls: "2" }, Other: }',
    'a2at.content.language: zh_cn',
    'a2at.content.llm.baseURL: https://llm.test/v1?api-version=2024-10-21',
    'a2at.orchestration: { url: "https://${HOST}:5001", username: 1001, password: 0123 }',
    'a2at.registry.url: HTTP://[::1]:5000/registry',
    'a2at.registry.url: http://registry_1',
    'a2at.store.url: postgresql://ops:pw@db/a2at',
    'a2at.workflow.policies: { w: { fix: { undo: true } } }',
    'server: { port: 1 }\na2a: { ssl-verify: false }\na2at: {}\n---\nspring.config.activate.on-profile: prod',
  ])('accepts %j, as the loader does', (yaml) => {
    expect([errorsIn(yaml), loads(yaml)]).toEqual([[], true]);
  });

  it.each([
    'a2at: { sever: {} }',
    'a2at: { server: { path-prefx: /x } }',
    'a2at.server.path-prefx: /x',
    'a2at: { server.grpc.prot: 1 }',
    'a2at: { ssl-verify: false }',
    'a2at.server: true',
    'a2at.server.enabled: perhaps',
    'a2at.server.enabled: 2',
    'a2at.server.grpc.port: 65536',
    'a2at.server.grpc.port: 1.5',
    'a2at.server.grpc.port: "1.5"',
    'a2at.server.grpc.port: $PORT',
    'a2at.server.grpc.port: true',
    'a2at.server.task-timeout-seconds: 30s',
    'a2at.server.path-prefix: /a b',
    'a2at.server.resolve-caller: byHeader',
    'a2at.agents.action-style: dash',
    'a2at.agents.cards: [{ url: x }]',
    'a2at.agents.credential-encryption-key: abc',
    'a2at.agents.per-agent: { City: { style: slash } }',
    'a2at.agents.per-agent: { City: { executor-core-size: 8 } }',
    'a2at.agents.per-agent: [City]',
    'a2at.registry.url: registry.test',
    'a2at.registry.url: https://ops:pw@registry.test',
    'a2at.registry.api-token: [a]',
    'a2at.store.url: mysql://db',
    'a2at.workflow.policies: 3',
  ])('flags %j, as the loader does', (yaml) => {
    expect([errorsIn(yaml).length > 0, loads(yaml)]).toEqual([true, false]);
  });

  it.each(['a,http://b', '$HOST:80', '*.a.test', '10.0.1', '8080', '1.2.3.4;', 'a:0'])(
    'leaves it to the loader to refuse the address http://%s',
    (address) => expect(loads(`a2at.registry.url: 'http://${address}'`)).toBe(false),
  );
});
