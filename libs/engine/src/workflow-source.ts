import { existsSync, readdirSync, statSync } from 'node:fs';
import { join, parse } from 'node:path';
import type { OrchestrationClient } from '../../centers/src/index.js';
import { readTextFile } from '../../platform/src/index.js';
import { A2atError, hasCode } from '../../protocol/src/index.js';
import { parseWorkflow, withId, type Workflow } from '../../workflow/src/index.js';

/** Finds a workflow by its id or, given none, by an intent. */
export type WorkflowSource = (id: string | undefined, intent: string, signal: AbortSignal) => Promise<Workflow>;

const WORKFLOW_FILE = /^[^.~].*\.(json|ya?ml)$/i;

const notFound = (message: string) => new A2atError('workflow.not_found', message);

export const noSource: WorkflowSource = () => {
  const fix = 'set orchestration.url or workflow.local-enabled, or pass a definition';
  return Promise.reject(new A2atError('workflow.no_source', `There is nowhere to find a workflow: ${fix}`));
};

const CANDIDATES = 10;

/** A search prefers a workflow that names one of `hostNames` as its host. */
export function centerSource(
  center: Pick<OrchestrationClient, 'search' | 'load'>,
  hostNames: () => readonly string[],
): WorkflowSource {
  return async (id, intent, signal) => {
    if (id !== undefined) return center.load(id, { signal });
    if (!intent.trim()) throw notFound('A run needs a workflow, or an intent to search by');
    const names = hostNames();
    const hits = await center.search(intent, { signal, ...(names.length > 0 && { topN: CANDIDATES }) });
    let best: Promise<Workflow> | undefined;
    for (const { workflowId } of hits) {
      const loading = center.load(workflowId, { signal });
      if (names.length === 0) return loading;
      best ??= loading;
      const workflow = await loading.catch(unlessBroken);
      if (workflow && hostsOf(workflow).some((host) => names.includes(host))) return workflow;
    }
    if (best) return best;
    throw notFound('The orchestration center has no workflow for this intent');
  };
}

/** Another host's broken or deleted workflow must not stop the search for ours. */
function unlessBroken(error: unknown): undefined {
  if (!hasCode(error, 'workflow.invalid', 'center.not_found')) throw error;
}

function hostsOf({ workflowHost, steps }: Workflow): string[] {
  if (workflowHost) return [workflowHost];
  return steps.flatMap(({ type, subtasks }) => (type === 'SelfLoop' ? subtasks.map(({ agent }) => agent) : []));
}

/** Throws for a role in an agent's place, before any step has run. */
export function checkRolesResolved({ steps }: Workflow): void {
  for (const { name, subtasks } of steps) {
    const role = subtasks.find(({ binding }) => binding === 'role')?.agent;
    if (role === undefined) continue;
    const problem = `Step ${JSON.stringify(name)} is bound to the role ${JSON.stringify(role)}, which is not resolved`;
    throw new A2atError('workflow.invalid', `${problem}. Bind it to an agent at the orchestration center`);
  }
}

/** Reads every file now, so that a broken one stops the boot. A workflow is known by its id, name and file name. */
export function localSource(path: string, check: (workflows: readonly Workflow[]) => void): WorkflowSource {
  const isFolder = existsSync(path) && statSync(path).isDirectory();
  const files = isFolder ? readdirSync(path).filter((name) => WORKFLOW_FILE.test(name)) : undefined;
  const known = (files?.sort().map((name) => join(path, name)) ?? [path]).map(readWorkflow);
  if (known.length === 0) throw notFound(`${path} holds no .json, .yaml or .yml workflow`);
  const byId = new Map<string, LocalWorkflow>();
  for (const each of known) {
    const { id } = each.workflow;
    const twin = byId.get(id)?.file;
    if (twin)
      throw new A2atError('workflow.invalid', `${twin} and ${each.file} have the same id, ${JSON.stringify(id)}`);
    byId.set(id, each);
  }
  check(known.map(({ workflow }) => workflow));
  const matching = (id: string) =>
    byId.has(id)
      ? [byId.get(id)!]
      : known.filter(({ file, workflow }) => [workflow.name, parse(file).name].includes(id));
  return (id) => {
    const [first, second] = id === undefined ? known : matching(id);
    if (first && !second) return Promise.resolve(first.workflow);
    const cause = first ? 'names several; give its id' : 'is not a local workflow';
    const problem = id === undefined ? 'Name the workflow to run' : `${JSON.stringify(id)} ${cause}`;
    return Promise.reject(notFound(`${problem}. The local workflows are: ${[...byId.keys()].join(', ')}`));
  };
}

interface LocalWorkflow {
  readonly file: string;
  readonly workflow: Workflow;
}

function readWorkflow(file: string): LocalWorkflow {
  const workflow = parseWorkflow(readTextFile(file), file);
  return { file, workflow: workflow.id ? workflow : withId(workflow, parse(file).name) };
}
