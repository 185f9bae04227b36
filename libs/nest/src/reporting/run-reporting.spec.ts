import { jest } from '@jest/globals';
import { Test } from '@nestjs/testing';
import { closing } from '../../../../test/spec-support/closing.js';
import { describeWithPostgres, freshDatabases, sql } from '../../../../test/spec-support/postgres.js';
import { eventually } from '../../../../test/spec-support/waiting.js';
import { ScriptedOrchestrationCenter } from '../../../testing/src/scripted-orchestration-center.js';
import { A2atModule, TaskResult, WorkflowControlPoint, WorkflowRunner } from '../public.js';

const account = { username: 'admin', password: 'password' };
const startCenter = async () =>
  closing(
    await ScriptedOrchestrationCenter.start({ account, workflows: [{ id: 'empty', steps: [{ name: 'only' }] }] }),
  );

async function withApp(center, { reporting = { enabled: true }, providers = [], ...options }, work) {
  const orchestration = { url: center.url, ...account, reporting };
  const imports = [A2atModule.forRoot({ configFile: false, ignoreEnv: true, orchestration, ...options })];
  const app = await Test.createTestingModule({ imports, providers }).compile();
  app.useLogger(false);
  await app.init();
  try {
    return await work(app.get(WorkflowRunner));
  } finally {
    await app.close();
  }
}

const runOnce = (runner) => runner.run({ workflow: 'empty' });

describe('reporting in an app', () => {
  it('is off by default', async () => {
    const center = await startCenter();
    expect((await withApp(center, { reporting: {} }, runOnce)).success).toBe(true);
    expect(center.requests.map(({ path }) => path)).toEqual(['/api/v1/auth/token', '/api/v1/orchestrate/psop/empty']);
  });

  it("uses the app's session, and sends what is left when the app closes", async () => {
    const center = await startCenter();
    const { executionId } = await withApp(center, {}, runOnce);
    expect([center.reportedEvents(executionId).length, center.logins]).toEqual([4, 1]);
  });

  it("sends an answer's redacted start, only where summaries are on", async () => {
    @WorkflowControlPoint()
    class Answers {
      onSelfTask() {
        return TaskResult.success(['端口 7\nis down', { password: 'planted' }, '长'.repeat(3000)]);
      }
    }
    const steps = [{ name: 'own', step_type: 'SelfLoop', subtasks: [{ agent: 'Host', description: 'Look' }] }];
    const center = closing(await ScriptedOrchestrationCenter.start({ account, workflows: [{ id: 'empty', steps }] }));
    const resultsWith = async (summaries) => {
      const options = { reporting: { enabled: true, summaries }, providers: [Answers] };
      const events = center.reportedEvents((await withApp(center, options, runOnce)).executionId);
      expect(events.at(-1).data).toEqual({ outcome: 'succeeded' });
      return events.flatMap(({ data }) => data.result ?? []);
    };
    expect(await resultsWith(undefined)).toEqual([]);
    const [{ summary }] = await resultsWith(true);
    expect(summary).toMatch(/^端口 7 is down {"password":"\*+"} 长+$/);
    expect(summary).toHaveLength(2048);
  });

  it.each(['the center', 'another address'])(
    "reports to %s as the host that OpenAN's variables name",
    async (where) => {
      const host = { source: 'urn:openan:host:workbench', token: 'host-token' };
      const start = async () =>
        closing(
          await ScriptedOrchestrationCenter.start({
            account,
            host,
            workflows: [{ id: 'empty', steps: [{ name: 'only' }] }],
          }),
        );
      const center = await start();
      const target = where === 'the center' ? center : await start();
      const replaced = jest.replaceProperty(process, 'env', {
        OPENAN_EXECUTION_SOURCE: host.source,
        OPENAN_EXECUTION_TOKEN: host.token,
        ...(target !== center && { OPENAN_CENTER_EVENTS_URL: `${target.url}/api/v1/execution-events` }),
      });
      const { executionId } = await withApp(center, { ignoreEnv: false }, runOnce).finally(() => replaced.restore());
      expect(target.reportedEvents(executionId).map(({ source }) => source)).toEqual(Array(4).fill(host.source));
      const withToken = [...center.requests, ...target.requests].filter(
        ({ headers }) => headers.authorization === 'Bearer host-token',
      );
      expect(new Set(withToken.map(({ path }) => path))).toEqual(new Set(['/api/v1/execution-events']));
    },
  );
});

describeWithPostgres('reporting in an app with a store', () => {
  const freshDatabase = freshDatabases();

  it('sends after a restart what the center could not take before', async () => {
    const center = await startCenter();
    const store = { url: await freshDatabase() };
    center.intercept = ({ path }) => (path.endsWith('-events') ? { status: 503 } : undefined);
    const { executionId } = await withApp(center, { store }, runOnce);
    expect(await sql(store.url, 'SELECT seq FROM a2at.report_events')).toHaveLength(4);
    center.intercept = undefined;
    await withApp(center, { store }, () =>
      eventually(() => expect(center.reportedEvents(executionId)).toHaveLength(4)),
    );
  });
});
