import type { AgentCard } from '@a2a-js/sdk';
import type { A2ARequestHandler, ServerCallContext } from '@a2a-js/sdk/server';
import { agentCardJson, EXTENSION_BASE, isRecord } from '../../../protocol/src/index.js';

type Fields = Record<string, unknown>;

/** A card whose interfaces say 0.3, as the SDK's compatibility layer wants to see it. */
export const asLegacyCard = (card: AgentCard): AgentCard => ({
  ...card,
  // JSON-RPC comes first. Many 0.3 clients post it to the first URL whatever the card says, and in 0.3 no other binding
  // carries a part's metadata.
  supportedInterfaces: card.supportedInterfaces
    .toSorted((a, b) => Number(b.protocolBinding === 'JSONRPC') - Number(a.protocolBinding === 'JSONRPC'))
    .map((entry) => ({ ...entry, protocolVersion: '0.3' })),
});

/** True for an A2A-T agent. Its peers send no version header, and may refuse a card with fields that 1.0 lacks. */
export const hasStrictReaders = ({ capabilities }: AgentCard): boolean =>
  capabilities?.extensions.some(({ uri }) => uri.startsWith(EXTENSION_BASE)) ?? false;

/**
 * The whole 1.0 card with the fields of 0.3 added. A 1.0 reader parses it to the same card, so the card's signatures
 * still hold.
 */
export async function dualCardJson(card: AgentCard): Promise<Fields> {
  const { LegacyRestTransportHandler } = await import('@a2a-js/sdk/compat/v0_3/server');
  // This handler's extended-card call is the only translation of a card that the SDK exports without Express.
  const source = { getAuthenticatedExtendedAgentCard: () => Promise.resolve(asLegacyCard(card)) };
  const transport = new LegacyRestTransportHandler(source as unknown as A2ARequestHandler);
  const legacy = await transport.getAuthenticatedExtendedAgentCard({} as ServerCallContext);
  const current = agentCardJson(card);
  // The Python SDK rebuilds a scheme that has a `type` from the fields beside that, so the scheme's 1.0 fields are
  // copied there too.
  const unwrapped = Object.entries((current.securitySchemes ?? {}) as Record<string, Fields>).map(([name, scheme]) => ({
    securitySchemes: { [name]: Object.values(scheme)[0] },
  }));
  return [current, ...unwrapped, legacy, { protocolVersion: '0.3.0' }].reduce<unknown>(merged, {}) as Fields;
}

function merged(base: unknown, added: unknown): unknown {
  if (Array.isArray(base) && Array.isArray(added)) return base.map((item, index) => merged(item, added[index]));
  if (!isRecord(base) || !isRecord(added)) return added;
  return { ...base, ...Object.fromEntries(Object.entries(added).map(([key, item]) => [key, merged(base[key], item)])) };
}
