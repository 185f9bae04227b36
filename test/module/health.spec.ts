import { Controller, Get } from '@nestjs/common';
import { HealthCheck, HealthCheckService, TerminusModule } from '@nestjs/terminus';
import {
  A2aAgent,
  A2atHealthIndicator,
  EngineClient,
  MessageContent,
  TaskResult,
  WorkflowControlPoint,
  WorkflowRunner,
} from '../../libs/nest/src/public.js';
import { boot } from '../spec-support/boot.js';
import { closing } from '../spec-support/closing.js';
import { DatabaseProxy, describeWithPostgres, freshDatabases } from '../spec-support/postgres.js';
import { until } from '../spec-support/waiting.js';

@Controller()
class Health {
  constructor(
    private readonly health: HealthCheckService,
    private readonly a2at: A2atHealthIndicator,
  ) {}

  @Get('ready')
  @HealthCheck()
  ready() {
    return this.health.check([() => this.a2at.isHealthy()]);
  }
}

const withTerminus = { imports: [TerminusModule], controllers: [Health] };
const readiness = async (url) => {
  const response = await fetch(`${url}/ready`);
  return { http: response.status, ...(await response.json()).details.a2at };
};

it('is up while the app takes work, and down during its grace period', async () => {
  let finish;
  @A2aAgent({ card: { name: 'Slow' } })
  class Slow {
    handle() {
      return new Promise((resolve) => (finish = resolve));
    }
  }
  const { app, url } = await boot({}, { ...withTerminus, providers: [Slow] });
  expect(await readiness(url)).toEqual({ http: 200, status: 'up', accepting: true, store: 'memory' });

  const answer = (await closing(new EngineClient({ cards: [url] }))).sendTask('Slow', MessageContent.text('hello'));
  await until(() => finish);
  const closed = app.close();
  await until(() => !app.get(A2atHealthIndicator).isHealthy().a2at.accepting);
  expect(await readiness(url)).toMatchObject({ http: 503, status: 'down', accepting: false });
  finish('done');
  expect((await answer).outputs).toEqual(['done']);
  await closed;
});

it('is down while an app without agents lets its runs end', async () => {
  let finish;
  @WorkflowControlPoint()
  class Slow {
    onSelfTask() {
      return new Promise((resolve) => (finish = resolve));
    }
  }
  const { app, url } = await boot({}, { ...withTerminus, providers: [Slow] });
  const runner = app.get(WorkflowRunner);
  const result = runner.run({ workflow: { steps: [{ name: 'a', type: 'SelfLoop', subtasks: [{ agent: 'Host' }] }] } });
  await until(() => finish);
  expect(await readiness(url)).toMatchObject({ http: 200 });

  const closed = app.close();
  await until(async () => !(await runner.run({ workflow: { steps: [{ name: 'a' }] } }).catch(() => ({}))).success);
  const during = await readiness(url);
  finish(TaskResult.success());
  await Promise.all([result, closed]);
  expect(during).toMatchObject({ http: 503, accepting: false });
});

describeWithPostgres('on a store', () => {
  const newDatabase = freshDatabases();

  it('is down while the database is, and up again after', async () => {
    const proxy = await closing(DatabaseProxy.start(await newDatabase()));
    const { url } = await boot({ store: { url: proxy.url, leaseSeconds: 2 } }, withTerminus);
    expect(await readiness(url)).toMatchObject({ http: 200, store: 'reachable' });
    proxy.down();
    await until(async () => (await readiness(url)).http === 503);
    expect(await readiness(url)).toMatchObject({ status: 'down', store: 'unreachable' });
    proxy.up();
    await until(async () => (await readiness(url)).http === 200);
  });
});
