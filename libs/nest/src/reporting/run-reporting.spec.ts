import { Test } from '@nestjs/testing';
import { describeWithPostgres, freshDatabases, sql } from '../../../../test/support/postgres.js';
import { closer, eventually } from '../../../net/src/spec-support/loopback.js';
import { ScriptedOrchestrationCenter } from '../../../testing/src/scripted-orchestration-center.js';
import { A2atModule, WorkflowRunner } from '../public.js';

const closing = closer();
const account = { username: 'admin', password: 'password' };
const startCenter = async () =>
  closing(
    await ScriptedOrchestrationCenter.start({ account, workflows: [{ id: 'empty', steps: [{ name: 'only' }] }] }),
  );

async function withApp(center, { reporting = { enabled: true }, ...options }, work) {
  const orchestration = { url: center.url, ...account, reporting };
  const imports = [A2atModule.forRoot({ configFile: false, ignoreEnv: true, orchestration, ...options })];
  const app = await Test.createTestingModule({ imports }).compile();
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
