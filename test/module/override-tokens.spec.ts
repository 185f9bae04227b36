import { InMemoryTaskStore } from '@a2a-js/sdk/server';
import { Injectable, Scope } from '@nestjs/common';
import { jest } from '@jest/globals';
import {
  A2aAgent,
  A2atModule,
  AGENT_AUTH_PROVIDER,
  AGENT_TLS_POLICY,
  EngineClient,
  MessageContent,
  ORCHESTRATION_HTTP_AUTH_PROVIDER,
  ORCHESTRATION_TLS_POLICY,
  OrchestrationClient,
  TASK_STORE,
  TlsPolicy,
  WorkflowRunner,
} from '../../libs/nest/src/public.js';
import { TestCa } from '../../libs/testing/src/certificates.js';
import { ScriptedAgent, ScriptedOrchestrationCenter } from '../../libs/testing/src/public.js';
import { boot, featureModule, ISOLATED, oneStep } from '../spec-support/boot.js';
import { closing } from '../spec-support/closing.js';

const hello = MessageContent.text('hello');
const account = { username: 'ops', password: 'secret' };
const workflows = [oneStep('City')];

let ca;
beforeAll(async () => (ca = await TestCa.create()));
afterAll(() => ca.dispose());

/** A provider that takes a while to make, in a module that exports nothing. */
const slowly = (provide, make) =>
  featureModule({ provide, useFactory: () => new Promise((resolve) => setTimeout(() => resolve(make()), 20)) });

it('AGENT_AUTH_PROVIDER signs each call, and may inject the client that calls it', async () => {
  @Injectable()
  class Sso {
    constructor(private readonly agents: EngineClient) {}

    async applyAuth({ agent, headers, caller }) {
      headers['X-On-Behalf-Of'] = `${caller.id}@${(await this.agents.getAgentCard(agent)).name}`;
    }
  }
  const agent = await closing(ScriptedAgent.start({ name: 'City' }));
  const imports = [featureModule({ provide: AGENT_AUTH_PROVIDER, useClass: Sso })];
  const { app } = await boot({ agents: { cards: [agent.url] } }, { imports });
  await app.get(EngineClient).sendTask('City', hello, { caller: { id: 'ops', claims: {} } });
  expect(agent.requests.at(-1).headers['x-on-behalf-of']).toBe('ops@City');
});

it("AGENT_TLS_POLICY takes the place of the agents' TLS settings", async () => {
  const agent = await closing(ScriptedAgent.start({ name: 'City', tls: await ca.issue() }));
  const options = { agents: { cards: [agent.url] } };
  const send = ({ app }) => app.get(EngineClient).sendTask('City', hello);
  await expect(send(await boot(options))).rejects.toThrow(/certificate/i);
  const imports = [slowly(AGENT_TLS_POLICY, () => TlsPolicy.trustedCa(ca.certPath))];
  expect((await send(await boot(options, { imports }))).outputs).toEqual(['hello']);
});

it('ORCHESTRATION_HTTP_AUTH_PROVIDER takes the place of the account, and may ask for the retry', async () => {
  const center = await closing(ScriptedOrchestrationCenter.start({ workflows, account, apiToken: 'fresh' }));
  let token = 'stale';
  const provider = {
    headers: () => ({ Authorization: `Bearer ${token}` }),
    onUnauthorized: () => Boolean((token = 'fresh')),
  };
  const imports = [slowly(ORCHESTRATION_HTTP_AUTH_PROVIDER, () => provider)];
  const { app } = await boot({ orchestration: { url: center.url, ...account } }, { imports });
  expect((await app.get(OrchestrationClient).load('one-step')).id).toBe('one-step');
  expect(center.requests.map(({ headers }) => headers.authorization)).toEqual(['Bearer stale', 'Bearer fresh']);
});

it('ORCHESTRATION_TLS_POLICY covers the login and the load, and no agent', async () => {
  const tls = { ...(await ca.issue()), ca: ca.cert, requestCert: true };
  const center = await closing(ScriptedOrchestrationCenter.start({ workflows, account, tls }));
  const agent = await closing(ScriptedAgent.start({ name: 'City', tls: await ca.issue() }));
  const { certPath, keyPath } = await ca.issue();
  const options = {
    orchestration: { url: center.url, ...account, caCertsPath: ca.certPath },
    agents: { cards: [agent.url] },
  };
  await expect((await boot(options)).app.get(OrchestrationClient).load('one-step')).rejects.toThrow();
  expect(center.requests).toEqual([]);

  const imports = [slowly(ORCHESTRATION_TLS_POLICY, () => TlsPolicy.mutualTls(ca.certPath, certPath, keyPath))];
  const { app } = await boot(options, { imports });
  expect((await app.get(OrchestrationClient).load('one-step')).id).toBe('one-step');
  await expect(app.get(EngineClient).sendTask('City', hello)).rejects.toThrow(/certificate/i);
});

@A2aAgent({ card: { name: 'Host' } })
class Host {
  constructor(private readonly workflows: WorkflowRunner) {}

  async handle(task) {
    return task.text === 'run' ? (await this.workflows.run({ task, workflow: 'any' })).stepOutputs : task.text;
  }
}

it('TASK_STORE keeps tasks that another app then serves', async () => {
  const store = new InMemoryTaskStore();
  const start = async () => {
    const { url } = await boot({}, { providers: [Host], imports: [slowly(TASK_STORE, () => store)] });
    return closing(new EngineClient({ cards: [url] }));
  };
  const { taskId } = await (await start()).sendTask('Host', hello);
  expect(await (await start()).getTask('Host', taskId)).toMatchObject({
    state: 'TASK_STATE_COMPLETED',
    outputs: ['hello'],
  });
});

it('overrideProvider puts a stand-in in the place of an injectable', async () => {
  const run = jest.fn(async () => ({ stepOutputs: { faked: true } }));
  const override = (builder) => builder.overrideProvider(WorkflowRunner).useValue({ run });
  const { url } = await boot({}, { providers: [Host], override });
  const client = await closing(new EngineClient({ cards: [url] }));
  expect((await client.sendTask('Host', MessageContent.text('run'))).outputs).toEqual([{ faked: true }]);
});

it("the agents' TLS settings do not reach a center", async () => {
  const center = await closing(ScriptedOrchestrationCenter.start({ workflows, account, tls: await ca.issue() }));
  const agents = { caCertsPath: ca.certPath, sslVerify: false };
  const { app } = await boot({ agents, orchestration: { url: center.url, ...account } });
  await expect(app.get(OrchestrationClient).load('one-step')).rejects.toThrow(/certificate/i);
  expect(center.requests).toEqual([]);
});

describe('a wrong override is named', () => {
  const signer = (provide) => featureModule({ provide, useValue: { applyAuth() {}, headers: () => ({}) } });
  const orchestration = { url: 'http://127.0.0.1:1' };

  it.each([
    [
      [signer(AGENT_AUTH_PROVIDER), signer(AGENT_AUTH_PROVIDER)],
      /AGENT_AUTH_PROVIDER.* FeatureModule and FeatureModule/,
    ],
    [[1, 2].map(() => slowly(ORCHESTRATION_TLS_POLICY, TlsPolicy.strict)), /ORCHESTRATION_TLS_POLICY.*keep one/],
    [[signer(AGENT_TLS_POLICY)], /AGENT_TLS_POLICY must be a TlsPolicy/],
    [[signer(TASK_STORE)], /TASK_STORE must be a TaskStore/],
    [[A2atModule.forRoot(ISOLATED)], /forRoot once/],
  ])('at boot: case %#', async (imports, message) => {
    await expect(boot({ orchestration }, { imports, providers: [Host] })).rejects.toThrow(message);
  });

  it.each([
    [{ useValue: () => undefined }, 'must be an AuthProvider'],
    [{ useFactory: () => ({ applyAuth() {} }), scope: Scope.REQUEST }, 'must be a singleton'],
  ])('at first use, where it is looked up then: case %#', async (provider, message) => {
    const agent = await closing(ScriptedAgent.start({ name: 'City' }));
    const providers = [{ provide: AGENT_AUTH_PROVIDER, ...provider }];
    const { app } = await boot({ agents: { cards: [agent.url] } }, { providers });
    await expect(app.get(EngineClient).sendTask('City', hello)).rejects.toThrow(message);
    expect(agent.messages).toEqual([]);
  });

  it('but one provider in two modules is none, nor a factory that gives nothing', async () => {
    const provider = { provide: AGENT_TLS_POLICY, useFactory: () => undefined };
    await expect(boot({}, { imports: [featureModule(provider), featureModule(provider)] })).resolves.toBeDefined();
  });
});
