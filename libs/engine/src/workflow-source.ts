import { existsSync, readdirSync, statSync } from 'node:fs';
import { join, parse } from 'node:path';
import type { OrchestrationClient } from '../../centers/src/index.js';
import { readTextFile } from '../../platform/src/index.js';
import { A2atError } from '../../protocol/src/index.js';
import { parseWorkflow, type Workflow } from '../../workflow/src/index.js';

/** Finds a workflow by its id or, given none, by an intent. */
export type WorkflowSource = (id: string | undefined, intent: string, signal: AbortSignal) => Promise<Workflow>;

const WORKFLOW_FILE = /^[^.~].*\.(json|ya?ml)$/i;

const notFound = (message: string) => new A2atError('workflow.not_found', message);

export const noSource: WorkflowSource = () => {
  const fix = 'set orchestration.url or workflow.local-enabled, or pass a definition';
  return Promise.reject(new A2atError('workflow.no_source', `There is nowhere to find a workflow: ${fix}`));
};

export function centerSource(center: Pick<OrchestrationClient, 'search' | 'load'>): WorkflowSource {
  return async (id, intent, signal) => {
    if (id !== undefined) return center.load(id, { signal });
    if (!intent.trim()) throw notFound('A run needs a workflow, or an intent to search by');
    const [best] = await center.search(intent, { signal });
    if (!best) throw notFound('The orchestration center has no workflow for this intent');
    return center.load(best.workflowId, { signal });
  };
}

/** Reads every file now, so that a broken one stops the boot. A workflow is known by its id, name and file name. */
export function localSource(path: string): WorkflowSource {
  const isFolder = existsSync(path) && statSync(path).isDirectory();
  const files = isFolder ? readdirSync(path).filter((name) => WORKFLOW_FILE.test(name)) : undefined;
  const known = (files?.sort().map((name) => join(path, name)) ?? [path]).map((file) => {
    const workflow = parseWorkflow(readTextFile(file), file);
    return { file, workflow, id: workflow.id || parse(file).name };
  });
  if (known.length === 0) throw notFound(`${path} holds no .json, .yaml or .yml workflow`);
  const byName = new Map<string, Workflow>();
  const fileOf = new Map<string, string>();
  for (const { file, workflow } of known) byName.set(workflow.name, workflow).set(parse(file).name, workflow);
  for (const { file, workflow, id } of known) {
    if (fileOf.has(id)) {
      throw new A2atError('workflow.invalid', `${fileOf.get(id)} and ${file} have the same id, ${JSON.stringify(id)}`);
    }
    fileOf.set(id, file);
    byName.set(id, workflow);
  }
  const choices = `The local workflows are: ${[...fileOf.keys()].join(', ')}`;
  return (id) => {
    const workflow = id === undefined ? known.length === 1 && known[0]!.workflow : byName.get(id);
    if (workflow) return Promise.resolve(workflow);
    const problem = id === undefined ? 'Name the workflow to run' : `${JSON.stringify(id)} is not a local workflow`;
    return Promise.reject(notFound(`${problem}. ${choices}`));
  };
}
