import type { AgentCard, AgentInterface } from '@a2a-js/sdk';
import { withValidSignatures } from './describe-agent.js';

/** Where an agent is served. */
export interface Addresses {
  /** The scheme and host by which the caller reached the app. */
  readonly origin: string;
  readonly publicUrl: string | undefined;
  readonly prefix: string;
  readonly grpc: { readonly port: number; readonly publicAddress: string | undefined } | undefined;
}

/**
 * The card with its interfaces. `publicUrl` sets every URL; without it the card's own interfaces stand, and a card
 * that has none gets the address by which it was asked for.
 */
export function publishCard(card: AgentCard, { origin, publicUrl, prefix, grpc }: Addresses): AgentCard {
  const base = (publicUrl ?? origin).replace(/\/+$/, '');
  const url = new URL(base).pathname.endsWith(prefix) ? base : base + prefix;
  const served = new Map([
    ['HTTP+JSON', url],
    ['JSONRPC', url],
  ]);
  if (grpc) served.set('GRPC', grpc.publicAddress ?? `${new URL(base).hostname}:${grpc.port}`);

  const written = card.supportedInterfaces;
  const kept = written.flatMap((entry): AgentInterface[] => {
    const address = publicUrl || !entry.url ? served.get(entry.protocolBinding) : entry.url;
    return address ? [{ ...entry, url: address, protocolVersion: entry.protocolVersion || '1.0' }] : [];
  });
  // A card that lists its interfaces has chosen which HTTP bindings to offer.
  const missing = [...served].filter(
    ([binding]) =>
      (kept.length === 0 || binding === 'GRPC') && !kept.some((entry) => entry.protocolBinding === binding),
  );
  const tenant = written[0]?.tenant ?? '';
  const added = missing.map(([protocolBinding, url]) => ({ url, protocolBinding, protocolVersion: '1.0', tenant }));
  return withValidSignatures(card, { ...card, supportedInterfaces: [...kept, ...added] });
}
