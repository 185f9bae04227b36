import type { AgentCard } from '@a2a-js/sdk';
import { agentCardJson } from '../../../../libs/protocol/src/index.js';
import { cardsAt, clientOptionsOf, type CallFlags } from '../agent-access.js';
import { oneLine, usageError, type Session } from '../session.js';
import { settingsOf } from '../settings.js';

export async function card(session: Session, location: string, flags: CallFlags): Promise<boolean> {
  const cards = await cardsAt(location, clientOptionsOf(session, settingsOf(session), flags), session.signal);
  if (cards.length === 0) throw usageError('There is no card there');
  for (const each of cards) session.emit(agentCardJson(each));
  session.print(cards.map(describe).join('\n\n'));
  return true;
}

function describe(card: AgentCard): string {
  const { capabilities, securityRequirements, supportedInterfaces, skills } = card;
  const requirements = securityRequirements.map(({ schemes }) => Object.keys(schemes).join(' and '));
  const rows: Record<string, readonly (string | undefined)[]> = {
    name: [card.name],
    version: [card.version],
    description: [card.description],
    provider: [card.provider?.organization],
    interfaces: supportedInterfaces.map((each) => `${each.protocolBinding} ${each.protocolVersion} ${each.url}`),
    streaming: [capabilities?.streaming ? 'yes' : 'no'],
    security: [requirements.join(', or ') || 'none required'],
    extensions: capabilities?.extensions.map(({ uri, required }) => (required ? `${uri} (required)` : uri)) ?? [],
    skills: skills.map(({ id, description, name }) => `${id}: ${description || name}`),
  };
  return Object.entries(rows)
    .flatMap(([label, values]) =>
      values.filter(Boolean).map((value = '', index) => (index === 0 ? label : '').padEnd(13) + oneLine(value)),
    )
    .join('\n');
}
