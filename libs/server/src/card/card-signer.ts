import { createPublicKey, type KeyObject } from 'node:crypto';
import { calculateJwkThumbprint, FlattenedSign, type JWK } from 'jose';
import { LRUCache } from 'lru-cache';
import { readPrivateKey } from '../../../net/src/index.js';
import {
  parsedSdkPayload,
  PARTIAL_SIGNATURE,
  pythonPayload,
  sdkPayload,
  wholePayload,
} from '../../../protocol/src/card-payloads.js';
import { A2atError } from '../../../protocol/src/index.js';

type Fields = Record<string, unknown>;

/** The cache of signatures is bounded, since an extended card may differ for each caller. */
const MAX_KEPT_CHARS = 4 * 1024 * 1024;

export interface SigningKey {
  readonly keyPath: string;
  readonly keyId?: string;
  readonly keyPassword?: string;
}

/** Signs cards with one key, each form of a card once. */
export class CardSigner {
  readonly #key: KeyObject;
  private readonly alg: string;
  private readonly keyId: string | undefined;
  private readonly made = new LRUCache<string, Promise<Fields[]>>({
    maxSize: MAX_KEPT_CHARS,
    sizeCalculation: (_signatures, text) => text.length,
  });

  constructor({ keyPath, keyId, keyPassword }: SigningKey) {
    this.#key = readPrivateKey(keyPath, keyPassword);
    this.alg = algorithmOf(this.#key, keyPath);
    this.keyId = keyId;
  }

  /** The public key, as a verifier's JWKS holds it. */
  async publicJwk(): Promise<JWK & { kid: string }> {
    const jwk = createPublicKey(this.#key).export({ format: 'jwk' }) as JWK;
    const kid = this.keyId ?? (await calculateJwkThumbprint(jwk));
    // OpenAN's registry wants `x` of an RSA key too.
    return { ...jwk, x: jwk.x ?? jwk.n, kid, alg: this.alg, use: 'sig' };
  }

  /** The card's JSON with our signatures. They come first, since OpenAN's registry stops at a key it does not know. */
  async sign(document: Fields): Promise<Fields> {
    const text = JSON.stringify(document);
    let signatures = this.made.get(text);
    if (!signatures) this.made.set(text, (signatures = this.signaturesOf(JSON.parse(text) as Fields)));
    return { ...document, signatures: [await signatures, document.signatures ?? []].flat() };
  }

  private async signaturesOf(document: Fields): Promise<Fields[]> {
    const header = { alg: this.alg, kid: (await this.publicJwk()).kid, typ: 'JOSE' };
    const complete = [wholePayload, sdkPayload, pythonPayload].map((payloadOf) => payloadOf(document));
    const payloads = new Set([...complete, parsedSdkPayload(document)]);
    return Promise.all(
      [...payloads].map(async (payload) => {
        const jws = await new FlattenedSign(new TextEncoder().encode(payload))
          .setProtectedHeader(complete.includes(payload) ? header : { ...header, ...PARTIAL_SIGNATURE })
          .sign(this.#key);
        return { protected: jws.protected, signature: jws.signature };
      }),
    );
  }
}

function algorithmOf({ asymmetricKeyType: type, asymmetricKeyDetails: details }: KeyObject, path: string): string {
  if (details?.namedCurve === 'prime256v1') return 'ES256';
  if (type === 'rsa' && (details?.modulusLength ?? 0) >= 2048) return 'RS256';
  throw new A2atError('card.invalid_key', `${path} must hold a P-256 key, or an RSA key of 2048 bits or more`);
}
