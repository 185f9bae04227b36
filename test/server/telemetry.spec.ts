import { SendMessageRequest } from '@a2a-js/sdk';
import { GrpcTransportFactory } from '@a2a-js/sdk/client/grpc';
import { context, propagation, trace } from '@opentelemetry/api';
import { InMemorySpanExporter, NodeTracerProvider, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-node';
import { A2aAgent } from '../../libs/nest/src/server/index.js';
import { as, BearerGuard, call, message, rpc } from '../spec-support/requests.js';
import { until } from '../spec-support/waiting.js';
import { bootEach } from './spec-support/host.js';

const TRACE_ID = '4bf92f3577b34da6a3ce929d0e0e4736';
const headers = { ...as('ann'), traceparent: `00-${TRACE_ID}-00f067aa0ba902b7-01` };

describe('request spans', () => {
  const exporter = new InMemorySpanExporter();
  beforeAll(() => new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }).register());
  afterAll(() => [trace, context, propagation].forEach((api) => api.disable()));
  const boot = bootEach();

  it("continue the caller's trace into the agent on every binding, and record refusals", async () => {
    const seen = [];
    @A2aAgent({ guards: [BearerGuard] })
    class Traced {
      handle() {
        seen.push(trace.getActiveSpan()?.spanContext().traceId);
      }
    }
    const server = { grpc: { enabled: true, host: '127.0.0.1', port: 0 } };
    const { base, grpcPort } = await boot({ server, providers: [Traced] });
    await call(`${base}/message:stream`, { body: message('hi'), headers });
    await call(base, { body: rpc('SendMessage', message('hi')), headers });
    const grpc = await new GrpcTransportFactory().create(`127.0.0.1:${grpcPort}`, { supportedInterfaces: [] });
    await grpc.sendMessage(SendMessageRequest.fromJSON(message('hi')), { serviceParameters: headers });
    await call(`${base}/tasks/t`);
    await until(() => exporter.getFinishedSpans().length >= 4);

    expect(seen).toEqual([TRACE_ID, TRACE_ID, TRACE_ID]);
    expect(exporter.getFinishedSpans().map(({ name, attributes }) => [name, ...Object.values(attributes)])).toEqual([
      ['a2at.request', 'Traced', 'HTTP+JSON', 'SendStreamingMessage'],
      ['a2at.request', 'Traced', 'JSONRPC', 'SendMessage'],
      ['a2at.request', 'Traced', 'GRPC', 'SendMessage'],
      ['a2at.request', 'Traced', 'HTTP+JSON', 'GetTask', 'a2a.unauthenticated'],
    ]);
  });
});
