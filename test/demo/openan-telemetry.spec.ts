import { context, metrics, propagation, trace } from '@opentelemetry/api';
import { MeterProvider, MetricReader } from '@opentelemetry/sdk-metrics';
import { InMemorySpanExporter, NodeTracerProvider, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-node';
import { observe } from '../../libs/platform/src/index.js';
import { until } from '../spec-support/waiting.js';
import { startDemo } from './spec-support/demo.js';

const [A2A, A2AT] = ['gen_ai.agent.a2a.', 'gen_ai.agent.a2at.'];
const exporter = new InMemorySpanExporter();
const reader = new (class extends MetricReader {
  async onForceFlush() {}
  async onShutdown() {}
})();
beforeAll(() => {
  new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }).register();
  metrics.setGlobalMeterProvider(new MeterProvider({ readers: [reader] }));
});
afterAll(() => [trace, context, propagation, metrics].forEach((api) => api.disable()));

const named = (pattern) => exporter.getFinishedSpans().filter(({ name }) => pattern.test(name));
async function recorded() {
  const all = (await reader.collect()).resourceMetrics.scopeMetrics.flatMap((scope) => scope.metrics);
  return Object.fromEntries(all.map((metric) => [metric.descriptor.name, metric]));
}

it("gives the demo's spans and metrics OpenAN's names", async () => {
  const { report } = await startDemo({ host: { telemetry: { names: 'openan' } } });
  await report();
  await until(async () => named(/^a2at.workflow$/).length === 1 && `${A2AT}notification.count` in (await recorded()));

  expect(named(/^a2at.workflow$/)[0].attributes).toMatchObject({
    [`${A2AT}workflow.id`]: expect.stringMatching(/^[\da-f-]{36}$/),
    [`${A2AT}workflow.type`]: expect.stringMatching(/\w/),
    [`${A2AT}workflow.status`]: 'completed',
  });
  const steps = named(/^a2at.step\./);
  expect(steps.map(({ attributes }) => attributes[`${A2AT}workflow.step.id`]).sort()).toEqual(['s0', 's1', 's2']);
  for (const { name, attributes } of steps) {
    expect(name).toBe(`a2at.step.${attributes[`${A2AT}workflow.step.name`]}`);
    expect(attributes[`${A2AT}workflow.step.status`]).toBe('completed');
    expect(attributes[`${A2AT}workflow.step.owner_agent`]).toMatch(/Agent/);
  }
  const ofCity = named(/^Send/).filter(
    ({ attributes }) =>
      attributes['gen_ai.agent.name'] === 'SPN Domain Agent City1' && attributes[`${A2AT}extension.name`] === 'task-t',
  );
  expect(new Set(ofCity.map(({ kind }) => kind)).size).toBe(2);
  for (const key of ['task_id', 'context_id']) {
    expect([...new Set(ofCity.map(({ attributes }) => attributes[A2A + key]))]).toEqual([expect.any(String)]);
  }
  expect(JSON.stringify(named(/./).map(({ attributes }) => attributes))).not.toContain('SPN-1042');

  const all = await recorded();
  const pointsOf = (name) => all[A2AT + name].dataPoints;
  for (const subject of ['workflow', 'step', 'task'])
    expect(all[`${A2AT}${subject}.duration`].descriptor.unit).toBe('ms');
  expect(all['gen_ai.client.operation.duration'].descriptor.unit).toBe('s');
  expect([pointsOf('workflow.count')[0].value, pointsOf('step.count').length]).toEqual([1, 3]);
  expect(pointsOf('negotiation.count')).toMatchObject([
    { value: 1, attributes: { [`${A2AT}negotiation.result`]: 'accepted' } },
  ]);
  expect(pointsOf('negotiation.rounds')[0].value.sum).toBe(1);
  expect(all['a2at.run.duration']).toBeUndefined();
});

it('goes back to our names once that app has closed', async () => {
  await observe('run', { labels: {} }, async () => {});
  expect(exporter.getFinishedSpans().at(-1).name).toBe('a2at.run');
});
