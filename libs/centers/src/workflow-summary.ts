import { isRecord } from '../../protocol/src/index.js';

/** One hit of a search. Text that the center leaves out is empty. */
export interface WorkflowSearchResult {
  /** For `OrchestrationClient.load`. */
  readonly workflowId: string;
  readonly workflowType: string;
  readonly name: string;
  readonly description: string;
  readonly tags: readonly string[];
  readonly createdAt: string;
  readonly score: number;
  readonly userIntent: string;
  readonly relatedPreflow: string;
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
