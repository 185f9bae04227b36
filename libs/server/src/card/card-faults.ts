import { AgentCard, type SecurityRequirement } from '@a2a-js/sdk';
import { closest, distance } from 'fastest-levenshtein';
import { bareKey, listOf, respell } from '../../../protocol/src/loose-fields.js';

/** Something that a card's author wrote, but that callers will not find to be so. */
export interface CardFault {
  readonly problem: string;
  readonly fix: string;
}

/** What the app really has. */
export interface Abilities {
  readonly pushNotifications: boolean;
  readonly extendedAgentCard: boolean;
  readonly grpc: boolean;
  /** True where a guard or `resolveCaller` may tell who calls. */
  readonly authentication: boolean;
}

const namesOf = ({ schemes }: SecurityRequirement) => Object.keys(schemes);

/** Requirements are alternatives, and an empty one lets anyone in. */
export const requiresSecurity = ({ securityRequirements: all }: Pick<AgentCard, 'securityRequirements'>): boolean =>
  all.length > 0 && all.every((requirement) => namesOf(requirement).length > 0);

/** Finds the claims of `card` that the app does not fulfil. `parts` are the written cards from which it was merged. */
export function untrueClaims(card: AgentCard, parts: readonly AgentCard[], has: Abilities): CardFault[] {
  const claims = (flag: 'pushNotifications' | 'extendedAgentCard') =>
    !has[flag] && parts.findLast(({ capabilities }) => capabilities?.[flag] !== undefined)?.capabilities?.[flag];
  const isSecured = [card, ...card.skills].some(requiresSecurity);
  const faults = [
    claims('pushNotifications') && {
      problem: 'The card claims pushNotifications, which are off, so it is served without them',
      fix: 'Set server.push-notifications.enabled',
    },
    claims('extendedAgentCard') && {
      problem: 'The card claims an extendedAgentCard, and the agent has none, so it is served without one',
      fix: 'Give @A2aAgent an extendedCard',
    },
    !has.grpc &&
      card.supportedInterfaces.some(({ protocolBinding }) => protocolBinding === 'GRPC') && {
        problem: 'The card lists a GRPC interface, and the agent serves none',
        fix: 'Set server.grpc.enabled, or give @A2aAgent a grpc port',
      },
    isSecured &&
      !has.authentication && {
        problem: 'The card requires security, and no guard authenticates, so anonymous callers are served',
        fix: 'Add a guard. Where a middleware or a gateway authenticates, set server.resolveCaller',
      },
  ];
  return [...faults.filter((fault) => !!fault), ...requirementFaults(card)];
}

function requirementFaults(card: AgentCard): CardFault[] {
  const lists = [card, ...card.skills].map(({ securityRequirements }) => securityRequirements.map(namesOf));
  const unknown = [...new Set(lists.flat(2))].filter((name) => !Object.hasOwn(card.securitySchemes, name));
  const faults = unknown.map((name) => ({
    problem: `The card's securityRequirements name the scheme ${name}, which its securitySchemes lack`,
    fix: 'Declare it there, or correct the name',
  }));
  if (!lists.some((list) => list.length > 0 && list.flat().length === 0)) return faults;
  return [...faults, { problem: "The card's securityRequirements name no scheme", fix: 'Name one, or leave them out' }];
}

const blank = AgentCard.fromJSON({ capabilities: {}, provider: {}, skills: [{}], supportedInterfaces: [{}] });
const NESTED = ['capabilities', 'provider', 'skills', 'supportedInterfaces'] as const;
const MAX_TYPO_DISTANCE = 3;

/** The fields of a card as written that A2A 1.0 does not have. */
export function unknownFields(document: unknown): CardFault[] {
  const card = respell(document, NESTED);
  const nested = NESTED.flatMap((name) =>
    listOf(card[name]).flatMap((item) => unknownIn(item, listOf(blank[name])[0] as object, `${name}.`)),
  );
  return [...new Map([...unknownIn(card, blank, ''), ...nested].map((fault) => [fault.problem, fault])).values()];
}

function unknownIn(written: unknown, model: object, at: string): CardFault[] {
  const known = [...Object.keys(model), ...('securityRequirements' in model ? ['security'] : [])];
  const unknown = Object.entries(respell(written, known)).filter(
    ([key, value]) => value != null && !known.includes(key),
  );
  return unknown.map(([key]) => {
    const nearest = closest(key, known);
    const isTypo = distance(bareKey(key), bareKey(nearest)) <= Math.min(MAX_TYPO_DISTANCE, key.length / 3);
    return {
      problem: `The card's ${at}${key} is no field of A2A 1.0, and is not served`,
      fix: isTypo ? `Did you mean ${nearest}?` : 'Leave it out',
    };
  });
}
