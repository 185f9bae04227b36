import type { Performative } from '../../../protocol/src/index.js';
import {
  addressOf,
  checkTemplateUri,
  isGuideSpelling,
  isOfExtension,
  isTemplateUri,
  NEGOTIATION_EXTENSION,
} from '../catalog/template-uri.js';
import { NegotiationContentException } from '../errors.js';
import { NegotiationType } from './types.js';

export type Phase = 'propose' | 'accept-reject' | 'abort';

/** One of the seven templates. Abort serves every type. */
export interface NegotiationKind {
  readonly type: NegotiationType | undefined;
  readonly phase: Phase;
}

export const NEGOTIATION_KINDS: readonly NegotiationKind[] = [
  ...Object.values(NegotiationType).flatMap((type) => [
    { type, phase: 'propose' as const },
    { type, phase: 'accept-reject' as const },
  ]),
  { type: undefined, phase: 'abort' },
];

const nameOf = ({ type, phase }: NegotiationKind) =>
  phase === 'abort' ? 'common/abort' : `${type}-negotiation/${phase}`;

export function uriOfKind(kind: NegotiationKind, guideSpelling = false): string {
  return `${NEGOTIATION_EXTENSION}/${guideSpelling ? `v1/${nameOf(kind)}` : `${nameOf(kind)}/v1`}`;
}

export function phaseOf(performative: Performative): Phase {
  return performative === 'PROPOSE' ? 'propose' : performative === 'ABORT' ? 'abort' : 'accept-reject';
}

export function kindOfUri(uri: unknown): NegotiationKind | undefined {
  if (!isTemplateUri(uri) || !isOfExtension(uri, NEGOTIATION_EXTENSION)) return undefined;
  const { name, version } = addressOf(uri);
  return version ? NEGOTIATION_KINDS.find((kind) => nameOf(kind) === name) : undefined;
}

/** The kind that a URI names, which must suit the method called. */
export function requireKind(uri: unknown, performative?: Performative): NegotiationKind {
  checkTemplateUri(uri);
  const kind = kindOfUri(uri);
  if (!kind) {
    const form = 'Negotiation-T/{information|target|feasibility}-negotiation/{propose|accept-reject}/v1';
    throw new NegotiationContentException('templateUri', `must be ${form} or Negotiation-T/common/abort/v1`);
  }
  if (performative && kind.phase !== phaseOf(performative)) {
    throw new NegotiationContentException(
      'templateUri',
      `must name the phase ${phaseOf(performative)}, not ${kind.phase}`,
    );
  }
  if (performative === 'ABORT' && isGuideSpelling(uri)) {
    throw new NegotiationContentException('templateUri', 'is in the dialect that has no Abort');
  }
  return kind;
}
