import type { Artifact, Part } from '@a2a-js/sdk';
import { appendParts } from '../../../protocol/src/index.js';

interface Entry {
  readonly artifact: Artifact;
  bytes: number;
  /**
   * True once the artifact has been appended to. Many agents store each chunk of such an artifact as a separate part.
   */
  isChunked: boolean;
}

const FINGERPRINT_CHARS = 128;

/** A task's artifacts, put together from chunks. A chunk costs the same however many came before it. */
export class ArtifactAssembly {
  bytes = 0;
  /**
   * True once a chunk has looked like an earlier one. Chunks have no sequence numbers, so only the stored task can tell
   * whether it was sent twice by mistake.
   */
  mayHoldRepeats = false;
  private entries = new Map<string, Entry>();
  /** The first characters of each chunk so far, by the artifact's id. */
  private readonly fingerprints = new Map<string, Set<string>>();

  get all(): Artifact[] {
    return Array.from(this.entries.values(), ({ artifact }) => artifact);
  }

  get(artifactId: string): Artifact | undefined {
    return this.entries.get(artifactId)?.artifact;
  }

  add(chunk: Artifact, append: boolean, bytes: number): void {
    const earlier = this.entries.get(chunk.artifactId);
    this.mayHoldRepeats ||= this.looksRepeated(chunk, append, earlier);
    this.bytes += bytes;
    if (!earlier || !append) {
      this.bytes -= earlier?.bytes ?? 0;
      this.entries.set(chunk.artifactId, { artifact: ownCopy(chunk), bytes, isChunked: append });
      return;
    }
    const { artifact } = earlier;
    earlier.bytes += bytes;
    earlier.isChunked = true;
    appendParts(artifact.parts, chunk.parts);
    if (chunk.metadata) Object.assign(artifact.metadata as object, chunk.metadata);
    artifact.name ||= chunk.name;
    artifact.description ||= chunk.description;
    if (chunk.extensions.length > 0) artifact.extensions = [...new Set([...artifact.extensions, ...chunk.extensions])];
  }

  /**
   * Replaces all artifacts by those of a snapshot. A snapshot with fewer artifacts than before may be an old event that
   * was sent again.
   */
  replaceAll(artifacts: readonly Artifact[], bytes: number): void {
    this.mayHoldRepeats ||= artifacts.length < this.entries.size;
    const share = bytes / artifacts.length;
    this.entries = new Map(artifacts.map((item, index) => [item.artifactId || `#${index}`, this.entryOf(item, share)]));
    this.bytes = artifacts.length > 0 ? bytes : 0;
  }

  /**
   * Replaces artifacts by the agent's stored ones, in the stored order. An artifact that was only streamed is kept
   * after them.
   */
  correct(stored: readonly Artifact[]): void {
    const streamed = this.entries;
    this.entries = new Map(stored.map((artifact) => [artifact.artifactId, this.entryOf(artifact, 0)]));
    for (const [id, entry] of streamed) if (!this.entries.has(id)) this.entries.set(id, entry);
  }

  /**
   * What a stored artifact holds beyond what we already know of it, in the form of the chunk that would have brought
   * it.
   */
  newsIn(stored: Artifact): { parts: Part[]; append: boolean } | undefined {
    const earlier = this.get(stored.artifactId);
    if (!earlier) return stored.parts.length > 0 ? { parts: stored.parts, append: false } : undefined;
    const [known, whole] = [earlier, stored].map(({ parts }) => parts.map(outline).join('')) as [string, string];
    if (known.startsWith(whole)) return undefined;
    if (!whole.startsWith(known)) return { parts: stored.parts, append: false };
    let toSkip = known.length;
    const parts = stored.parts.flatMap((part): Part | [] => {
      const text = outline(part);
      const start = toSkip;
      toSkip -= text.length;
      if (start <= 0) return part;
      return toSkip >= 0 ? [] : { ...part, content: { $case: 'text', value: text.slice(start) } };
    });
    return { parts, append: true };
  }

  private looksRepeated({ artifactId, parts }: Artifact, append: boolean, earlier: Entry | undefined): boolean {
    let seen = this.fingerprints.get(artifactId);
    if (!seen) this.fingerprints.set(artifactId, (seen = new Set()));
    const fingerprint = startOf(parts);
    if (!append && !earlier?.isChunked) seen.delete(fingerprint);
    if (!append && earlier) return seen.has(fingerprint);
    return seen.size === seen.add(fingerprint).size;
  }

  private entryOf(stored: Artifact, bytes: number): Entry {
    const earlier = this.entries.get(stored.artifactId);
    const isChunked = !!earlier && (earlier.isChunked || stored.parts.length > earlier.artifact.parts.length);
    return {
      artifact: ownCopy(isChunked ? { ...stored, parts: appendParts([], stored.parts) } : stored),
      bytes,
      isChunked,
    };
  }
}

/** A part's text, or one character that stands for it, so that artifacts compare however their text is split. */
const outline = ({ content }: Part) => (content?.$case === 'text' ? content.value : '\uFFFC');

function startOf(parts: readonly Part[]): string {
  const content = parts.length === 1 ? parts[0]?.content : undefined;
  return (content?.$case === 'text' ? content.value : JSON.stringify(parts)).slice(0, FINGERPRINT_CHARS);
}

function ownCopy(artifact: Artifact): Artifact {
  // With no prototype, a peer's `__proto__` key stays a key.
  const metadata = Object.assign(Object.create(null) as Record<string, unknown>, artifact.metadata);
  return { ...artifact, parts: [...artifact.parts], metadata };
}
