import { readFileSync } from 'node:fs';
import { context, metrics, propagation, trace } from '@opentelemetry/api';
import { MeterProvider, MetricReader } from '@opentelemetry/sdk-metrics';
import { InMemorySpanExporter, NodeTracerProvider, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-node';
import { A2atContent } from '../../libs/nest/src/public.js';
import { ScriptedLlm } from '../../libs/testing/src/public.js';
import { closing } from '../spec-support/closing.js';
import { until } from '../spec-support/waiting.js';
import { startDemo } from './spec-support/demo.js';

class OnDemandReader extends MetricReader {
  async onForceFlush() {}
  async onShutdown() {}
}

const exporter = new InMemorySpanExporter();
const reader = new OnDemandReader();
beforeAll(() => {
  new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }).register();
  metrics.setGlobalMeterProvider(new MeterProvider({ readers: [reader] }));
});
afterAll(() => [trace, context, propagation, metrics].forEach((api) => api.disable()));

const traceOf = (root) =>
  exporter.getFinishedSpans().filter((span) => span.spanContext().traceId === root.spanContext().traceId);

async function traced(work) {
  return trace.getTracer('test').startActiveSpan('root', async (root) => {
    await work();
    root.end();
    return root;
  });
}

/** Each span's names from the root down. */
function lineages(spans) {
  const byId = new Map(spans.map((span) => [span.spanContext().spanId, span]));
  const lineage = (span) =>
    span ? [...lineage(byId.get(span.parentSpanContext?.spanId)), span.name.replace('a2at.', '')] : [];
  return spans.map((span) => lineage(span).join(' > '));
}

/** The span has exactly the attributes of its row in the manual, and `error.type`. */
function expectDocumented({ name, attributes }) {
  const rows = readFileSync('docs/reference/monitoring.md', 'utf8').split('\n');
  const cells = rows.find((row) => row.startsWith(`| \`${name}\``)).split('|');
  const documented = cells
    .slice(3)
    .join()
    .match(/(?<=`)[\w.]+(?=`)/g);
  expect(
    Object.keys(attributes)
      .filter((key) => key !== 'error.type')
      .sort(),
  ).toEqual(documented.sort());
}

it('one trace spans the customer, the host and both city agents', async () => {
  const { report } = await startDemo();
  const root = await traced(report);
  const toCity = 'root > agent_call > request > run > step > agent_call > request';
  // One request to each city, and the answer to City2's Propose.
  await until(() => lineages(traceOf(root)).filter((lineage) => lineage === toCity).length >= 3);

  const spans = traceOf(root);
  const served = spans.filter(({ name }) => name === 'a2at.request').map(({ attributes }) => attributes['a2at.agent']);
  expect(new Set(served)).toEqual(
    new Set(['Transport Workbench Agent', 'SPN Domain Agent City1', 'SPN Domain Agent City2']),
  );
  expect(spans.filter(({ name }) => name === 'a2at.step')).toHaveLength(3);
  spans.filter((span) => span !== root).forEach(expectDocumented);
  expect(JSON.stringify(spans.map(({ attributes }) => attributes))).not.toContain('SPN-1042');

  const { resourceMetrics } = await reader.collect();
  const recorded = resourceMetrics.scopeMetrics.flatMap((scope) => scope.metrics);
  const countOf = (name) =>
    recorded
      .find(({ descriptor }) => descriptor.name === name)
      .dataPoints.reduce((sum, { value }) => sum + value.count, 0);
  expect([countOf('a2at.run.duration'), countOf('a2at.step.duration')]).toEqual([1, 3]);
  expect(countOf('a2at.request.duration')).toBeGreaterThan(3);
  expect(countOf('a2at.agent_call.duration')).toBeGreaterThan(2);
});

it('a failed call of the model is a span with its error code', async () => {
  const llm = await closing(ScriptedLlm.start(ScriptedLlm.httpError(400)));
  const content = new A2atContent({ llm: { ...llm.options, maxAttempts: 1 } });
  const root = await traced(() => content.generateTaskPrompt('Diagnose SPN-1042'));
  const call = traceOf(root).find(({ name }) => name === 'a2at.llm_call');
  expect(call.attributes['error.type']).toEqual(expect.any(String));
  expectDocumented(call);
  expect(call.parentSpanContext.spanId).toBe(root.spanContext().spanId);
});
