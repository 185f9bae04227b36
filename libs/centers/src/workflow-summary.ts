import { isRecord } from '../../protocol/src/index.js';

/** One hit of a search. Text that the center leaves out is empty. */
export interface WorkflowSearchResult {
  /** The id to pass to `OrchestrationClient.load`. */
  readonly workflowId: string;
  /** The center's `workflow_type`. */
  readonly workflowType: string;
  /** The workflow's name. */
  readonly name: string;
  /** The workflow's description. */
  readonly description: string;
  /** The workflow's tags. */
  readonly tags: readonly string[];
  /** When it was created, as the center writes that. */
  readonly createdAt: string;
  /** How well it matches. 1 where the center gives no score. */
  readonly score: number;
  /** The center's `user_intent`. */
  readonly userIntent: string;
  /** The center's `related_preflow`. */
  readonly relatedPreflow: string;
  /** The center's `tasks_summary`. */
  readonly tasksSummary: string;
}

/** Undefined for an entry without an id. */
export function searchResultOf(entry: unknown): WorkflowSearchResult | undefined {
  if (!isRecord(entry)) return undefined;
  const workflowId = textOf(entry.workflow_id) || textOf(entry.id);
  if (!workflowId) return undefined;
  return {
    workflowId,
    workflowType: textOf(entry.workflow_type),
    name: textOf(entry.name),
    description: textOf(entry.description),
    tags: [entry.tags].flat().map(textOf).filter(Boolean),
    createdAt: textOf(entry.created_at),
    score: typeof entry.score === 'number' ? entry.score : 1,
    userIntent: textOf(entry.user_intent),
    relatedPreflow: textOf(entry.related_preflow),
    tasksSummary: textOf(entry.tasks_summary),
  };
}

const textOf = (value: unknown) => (typeof value === 'string' || typeof value === 'number' ? String(value) : '');
