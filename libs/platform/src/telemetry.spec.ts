import { context, propagation, trace } from '@opentelemetry/api';
import { NodeTracerProvider } from '@opentelemetry/sdk-trace-node';
import { observe, traceHeaders } from './telemetry.js';

beforeAll(() => new NodeTracerProvider().register());
afterAll(() => [trace, context, propagation].forEach((api) => api.disable()));

it("leaves it to the app's propagator which headers carry a context", async () => {
  const incomingHeaders = { baggage: 'region=east' };
  const outgoing = await observe('request', { labels: {}, incomingHeaders }, async () => traceHeaders());
  expect(outgoing).toEqual({ baggage: 'region=east', traceparent: expect.any(String) });
});
