import type { Lines } from '../network-data.js';

/** The host's record of private lines. */
export class Inventory {
  constructor(private readonly lines: Lines) {}

  get lineNames(): string[] {
    return Object.keys(this.lines);
  }

  get agents(): string[] {
    return [...new Set(Object.values(this.lines).flatMap((ends) => Object.keys(ends)))];
  }

  lineNamedIn(report: string): string | undefined {
    const words = report.toUpperCase().split(/[^\w-]+/);
    return this.lineNames.find((name) => words.includes(name.toUpperCase()));
  }

  portOf(line: string, agent: string): string | undefined {
    return this.lines[line]?.[agent];
  }
}
