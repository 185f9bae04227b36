import { InMemorySpanExporter, NodeTracerProvider, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-node';
import { trace } from '@opentelemetry/api';
import { Database } from '../../libs/durable/src/database/index.js';
import { DurableDriver, runMigrations } from '../../libs/durable/src/runs/index.js';
import { WorkflowRunner } from '../../libs/engine/src/index.js';
import { TaskResult } from '../../libs/workflow/src/index.js';
import { recordingLogger } from '../spec-support/logger.js';
import { describeWithPostgres, freshDatabases } from '../spec-support/postgres.js';
import { until } from '../spec-support/waiting.js';
import { flow, local } from './spec-support/workflows.js';

const exporter = new InMemorySpanExporter();
const provider = new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] });
const logger = recordingLogger();
beforeAll(() => provider.register());
beforeEach(() => exporter.reset());
afterAll(() => provider.shutdown());

const inSpan = (name, work) =>
  trace.getTracer('test').startActiveSpan(name, (span) => work().finally(() => span.end()));
const onSelfTask = ({ stepName }) =>
  inSpan(`work of ${stepName}`, async () => {
    if (stepName === 'wait') return TaskResult.suspend({ key: 'k' });
    return stepName === 'b' ? TaskResult.failure('no.port') : TaskResult.success();
  });
const newRunner = (driver?) => new WorkflowRunner({ controlPoints: { default: { onSelfTask } }, logger, driver });

/** Each span as `parent > name`, with its error type. */
function tree() {
  const spans = exporter.getFinishedSpans();
  const label = (span) => span && (span.attributes['a2at.step'] ?? span.name);
  const parentOf = ({ parentSpanContext }) =>
    spans.find((span) => span.spanContext().spanId === parentSpanContext?.spanId);
  return spans
    .filter(parentOf)
    .map((span) => [label(parentOf(span)), '>', label(span), span.attributes['error.type'] ?? ''].join(' ').trim())
    .sort();
}

async function expectSpansOfOneRun(runner) {
  await inSpan('request', () => runner.run({ workflow: flow(local('a', ['b']), local('b')) }));
  await until(() => tree().length === 5);
  expect(tree()).toEqual([
    'a > work of a',
    'a2at.run > a',
    'a2at.run > b no.port',
    'b > work of b',
    'request > a2at.run workflow.step_failed',
  ]);
  await runner.close();
}

it('a run in memory has a span under its caller, and one for each step', () => expectSpansOfOneRun(newRunner()));

it('each item, try and undo has a span of its own', async () => {
  const onSelfTask = ({ item }) => (item ? TaskResult.success() : TaskResult.failure('no'));
  const controlPoints = { default: { onSelfTask, onItems: () => [true, false], onUndo: () => TaskResult.success() } };
  const policy = { for_each: {}, retry: { attempts: 2, delay_seconds: 0.001, on: ['no'] }, undo: true };
  await new WorkflowRunner({ controlPoints, logger }).run({ workflow: flow(local('a', [], { policy })) });
  const spans = () => exporter.getFinishedSpans().filter(({ name }) => name === 'a2at.step');
  await until(() => spans().length === 4);
  const marksOf = ({ attributes }) => ['item_index', 'attempt', 'undo'].map((key) => attributes[`a2at.${key}`]).join();
  expect(spans().map(marksOf).sort()).toEqual(['0,1,', '0,1,true', '1,1,', '1,2,']);
});

describeWithPostgres('a stored run', () => {
  const newDatabase = freshDatabases();
  async function withRunner(url, work) {
    const database = await Database.open({ url, migrations: [runMigrations], logger });
    const runner = newRunner(new DurableDriver({ database, retentionSeconds: 60, logger }));
    await work(runner).finally(() => runner.close().then(() => database.close()));
  }

  it('has the same spans', async () => withRunner(await newDatabase(), expectSpansOfOneRun));

  it('stays in its trace after a handover', async () => {
    const url = await newDatabase();
    await withRunner(url, async (runner) => {
      const workflow = flow(local('wait', ['a']), local('a'));
      await inSpan('request', () => runner.start({ workflow, runId: 'run' }).started);
      await until(async () => (await (await runner.find('run')).status()).state === 'suspended');
    });
    await withRunner(url, async (runner) => {
      await runner.resume('run', 'k');
      await until(() => tree().filter((line) => line === 'request > a2at.run').length === 2);
    });
    expect(tree()).toContain('a > work of a');
  });
});
