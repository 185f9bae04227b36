import type { Artifact } from '@a2a-js/sdk';

interface Entry {
  readonly artifact: Artifact;
  bytes: number;
}

const FINGERPRINT_CHARS = 128;

/** A task's artifacts, put together from chunks. A chunk costs the same however many came before it. */
export class ArtifactAssembly {
  bytes = 0;
  /** Chunks have no sequence numbers, so one that looks like an earlier one may be a repeat, or may be meant. */
  mayHoldRepeats = false;
  private entries = new Map<string, Entry>();
  private readonly fingerprints = new Set<string>();

  get all(): Artifact[] {
    return Array.from(this.entries.values(), ({ artifact }) => artifact);
  }

  get(artifactId: string): Artifact | undefined {
    return this.entries.get(artifactId)?.artifact;
  }

  add(chunk: Artifact, append: boolean, bytes: number): void {
    const earlier = this.entries.get(chunk.artifactId);
    const fingerprint = chunk.artifactId + JSON.stringify(chunk.parts).slice(0, FINGERPRINT_CHARS);
    if (!append && !earlier?.artifact.parts[1]) this.fingerprints.delete(fingerprint);
    this.mayHoldRepeats ||= this.fingerprints.has(fingerprint);
    if (!this.mayHoldRepeats && (append || !earlier)) this.fingerprints.add(fingerprint);
    this.bytes += bytes;
    if (!earlier || !append) {
      this.bytes -= earlier?.bytes ?? 0;
      this.entries.set(chunk.artifactId, { artifact: ownCopy(chunk), bytes });
      return;
    }
    const { artifact } = earlier;
    earlier.bytes += bytes;
    for (const part of chunk.parts) artifact.parts.push(part);
    Object.assign(artifact.metadata as object, chunk.metadata);
    artifact.name ||= chunk.name;
    artifact.description ||= chunk.description;
    if (chunk.extensions.length > 0) artifact.extensions = [...new Set([...artifact.extensions, ...chunk.extensions])];
  }

  /** A snapshot replaces everything. One that has lost artifacts may be an old event that came again. */
  replaceAll(artifacts: readonly Artifact[], bytes: number): void {
    this.mayHoldRepeats ||= artifacts.length < this.entries.size;
    const share = bytes / artifacts.length;
    this.entries = new Map(artifacts.map((item, index) => [item.artifactId || `#${index}`, entryOf(item, share)]));
    this.bytes = artifacts.length > 0 ? bytes : 0;
  }

  /** Takes the stored form of each artifact that the agent has stored, and its order. */
  correct(stored: readonly Artifact[]): void {
    const streamed = this.entries;
    this.entries = new Map(stored.map((artifact) => [artifact.artifactId, entryOf(artifact, 0)]));
    for (const [id, entry] of streamed) if (!this.entries.has(id)) this.entries.set(id, entry);
  }
}

const entryOf = (artifact: Artifact, bytes: number): Entry => ({ artifact: ownCopy(artifact), bytes });

function ownCopy(artifact: Artifact): Artifact {
  // With no prototype, a peer's `__proto__` key stays a key.
  const metadata = Object.assign(Object.create(null) as Record<string, unknown>, artifact.metadata);
  return { ...artifact, parts: [...artifact.parts], metadata };
}
