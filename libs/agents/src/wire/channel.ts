import type { AgentCard, AgentInterface } from '@a2a-js/sdk';
import { httpUrlOf, isLoopback, TlsDispatcher, type ClientTls, type ProtocolLog } from '../../../net/src/index.js';
import { A2atError, messageOf } from '../../../protocol/src/index.js';
import type { Binding } from './binding.js';
import { GrpcBinding, loadGrpc } from './grpc-binding.js';
import { httpBinding } from './http-binding.js';

export type ChannelName = 'task' | 'authorization' | 'notification' | 'cleanup';

export interface Endpoint {
  readonly url: string;
  readonly tenant: string | undefined;
  readonly binding: Binding;
  readonly listsTasks: boolean;
  /** The card's interface that was chosen. */
  readonly offered: AgentInterface;
}

// Few programs call a 0.3 agent, and its codecs are large.
const loadLegacy = () => import('./legacy/bindings.js');

/** An interface that names no version is taken for 1.0. Since 0.2, the versions before 1.0 differ little. */
const majorOf = ({ protocolVersion }: AgentInterface) => Number(/^v?(\d+)/i.exec(protocolVersion)?.[1] ?? 1);

/** A set of connections that no other kind of work shares, so that closing or exhausting one leaves the others alone. */
export class Channel {
  private readonly dispatcher: TlsDispatcher;
  private readonly endpoints = new WeakMap<AgentCard, Promise<Endpoint>>();
  private grpc: GrpcBinding | undefined;

  constructor(
    readonly name: ChannelName,
    private readonly tls: ClientTls,
    private readonly protocolLog: ProtocolLog,
  ) {
    this.dispatcher = new TlsDispatcher(tls);
  }

  /** The first interface that we can speak: A2A 1.0 before earlier versions, and the preferred binding first. */
  endpointOf(card: AgentCard, preferred: string | undefined): Promise<Endpoint> {
    const endpoint = this.endpoints.get(card) ?? this.choose(card, preferred);
    this.endpoints.set(card, endpoint);
    return endpoint;
  }

  close(): Promise<void> {
    this.grpc?.close();
    return this.dispatcher.destroy();
  }

  private async choose(card: AgentCard, preferred: string | undefined): Promise<Endpoint> {
    const rank = (offered: AgentInterface) =>
      (majorOf(offered) === 1 ? 0 : 3) +
      (offered.protocolBinding === preferred ? 0 : isLikelyPlainGrpc(offered, card) ? 2 : 1);
    const problems: string[] = [];
    for (const offered of card.supportedInterfaces.toSorted((a, b) => rank(a) - rank(b))) {
      try {
        const binding = await this.bindingFor(offered);
        return {
          url: offered.url,
          tenant: offered.tenant || undefined,
          binding,
          listsTasks: majorOf(offered) > 0,
          offered,
        };
      } catch (error) {
        problems.push(messageOf(error));
      }
    }
    const message = `${JSON.stringify(card.name)} offers no interface that can be used. ${[...new Set(problems)].join('. ')}`;
    throw new A2atError('agent.no_interface', message);
  }

  private async bindingFor(offered: AgentInterface): Promise<Binding> {
    const { protocolBinding: name, protocolVersion, url } = offered;
    if (majorOf(offered) > 1) throw new Error(`It offers A2A ${protocolVersion}, and this client speaks 1.0 and 0.3`);
    const legacy = majorOf(offered) === 0 ? await loadLegacy() : undefined;
    if (name === 'GRPC') {
      const modules = await loadGrpc();
      const grpc = (this.grpc ??= new GrpcBinding(modules, this.tls, this.protocolLog));
      return legacy?.legacyGrpcBinding(grpc) ?? ((request) => grpc.request(request));
    }
    if (name !== 'HTTP+JSON' && name !== 'JSONRPC') throw new Error(`${JSON.stringify(name)} is no known binding`);
    if (!httpUrlOf(url)) throw new Error(`The ${name} url is not an http or https URL without a password`);
    const binding = httpBinding(name, this.dispatcher, this.protocolLog);
    return legacy?.legacyHttpBinding(name, binding) ?? binding;
  }
}

/**
 * True for a gRPC address that probably has no TLS, which is then tried last. An address without a scheme means TLS,
 * but an agent in development often gives one beside its `http://` URLs. This is assumed only on loopback, since
 * elsewhere preferring those URLs would send credentials unprotected.
 */
function isLikelyPlainGrpc({ protocolBinding, url }: AgentInterface, card: AgentCard): boolean {
  if (protocolBinding !== 'GRPC' || url.includes('://')) return false;
  const urls = card.supportedInterfaces.flatMap((other) => httpUrlOf(other.url) ?? []);
  const plain = urls.filter(({ protocol }) => protocol === 'http:');
  return plain.length > 0 && plain.every(isLoopback);
}
