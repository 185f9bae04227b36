import { AgentCard, AgentSkill } from '@a2a-js/sdk';
import { readTextFile } from '../../../platform/src/index.js';
import { sdkPayload } from '../../../protocol/src/card-payloads.js';
import { agentCardJson, isSchemaInputMode, normaliseAgentCard, parseDocument } from '../../../protocol/src/index.js';
import { unknownFields, type CardFault } from './card-faults.js';

/** Any part of an AgentCard, in the SDK's form or as JSON has it. The server fills in what is missing. */
export type PartialAgentCard =
  | AgentCard
  | {
      readonly name?: string;
      readonly description?: string;
      readonly version?: string;
      readonly skills?: readonly Readonly<Partial<AgentSkill>>[];
      readonly [field: string]: unknown;
    };

/** A card, or the path of its JSON or YAML file. */
export type CardSource = string | PartialAgentCard;

export interface AgentFacts {
  /** The name where no card gives one. */
  readonly name: string;
  /** The extensions that the agent's methods serve. */
  readonly extensions: readonly string[];
  /** The skills that the agent's methods declare. */
  readonly skills?: readonly AgentSkill[];
  readonly pushNotifications: boolean;
  readonly extendedAgentCard: boolean;
}

const MODES = ['text/plain', 'application/json'];

/** Reads a card from an object or a file. `onFault` is called for each unknown field, which is left out. */
export function readCard(source: CardSource, owner: string, onFault?: (fault: CardFault) => void): AgentCard {
  const isPath = typeof source === 'string';
  const document = isPath ? parseDocument(readTextFile(source), source, { keepSpelling: true }) : source;
  const card = normaliseAgentCard(document, isPath ? source : `The card of ${owner}`);
  if (onFault) unknownFields(document).forEach((fault) => onFault(fault));
  return card;
}

/** Merges the parts into one card, later parts winning field by field, and fills in all that A2A requires. */
export function describeAgent(parts: readonly AgentCard[], facts: AgentFacts): AgentCard {
  const merged = parts.map(agentCardJson).reduce((card, part) => {
    const capabilities = { ...(card.capabilities as object), ...(part.capabilities as object) };
    return { ...card, ...part, capabilities };
  }, {});
  const given = AgentCard.fromJSON(merged);
  const name = given.name.trim() || facts.name;
  const description = given.description || name;
  const declared = given.capabilities?.extensions ?? [];
  const implied = facts.extensions.filter((uri) => !declared.some((extension) => extension.uri === uri));
  // A flag that a signed card leaves out stays out while it is off, so that the signature holds.
  const flag = (key: 'pushNotifications' | 'extendedAgentCard') =>
    facts[key] || (given.signatures.length > 0 && given.capabilities?.[key] === undefined ? undefined : false);
  const listed = withDeclaredSkills(given.skills, facts.skills ?? []);
  const skills = listed.length > 0 ? listed : [AgentSkill.fromJSON({ name, description })];
  return withValidSignatures(parts.findLast(({ signatures }) => signatures.length > 0) ?? given, {
    ...given,
    name,
    description,
    version: given.version || '1.0.0',
    capabilities: {
      streaming: given.capabilities?.streaming ?? true,
      pushNotifications: flag('pushNotifications'),
      extendedAgentCard: flag('extendedAgentCard'),
      extensions: [
        ...declared,
        ...implied.map((uri) => ({ uri, description: '', required: false, params: undefined })),
      ],
    },
    defaultInputModes: given.defaultInputModes.length > 0 ? given.defaultInputModes : [...MODES, '*/*'],
    defaultOutputModes: given.defaultOutputModes.length > 0 ? given.defaultOutputModes : MODES,
    skills: skills.map(completeSkill),
  });
}

/**
 * Merges the card's skills with the declared ones. The card wins, except for the input schema, which only the method
 * knows.
 */
function withDeclaredSkills(listed: readonly AgentSkill[], declared: readonly AgentSkill[]): AgentSkill[] {
  const unlisted = new Map(declared.map((skill) => [skill.id, skill]));
  const merged = listed.map((skill, index) => {
    const own = unlisted.get(completeSkill(skill, index).id);
    if (!own) return skill;
    unlisted.delete(own.id);
    const both = AgentSkill.fromJSON({
      ...(AgentSkill.toJSON(own) as object),
      ...(AgentSkill.toJSON(skill) as object),
    });
    const modes = both.inputModes.filter((mode) => !isSchemaInputMode(mode));
    return { ...both, inputModes: [...modes, ...own.inputModes.filter(isSchemaInputMode)] };
  });
  return [...merged, ...unlisted.values()];
}

function completeSkill(skill: AgentSkill, index: number): AgentSkill {
  const id = skill.id || skill.name.trim().toLowerCase().replace(/\s+/g, '-') || `skill-${index + 1}`;
  const name = skill.name || id;
  return {
    ...skill,
    id,
    name,
    description: skill.description || name,
    tags: skill.tags.length > 0 ? skill.tags : [id],
  };
}

/**
 * Drops the signatures if the card has changed since it was signed, since a broken one would make clients refuse the
 * agent.
 */
export function withValidSignatures(signed: AgentCard, changed: AgentCard): AgentCard {
  if (signed.signatures.length === 0 || sdkPayload(agentCardJson(signed)) === sdkPayload(agentCardJson(changed)))
    return changed;
  return { ...changed, signatures: [] };
}
