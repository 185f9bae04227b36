import { redactText } from '../../platform/src/index.js';
import { A2atError, type Caller } from '../../protocol/src/index.js';
import type { RunStatus } from './run/run-status.js';
import type { RunSummary } from './run/run-summary.js';

/** A run must meet every filter that is given. */
export interface RunQuery {
  /** Only runs in this state. `suspended` covers a sleep as well as a wait for a person. */
  readonly state?: RunStatus['state'];
  /** Only runs that wait for a person, even if another branch is still at work. */
  readonly waiting?: boolean;
  /** A workflow's id. */
  readonly workflow?: string;
  /** Only runs that began then or later. */
  readonly since?: Date | number;
  /**
   * Plain text, in either letter case, to find in a run's intent, ids, workflow, caller or error. It finds no redacted
   * secret. It has no index, so among many runs give another filter too.
   */
  readonly text?: string;
  /** Only this caller's runs are listed. Without it, anybody's. */
  readonly caller?: Caller;
  /** From 1 to 200; 50 by default. */
  readonly pageSize?: number;
  /** The `nextPageToken` of the page before, which must have had the same filters. */
  readonly pageToken?: string;
}

/** One page of `WorkflowRunner.list`. */
export interface RunPage {
  /** Newest first. */
  readonly runs: readonly RunSummary[];
  /** Absent on the last page. */
  readonly nextPageToken?: string;
}

/** A run's place in the list, which never changes. `sequence` orders the runs of one millisecond. */
export interface ListPosition {
  readonly startedAt: number;
  readonly sequence: number;
}

export interface ListedRun {
  readonly summary: RunSummary;
  readonly sequence: number;
}

/** A checked query, as a driver takes it. */
export interface RunFilter extends Pick<RunQuery, 'state' | 'waiting' | 'workflow' | 'caller'> {
  readonly since: number | undefined;
  /** The folded text to find in a run's `searchTextOf`. */
  readonly text: string | undefined;
  readonly before: ListPosition | undefined;
  readonly limit: number;
}

const STATES: readonly unknown[] = ['running', 'suspended', 'succeeded', 'failed', 'cancelled'];
const KEYS = ['state', 'waiting', 'workflow', 'since', 'text', 'caller', 'pageSize', 'pageToken'];
const MAX_PAGE_SIZE = 200;
/** @limit The `text` by which runs are searched. */
const MAX_TEXT_LENGTH = 256;
/** @limit The start of a run's intent in which that text is sought. */
const SEARCHED_LENGTH = 10_000;

export async function pageOf(query: RunQuery, list: (filter: RunFilter) => Promise<ListedRun[]>): Promise<RunPage> {
  const filter = filterOf(query);
  const found = await list({ ...filter, limit: filter.limit + 1 });
  const runs = found.slice(0, filter.limit).map(({ summary }) => summary);
  if (found.length <= filter.limit) return { runs };
  const { summary, sequence } = found[filter.limit - 1]!;
  return { runs, nextPageToken: Buffer.from(`${summary.startedAt}.${sequence}`).toString('base64url') };
}

/** The text in which a search looks for a run. Secrets are redacted, since a match would confirm a guess at one. */
export function searchTextOf(summary: RunSummary, intent: string): string {
  const { runId, executionId, taskId, workflow, caller, errorCode, error } = summary;
  const fields = [runId, executionId, taskId, workflow.id, workflow.name, caller.id, errorCode];
  const prose = [error ?? '', String(intent).slice(0, SEARCHED_LENGTH)].map((text) => redactText(text));
  return [...new Set([...fields, ...prose.filter(Boolean)])].map((field) => folded(field ?? '')).join('\n');
}

/**
 * Folds text here, so that both drivers agree whatever the database's locale. Full-width letters and digits count as
 * plain ones.
 */
const folded = (text: string) =>
  text
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[\s\p{Cc}\p{Cs}]+/gu, ' ');

function filterOf(query: RunQuery): RunFilter {
  const { state, waiting, workflow, text = '', caller, pageSize = 50, pageToken } = query;
  const unknownKey = Object.keys(query).find((key) => !KEYS.includes(key));
  const since = query.since === undefined ? undefined : new Date(query.since).getTime();
  if (unknownKey) throw invalid(`${JSON.stringify(unknownKey)} is no filter; there are ${KEYS.join(', ')}`);
  if (state !== undefined && !STATES.includes(state)) throw invalid(`state must be one of ${STATES.join(', ')}`);
  if (waiting !== undefined && typeof waiting !== 'boolean') throw invalid('waiting must be true or false');
  if (workflow !== undefined && typeof workflow !== 'string') throw invalid("workflow must be a workflow's id");
  if (Number.isNaN(since)) throw invalid('since must be a valid Date, or milliseconds since the epoch');
  if (typeof text !== 'string' || text.length > MAX_TEXT_LENGTH) {
    throw invalid(`text must be a string of at most ${MAX_TEXT_LENGTH} characters`);
  }
  if (!Number.isInteger(pageSize) || pageSize < 1 || pageSize > MAX_PAGE_SIZE) {
    throw invalid(`pageSize must be a whole number from 1 to ${MAX_PAGE_SIZE}`);
  }
  const before = pageToken ? positionOf(pageToken) : undefined;
  return { state, waiting, workflow, since, text: folded(text).trim() || undefined, caller, before, limit: pageSize };
}

function positionOf(pageToken: string): ListPosition {
  const match = /^(\d{1,15})\.(\d{1,15})$/.exec(Buffer.from(String(pageToken), 'base64url').toString());
  if (!match) throw invalid('pageToken is not one that a page gave');
  return { startedAt: Number(match[1]), sequence: Number(match[2]) };
}

const invalid = (message: string) => new A2atError('workflow.invalid_options', message);
