import { createHmac, timingSafeEqual } from 'node:crypto';
import { DispatchKey, isRecord, type JsonObject } from '../../../protocol/src/index.js';

/** @limit The age of the orchestration center's proof of a dispatch. */
const MAX_AGE_SECONDS = 300;
/** @limit How far the clock that dated such a proof may be ahead. */
const CLOCK_SKEW_SECONDS = 30;
/**
 * How long a used proof is remembered. This is much longer than a proof is valid, since the replicas' clocks may differ
 * too.
 */
export const CLAIM_SECONDS = 900;

/** Remembers which proofs were used, for all replicas. */
export interface ProofClaims {
  /** Resolves with true for the first holder to claim the center's execution id, however often that holder asks. */
  claim(executionId: string, holder: string): Promise<boolean>;
}

export class MemoryProofClaims implements ProofClaims {
  private readonly claims = new Map<string, { holder: string; until: number }>();

  claim(executionId: string, holder: string): Promise<boolean> {
    const now = Date.now();
    for (const [id, { until }] of this.claims) {
      if (until > now) break;
      this.claims.delete(id);
    }
    const claim = this.claims.get(executionId) ?? { holder, until: now + CLAIM_SECONDS * 1000 };
    this.claims.set(executionId, claim);
    return Promise.resolve(claim.holder === holder);
  }
}

export function signDispatch(key: string, id: string, issuedAt: string, intent: string, metadata: JsonObject): string {
  const chosen = [metadata[DispatchKey.id] ?? null, metadata[DispatchKey.snapshot] ?? null];
  const revision = DispatchKey.revision in metadata ? [metadata[DispatchKey.revision]] : [];
  const signed = JSON.stringify(['openan-center-dispatch-v1', id, issuedAt, intent, ...chosen, ...revision]);
  return createHmac('sha256', key).update(signed).digest('hex');
}

/** The center's id for the execution, or what is wrong with the proof. */
export function readProof(key: string, intent: string, metadata: JsonObject): { id: string } | { fault: string } {
  const proof = metadata[DispatchKey.proof];
  const { execution_id: id, issued_at: issuedAt, signature } = isRecord(proof) ? proof : ({} as JsonObject);
  if (!matches(id, /^[\w-]{1,128}$/) || !matches(issuedAt, /^\d{1,12}$/) || !matches(signature, /^[0-9a-f]{64}$/)) {
    return { fault: 'its proof is malformed' };
  }
  if (!timingSafeEqual(Buffer.from(signature), Buffer.from(signDispatch(key, id, issuedAt, intent, metadata)))) {
    return { fault: 'its proof has the wrong signature; the center and the host need the same key' };
  }
  const age = Date.now() / 1000 - Number(issuedAt);
  if (age > MAX_AGE_SECONDS || age < -CLOCK_SKEW_SECONDS) {
    return { fault: `its proof is not from the last ${MAX_AGE_SECONDS} s; compare the clocks` };
  }
  return { id };
}

const matches = (value: unknown, pattern: RegExp): value is string => typeof value === 'string' && pattern.test(value);
