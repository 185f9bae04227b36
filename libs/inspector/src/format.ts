import type { Timed } from './run-trace.js';

/** The state with its time so far, such as `running · 1.2 s`. */
export function stateAndTime({ state, startedAt, endedAt = Date.now() / 1000 }: Timed): string {
  return startedAt === undefined ? state : `${state} · ${duration(endedAt - startedAt)}`;
}

export function duration(seconds: number): string {
  if (seconds < 1) return `${Math.max(0, Math.round(seconds * 1000))} ms`;
  return seconds < 120 ? `${seconds.toFixed(1)} s` : `${Math.floor(seconds / 60)} min ${Math.floor(seconds % 60)} s`;
}

export function clockTime(seconds: number | undefined): string {
  return seconds === undefined ? '' : `${new Date(seconds * 1000).toISOString().slice(0, 19).replace('T', ' ')} UTC`;
}

/** The text within a width, where a Chinese character takes two columns. */
export function fitted(text: string, columns: number): string {
  let used = 0;
  const characters = [...text.slice(0, 2 * columns)];
  const kept = characters.filter((character) => (used += character >= '\u2e80' ? 2 : 1) <= columns).join('');
  return kept.length < text.length ? `${kept}…` : text;
}

/** A link within the page. Steps go by position, so that no name reaches a URL. */
export function linkTo(executionId: string, stepIndex?: number): string {
  return `?run=${encodeURIComponent(executionId)}${stepIndex === undefined ? '' : `&step=${stepIndex}`}`;
}
