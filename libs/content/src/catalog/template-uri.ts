import { A2atExtension, EXTENSION_BASE } from '../../../protocol/src/index.js';
import { NegotiationContentException } from '../errors.js';
import { folded } from '../language.js';

export const NEGOTIATION_EXTENSION = 'Negotiation-T';

/** @limit A template URI. */
const MAX_URI_CHARS = 512;
const VERSION = /^v\d+(\.\d+)*$/i;
const RENAMED_SCENARIOS = new Map([['ran-energy-saving', 'energy-saving']]);

/** What a template's path means, the same in every layout. Only the flat layout has no extension. */
export interface TemplateAddress {
  readonly extension: string | undefined;
  readonly name: string;
  readonly version: string;
}

export function addressOf(path: string): TemplateAddress {
  const [first = '', ...rest] = folded(path).split('/');
  if (rest.length === 0) return { extension: undefined, name: canonicalName(first), version: 'v1' };
  const versionIndex = [0, rest.length - 1].find((index) => VERSION.test(rest[index] ?? ''));
  const [version = ''] = versionIndex === undefined ? [] : rest.splice(versionIndex, 1);
  return { extension: first, name: canonicalName(rest.join('/')), version };
}

function canonicalName(name: string): string {
  const code = name.replace(/^network-layer\//, '');
  return RENAMED_SCENARIOS.get(code) ?? code;
}

/** True where the version comes second, as in `Negotiation-T/v1/information-negotiation/propose`. */
export const isGuideSpelling = (uri: string) => VERSION.test(uri.split('/')[1] ?? '');

export const isOfExtension = (uri: string, extension: string) => addressOf(uri).extension === folded(extension);

export function isTemplateUri(uri: unknown): uri is string {
  if (typeof uri !== 'string' || uri.length > MAX_URI_CHARS || /[\\\p{Cc}]|\.\./u.test(uri)) return false;
  const segments = uri.split('/');
  return segments.length >= 3 && segments.every((segment) => segment && segment === segment.trim());
}

export const isScenarioCode = (code: unknown): code is string =>
  typeof code === 'string' && code.length <= MAX_URI_CHARS && /^[\p{L}\p{N}_-]+$/u.test(code);

export function checkTemplateUri(uri: unknown): asserts uri is string {
  if (isTemplateUri(uri)) return;
  throw new NegotiationContentException(
    'templateUri',
    'must have the form {Extension}/{name}/v1, with no ".." or "\\"',
  );
}

export function extensionUriOf(templateUri: string): string {
  const uri = `${EXTENSION_BASE}${templateUri.split('/')[0]}/v1`;
  return Object.values(A2atExtension).find((known) => folded(known) === folded(uri)) ?? uri;
}
