import { isIPv6 } from 'node:net';
import type * as Grpc from '@grpc/grpc-js';
import { atMost } from '../../../platform/src/index.js';
import { A2atError } from '../../../protocol/src/index.js';
import type { Endpoint } from './endpoint.js';
import { GrpcCalls, loadPeers, type GrpcBindingOptions, type GrpcPeers } from './grpc-calls.js';
import { grpcCredentials, type GrpcCredentials } from './grpc-credentials.js';
import { meterUploads } from './grpc-uploads.js';
import { FLUSH_MS } from './open-responses.js';
import type { WireRequest } from './operations.js';
import type { Version } from './service-parameters.js';

/** Serves one agent over gRPC, on a port of its own. This is the server; `GrpcCalls` answers its calls. */
export class GrpcBinding {
  private readonly server: Grpc.Server;
  private readonly calls: GrpcCalls;
  port = 0;

  private constructor(
    endpoint: Endpoint,
    options: GrpcBindingOptions,
    peers: GrpcPeers,
    private readonly tls: GrpcCredentials,
  ) {
    const { grpc, current, legacy } = peers;
    this.calls = new GrpcCalls(endpoint, options, peers);
    this.server = new grpc.Server({
      'grpc.max_receive_message_length': options.maxBodyBytes,
      'grpc.keepalive_time_ms': 60_000,
      interceptors: [meterUploads(grpc, options.maxBodyBytes, (refusal) => this.calls.statusOf(refusal))],
    });
    this.addService(current.A2AService, '1.0');
    this.addService(legacy.LegacyA2AService, '0.3');
  }

  static async listen(endpoint: Endpoint, options: GrpcBindingOptions): Promise<GrpcBinding> {
    const peers = await loadPeers();
    const tls = grpcCredentials(peers.grpc.ServerCredentials, options, endpoint.logger);
    const binding = new GrpcBinding(endpoint, options, peers, tls);
    const address = `${isIPv6(options.host) ? `[${options.host}]` : options.host}:${options.port}`;
    binding.port = await new Promise<number>((resolve, reject) => {
      binding.server.bindAsync(address, tls.credentials, (cause, port) => {
        if (!cause) return resolve(port);
        tls.stop();
        binding.server.forceShutdown();
        reject(new A2atError('server.grpc_listen', `The gRPC server cannot listen on ${address}`, { cause }));
      });
    });
    return binding;
  }

  /** Call it once the agent's server has ended its streams. */
  async close(): Promise<void> {
    this.tls.stop();
    await atMost(FLUSH_MS, new Promise((resolve) => this.server.tryShutdown(resolve)));
    this.server.forceShutdown();
  }

  private addService(service: Grpc.ServiceDefinition, version: Version): void {
    const definitions = Object.entries<Grpc.MethodDefinition<WireRequest, unknown>>(service);
    // Requests reach us as bytes, so that one past the limits is refused before it is decoded.
    const undecoded = definitions.map(([name, definition]) => [
      name,
      { ...definition, requestDeserialize: (bytes: Buffer) => bytes },
    ]);
    const methods = definitions.map(
      ([name, definition]) => [name, this.calls.methodFor(name, definition, version)] as const,
    );
    this.server.addService(Object.fromEntries(undecoded) as Grpc.ServiceDefinition, Object.fromEntries(methods));
  }
}
