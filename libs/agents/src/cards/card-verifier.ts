import { createPublicKey, type JsonWebKey, type KeyObject } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import type { AgentCard } from '@a2a-js/sdk';
import { base64url, decodeProtectedHeader, flattenedVerify, type FlattenedJWSInput } from 'jose';
import { RotatingFiles } from '../../../net/src/index.js';
import { readDocumentFile, type A2atLogger } from '../../../platform/src/index.js';
import {
  knownFields,
  parsedSdkPayload,
  PARTIAL_SIGNATURE,
  protobufPayload,
  pythonPayload,
  sdkPayload,
  wholePayload,
} from '../../../protocol/src/card-payloads.js';
import { A2atError, cardDocumentsOf, isRecord, parseAgentCard } from '../../../protocol/src/index.js';

/** @limit The signatures on a fetched card. */
const MAX_SIGNATURES = 16;

interface TrustedKey {
  readonly kid: unknown;
  readonly key: KeyObject;
}

/** Checks fetched cards against the keys of one JWKS file. A card's own `jku` is never followed. */
export class CardVerifier {
  private readonly keys: RotatingFiles<TrustedKey[]>;
  private readonly signers = new WeakMap<AgentCard, readonly KeyObject[]>();

  constructor(path: string, logger: A2atLogger) {
    this.keys = new RotatingFiles([path], () => readKeys(path), logger);
  }

  /** The cards in an answer as it was received. Rejects with `card.untrusted` unless a trusted key signed each. */
  cardsIn(answer: string | object, source: string): Promise<AgentCard[]> {
    return Promise.all(cardDocumentsOf(answer, source).map((document) => this.verified(document as object, source)));
  }

  async verified(document: object, source: string): Promise<AgentCard> {
    const card = parseAgentCard(document, source);
    const refuse = (problem: string) =>
      new A2atError('card.untrusted', `The card of ${JSON.stringify(card.name)} ${problem}`);
    if (!isRecord(document) || card.signatures.length === 0) throw refuse('is not signed, and card-keys-path is set');
    if (card.signatures.length > MAX_SIGNATURES) throw refuse(`has more than ${MAX_SIGNATURES} signatures`);
    const trusted = this.keys.current();
    const candidates = card.signatures.flatMap((signature) => {
      const kid = keyIdOf(signature);
      return trusted.filter((known) => known.kid === kid).map(({ key }) => ({ signature, key }));
    });
    if (candidates.length === 0) throw refuse('is signed by no key id that card-keys-path holds');
    const signersOf = async (text: string) => {
      const payload = base64url.encode(text);
      const checks = candidates.map(({ signature, key }) => isValidSignature({ ...signature, payload }, key));
      return (await Promise.all(checks)).flatMap((isValid, index) => (isValid ? candidates[index]!.key : []));
    };
    for (const payload of payloadsOf(document, card)) {
      const signers = await signersOf(payload);
      if (signers.length === 0) continue;
      this.signers.set(card, signers);
      return card;
    }
    const withoutSchemes = parsedSdkPayload(document);
    if (withoutSchemes !== sdkPayload(document) && (await signersOf(withoutSchemes)).length > 0) {
      throw refuse("has securitySchemes that no signature covers. The JS SDK signs them only if given the card's JSON");
    }
    throw refuse('does not fit its signature: it was changed after signing, or another key has that id');
  }

  /** True for a verified card once every key that signed it has left the file. */
  isRevoked(card: AgentCard): boolean {
    const trusted = this.keys.current();
    return !this.signers.get(card)?.some((signer) => trusted.some(({ key }) => key.equals(signer)));
  }
}

/**
 * The payloads that a signature may cover. The SDKs sign only the fields of A2A 1.0, which is enough only if the card
 * reads the same without its other fields.
 */
function payloadsOf(document: Record<string, unknown>, card: AgentCard): Set<string> {
  const forms = [wholePayload, ...(readsAlike(document, card) ? [protobufPayload, sdkPayload, pythonPayload] : [])];
  return new Set(forms.map((payloadOf) => payloadOf(document)));
}

function readsAlike(document: Record<string, unknown>, card: AgentCard): boolean {
  try {
    return isDeepStrictEqual(parseAgentCard(knownFields(document)), card);
  } catch {
    // Without its fields from before A2A 1.0, the document is not a valid card.
    return false;
  }
}

const isValidSignature = (jws: FlattenedJWSInput, key: KeyObject) =>
  flattenedVerify(jws, key).then(
    () => true,
    () => false,
  );

/** The key id of a signature. Undefined for one that is malformed, or that does not cover the security schemes. */
function keyIdOf(signature: object): string | undefined {
  try {
    const { kid, omits } = decodeProtectedHeader(signature);
    return omits === PARTIAL_SIGNATURE.omits ? undefined : kid;
  } catch {
    // Another of the card's signatures may be sound.
    return undefined;
  }
}

function readKeys(path: string): TrustedKey[] {
  const invalid = (problem: string) => new A2atError('card.invalid_key', `${path} ${problem}`);
  const set = readDocumentFile(path);
  const keys: unknown = isRecord(set) ? set.keys : undefined;
  if (!Array.isArray(keys) || keys.length === 0) throw invalid('must be a JWKS: {"keys": [...]}, with a key or more');
  return keys.map((jwk: JsonWebKey | null, index) => {
    if (typeof jwk?.kid !== 'string') throw invalid(`has no text as the kid of key ${index + 1}`);
    try {
      return { kid: jwk.kid, key: createPublicKey({ key: jwk, format: 'jwk' }) };
    } catch {
      // Node's error may quote the key.
      throw invalid(`has the key ${JSON.stringify(jwk.kid)}, which is no EC, RSA or Ed25519 public key`);
    }
  });
}
