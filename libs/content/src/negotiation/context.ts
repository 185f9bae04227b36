import { DEFAULT_MAX_ROUNDS, isRecord, type Performative } from '../../../protocol/src/index.js';
import { NegotiationContentException } from '../errors.js';
import type { Language } from '../language.js';
import { spellingKey, splitSections, type Section } from '../text/sections.js';

const SECTIONS: Record<Language, { heading: string; placeholder: string }> = {
  'en-US': { heading: 'Negotiation Context', placeholder: '{{negotiation_context}} (required)' },
  'zh-CN': { heading: '协商上下文', placeholder: '{{协商上下文}}（必填）' },
};
const HEADING_KEYS = Object.values(SECTIONS).map(({ heading }) => spellingKey(heading));

/** A NegotiationContext, a received context, or a plain object like them. */
export interface NegotiationContextInput {
  /** The same in every round. Validation wants a UUID, except in the earlier dialect. */
  readonly id: string;
  /** Counts from 1. */
  readonly round: number;
  /** The last round. Default 5. */
  readonly maxRounds?: number;
  /** What the message does, as a received context says. */
  readonly performative?: Performative;
}

export const isCount = (value: unknown): value is number => Number.isSafeInteger(value) && (value as number) >= 1;

/** Which negotiation a message belongs to, and how far it has come. Immutable. */
export class NegotiationContext {
  /** 5. */
  static readonly DEFAULT_MAX_ROUNDS = DEFAULT_MAX_ROUNDS;

  /** `round` counts from 1, and `maxRounds` is 5 by default. */
  constructor(
    readonly id: string,
    readonly round: number,
    readonly maxRounds: number = DEFAULT_MAX_ROUNDS,
  ) {
    if (typeof id !== 'string' || !id.trim() || /[\p{Cc}\u2028\u2029]/u.test(id)) {
      throw new NegotiationContentException('context.id', 'must be one line of text that is not blank');
    }
    if (!isCount(round)) throw new NegotiationContentException('context.round', 'must be an integer from 1');
    if (!isCount(maxRounds)) throw new NegotiationContentException('context.maxRounds', 'must be an integer from 1');
    Object.freeze(this);
  }

  /** @deprecated Use the constructor. */
  static of(id: string, round: number, maxRounds?: number): NegotiationContext {
    return new NegotiationContext(id, round, maxRounds);
  }

  /** A copy that is one round further. */
  nextRound(): NegotiationContext {
    return new NegotiationContext(this.id, this.round + 1, this.maxRounds);
  }

  /** True once the round is past `maxRounds`. The last round may still be answered. */
  isExhausted(): boolean {
    return this.round > this.maxRounds;
  }
}

export function checkedContext(input: NegotiationContextInput): NegotiationContext {
  if (!isRecord(input)) throw new NegotiationContentException('context', 'must be an object with id and round');
  return new NegotiationContext(input.id, input.round, input.maxRounds);
}

export const isContextSection = ({ heading }: { heading: string }) => HEADING_KEYS.includes(spellingKey(heading));

export function contextSection({ id, round, maxRounds }: NegotiationContext, language: Language): string {
  return `## ${SECTIONS[language].heading}\n- id: ${id}\n- round: ${round}\n- maxRounds: ${maxRounds}`;
}

/** A template's source as the context-in-text dialect has it. */
export function withContextPlaceholder(source: string, language: Language): string {
  if (splitSections(source).some(isContextSection)) return source;
  const { heading, placeholder } = SECTIONS[language];
  return source.replace(/^(?=##(?!#))/m, `## ${heading}\n${placeholder}\n\n`);
}

/** The fields of the context section, unchecked. Only a first section counts, so that no value can forge one. */
export function contextInText(sections: readonly Section[]): Record<string, unknown> | undefined {
  const first = sections.find(({ heading }) => heading);
  if (!first || !isContextSection(first)) return undefined;
  const field = (name: string) => {
    const lines = [...first.body.matchAll(new RegExp(`^[-*] *${name} *[:：](.*)$`, 'gim'))];
    return lines.length === 1 ? lines[0]?.[1]?.trim() : undefined;
  };
  const count = (name: string) => (/^\d+$/.test(field(name) ?? '') ? Number(field(name)) : NaN);
  return { id: field('id'), round: count('round'), maxRounds: count('maxRounds') };
}
