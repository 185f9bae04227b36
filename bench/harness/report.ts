import type { Lab } from './lab.js';
import { median } from './statistics.js';

export interface Line {
  readonly work: string;
  readonly ours: string;
  readonly peer?: string;
  readonly result: string;
  readonly target: string;
  /** Absent on a line that only informs. */
  readonly isMet?: boolean;
}

export type Row = (lab: Lab) => Promise<Line[]>;

type Samples = readonly number[];

export interface Comparison {
  readonly work: string;
  readonly unit: string;
  readonly ours: Samples;
  readonly peer: Samples;
  readonly peerName: string;
}

const threeDigits = new Intl.NumberFormat('en-US', { maximumSignificantDigits: 3 });

export const figure = (value: number): string => threeDigits.format(value);

/** The median, then the lowest and the highest round. */
export function spread(samples: Samples, unit: string): string {
  return `${figure(median(samples))} ${unit} (${figure(Math.min(...samples))}–${figure(Math.max(...samples))})`;
}

/** Our median as a multiple of the peer's. */
export function multiple(comparison: Comparison, bound: { atLeast?: number; atMost?: number } = {}): Line {
  const ratio = median(comparison.ours) / median(comparison.peer);
  const line = { ...sides(comparison), result: `${figure(ratio)}×`, target: '' };
  if (bound.atLeast) return { ...line, target: `at least ${bound.atLeast}×`, isMet: ratio >= bound.atLeast };
  if (bound.atMost) return { ...line, target: `at most ${bound.atMost}×`, isMet: ratio <= bound.atMost };
  return line;
}

/** For times: the peer's median as a multiple of ours. */
export function speedup(comparison: Comparison, atLeast?: number): Line {
  const ratio = median(comparison.peer) / median(comparison.ours);
  const result = `${figure(ratio)}× faster`;
  if (atLeast === undefined) return { ...sides(comparison), result, target: '' };
  return { ...sides(comparison), result, target: `at least ${atLeast}×`, isMet: ratio >= atLeast };
}

/** What ten times the work costs us. */
export function growth(work: string, tenfold: Samples, base: Samples, unit = 'ms'): Line {
  const line = multiple({ work, unit, ours: tenfold, peer: base, peerName: '' }, { atMost: 12 });
  return { ...line, peer: undefined, result: `${line.result} the line above` };
}

function sides({ work, unit, ours, peer, peerName }: Comparison): Pick<Line, 'work' | 'ours' | 'peer'> {
  return { work, ours: spread(ours, unit), peer: `${peerName}: ${spread(peer, unit)}` };
}

export function markdownTable(lines: readonly Line[]): string {
  const header = ['Work', 'nestjs-a2at', 'Peer', 'Result', 'Target', 'Verdict'];
  const body = lines.map(({ work, ours, peer = '', result, target, isMet }) => {
    return [work, ours, peer, result, target, isMet === undefined ? '' : isMet ? 'met' : '**missed**'];
  });
  const widths = header.map((title, column) => Math.max(title.length, ...body.map((cells) => cells[column]!.length)));
  return [header, widths.map((width) => '-'.repeat(width)), ...body]
    .map((cells) => `| ${cells.map((cell, column) => cell.padEnd(widths[column]!)).join(' | ')} |`)
    .join('\n');
}
