import { readDocumentFile } from '../../../../libs/platform/src/index.js';
import { isRecord, parseDocument } from '../../../../libs/protocol/src/index.js';
import { POLICY_LIMITS, type Workflow, type WorkflowStep } from '../../../../libs/workflow/src/index.js';
import { usageError } from '../session.js';

export interface ItemFlags {
  readonly mock?: boolean;
  readonly items?: readonly string[];
}

/** By the name of each `for_each` step. */
export type Items = ReadonlyMap<string, readonly unknown[]>;

const SAMPLE_COUNT = 3;

export function itemsOf({ steps }: Workflow, { mock, items: flags = [] }: ItemFlags): Items {
  const loops = steps.filter(({ policy }) => policy?.forEach);
  if (flags.length > 0 && loops.length === 0) throw usageError('--items needs a step with for_each');
  const given = new Map<WorkflowStep | undefined, string>();
  for (const flag of flags) {
    const step = loops.find(({ name }) => flag.startsWith(`${name}=`));
    if (given.has(step)) throw usageError('--items is given twice; write <step>=<list> for each step');
    given.set(step, step ? flag.slice(step.name.length + 1) : flag);
  }
  const entries = loops.map((step) => {
    const source = given.get(step) ?? given.get(undefined);
    const isCount = source === undefined || /^\d+$/.test(source);
    if (isCount && !mock) throw usageError(`Give the items of ${JSON.stringify(step.name)} with --items <file>`);
    return [step.name, isCount ? samples(step, Number(source ?? SAMPLE_COUNT)) : listAt(source)] as const;
  });
  return new Map(entries);
}

function listAt(source: string): readonly unknown[] {
  const list = source.trimStart().startsWith('[') ? parseDocument(source, '--items') : readDocumentFile(source);
  if (!Array.isArray(list)) throw usageError(`${source} must hold a list of items, as JSON or YAML`);
  return list;
}

function samples({ policy, subtasks }: WorkflowStep, count: number): unknown[] {
  if (count > POLICY_LIMITS.items) throw usageError(`A step takes at most ${POLICY_LIMITS.items} items`);
  const field = policy?.forEach?.agentFrom;
  return Array.from({ length: count }, (_, index) => {
    const id = `item-${index}`;
    return field ? { id, [field]: subtasks[0]?.agent || `Agent ${(index % 2) + 1}` } : id;
  });
}

/** The agents that the workflow may call, those that its items name included. */
export function remoteAgentsOf({ steps }: Workflow, items: Items): string[] {
  const names = steps.flatMap(({ name, type, subtasks, policy }): unknown[] => {
    const field = policy?.forEach?.agentFrom;
    if (type === 'SelfLoop') return [];
    if (!field) return subtasks.map(({ agent }) => agent);
    return items.get(name)!.map((item, index) => {
      if (isRecord(item) && typeof item[field] === 'string' && item[field].trim()) return item[field];
      throw usageError(`Item ${index} of ${JSON.stringify(name)} has no agent's name in ${JSON.stringify(field)}`);
    });
  });
  return [...new Set(names as string[])];
}
