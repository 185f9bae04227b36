import type { RunFact } from '../../../engine/src/index.js';
import type { JsonValue } from '../../../protocol/src/index.js';

/**
 * A shorter value is cheaper to repeat than to number.
 * @limit The shortest output or chunk that a run stores only once. A shorter one is stored twice, as is what came just
 * before a takeover.
 */
const MIN_CHARS = 256;
/** Past this much in one job's stream, its values are numbered anew, so that replaced artifacts are not held. */
const MAX_STREAM_CHARS = 16 * 1024 * 1024;

/**
 * A fact in which the values that its job has already stored are references, since one output comes three times: in
 * stream events, in the response and in the outcome. `{ $: 3 }` stands for the job's value number 3, and `{ $: [3,
 * '\n', 4] }` for a joined text. A key of the data that begins with `$` is escaped with a second one.
 */
export interface PackedFact {
  readonly kind: 'packed';
  readonly job: string;
  /** The number of the first of `values`. They replace whatever had that number or a higher one. */
  readonly from: number;
  readonly values: readonly JsonValue[];
  readonly fact: JsonValue;
}

export type StoredFact = RunFact | PackedFact;

/** Packs one run's facts, in the order in which they are stored. It may begin at any fact. */
export class FactPacker {
  private readonly jobs = new Map<string, JobPacker>();

  pack(fact: RunFact): StoredFact {
    if (!('job' in fact) || isProgress(fact)) return fact;
    const text = JSON.stringify(fact);
    let job = this.jobs.get(fact.job);
    if (isLast(fact)) this.jobs.delete(fact.job);
    if (text.length < 2 * MIN_CHARS) return fact;
    if (!job || (job.chars > MAX_STREAM_CHARS && isStreamed(fact))) job = new JobPacker();
    if (!isLast(fact)) this.jobs.set(fact.job, job);
    return { kind: 'packed', job: fact.job, ...job.pack(JSON.parse(text) as JsonValue) };
  }
}

/** Unpacks one run's facts, in order and from the first. Equal values come out as one. */
export class FactUnpacker {
  private readonly jobs = new Map<string, JsonValue[]>();

  unpack(stored: StoredFact): RunFact {
    const fact = stored.kind === 'packed' ? this.expand(stored) : stored;
    if ('job' in fact && isLast(fact)) this.jobs.delete(fact.job);
    return fact;
  }

  private expand({ job, from, values, fact }: PackedFact): RunFact {
    const known = this.jobs.get(job) ?? [];
    this.jobs.set(job, known);
    known.length = from;
    for (const value of values) known.push(expanded(value, known));
    return expanded(fact, known) as unknown as RunFact;
  }
}

class JobPacker {
  chars = 0;
  private count = 0;
  private added: JsonValue[] = [];
  /** The numbers of objects and arrays, by their packed JSON. */
  private readonly structures = new Map<string, number>();
  private readonly texts = new Map<string, number>();
  private readonly textsByStart = new Map<string, string>();

  pack(json: JsonValue): Pick<PackedFact, 'from' | 'values' | 'fact'> {
    const from = this.count;
    this.added = [];
    return { from, fact: this.packed(json), values: this.added };
  }

  private packed(value: JsonValue): JsonValue {
    if (typeof value === 'string') return value.length < MIN_CHARS ? value : { $: this.numberOfText(value) };
    if (typeof value !== 'object' || value === null) return value;
    const packed = mapped(
      value,
      (key) => (key.startsWith('$') ? `$${key}` : key),
      (item) => this.packed(item),
    );
    const json = JSON.stringify(packed);
    if (json.length < MIN_CHARS) return packed;
    return { $: this.structures.get(json) ?? this.add(this.structures, json, packed) };
  }

  private numberOfText(text: string): number {
    const known = this.texts.get(text);
    if (known !== undefined) return known;
    const pieces = this.piecesOf(text);
    if (pieces.length === 1) this.textsByStart.set(text.slice(0, MIN_CHARS), text);
    return this.add(this.texts, text, pieces.length === 1 ? text : { $: pieces });
  }

  /** Splits a text into the known texts with which it begins, as when chunks or artifacts were joined, and the rest. */
  private piecesOf(text: string): (number | string)[] {
    const pieces: (number | string)[] = [];
    for (let at = 0, gap = ''; ;) {
      const start = at + gap.length;
      const known = this.textsByStart.get(text.slice(start, start + MIN_CHARS));
      if (known && text.startsWith(known, start)) {
        pieces.push(gap, this.texts.get(known)!);
        [at, gap] = [start + known.length, ''];
      } else if (!gap && text[at] === '\n') gap = '\n';
      else return [...pieces, text.slice(at)].filter((piece) => piece !== '');
    }
  }

  private add(numbers: Map<string, number>, key: string, value: JsonValue): number {
    numbers.set(key, this.count);
    this.added.push(value);
    this.chars += key.length;
    return this.count++;
  }
}

function expanded(value: JsonValue, known: readonly JsonValue[]): JsonValue {
  if (typeof value !== 'object' || value === null) return value;
  const { $: reference } = value as { $?: number | (number | string)[] };
  if (typeof reference === 'number') return known[reference]!;
  if (reference)
    return reference.map((piece) => (typeof piece === 'number' ? (known[piece] as string) : piece)).join('');
  return mapped(
    value,
    (key) => (key.startsWith('$') ? key.slice(1) : key),
    (item) => expanded(item, known),
  );
}

function mapped(value: object, keyOf: (key: string) => string, itemOf: (item: JsonValue) => JsonValue): JsonValue {
  if (Array.isArray(value)) return value.map(itemOf);
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [keyOf(key), itemOf(item as JsonValue)]));
}

const isLast = ({ kind }: RunFact) => kind === 'task' || kind === 'route';

/** Progress is not packed, since no later fact repeats it. */
const isProgress = (fact: RunFact) =>
  fact.kind === 'agent' && fact.event.type === 'agent_status_update' && !fact.event.isFinal;

const isStreamed = (fact: RunFact) => fact.kind === 'agent' && fact.event.type !== 'agent_response';
