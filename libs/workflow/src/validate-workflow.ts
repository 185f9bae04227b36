import { graphOf, NO_STEP, topologicalOrder, type WorkflowGraph } from './graph.js';
import { ALL_ANCESTORS, TERMINAL_TARGETS, type Workflow, type WorkflowProblem } from './model.js';

type Report = (step: number, field: string, message: string) => void;

const MAX_CYCLE_NAMES = 20;
const quote = (name: string) => JSON.stringify(name);

/** Everything that is wrong with the steps' names, edges and contexts. */
export function validateWorkflow(workflow: Workflow): WorkflowProblem[] {
  const problems: WorkflowProblem[] = [];
  const report: Report = (step, field, message) =>
    problems.push({ path: `steps[${step}].${field}`, step: workflow.steps[step]!.name || undefined, message });
  const graph = graphOf(workflow);
  const order = topologicalOrder(graph);
  checkNames(workflow, graph, report);
  checkEdges(workflow, graph, report);
  if (order.length < workflow.steps.length) checkCycles(workflow, graph, report);
  checkContexts(workflow, graph, order, report);
  return problems;
}

function checkNames({ steps }: Workflow, { indexOf }: WorkflowGraph, report: Report): void {
  steps.forEach(({ name }, step) => {
    if (!name) report(step, 'name', 'has a blank step name');
    else if (TERMINAL_TARGETS.includes(name)) report(step, 'name', `${quote(name)} is reserved for the end of a path`);
    else if (indexOf.get(name) !== step) report(step, 'name', `duplicate step name; see steps[${indexOf.get(name)}]`);
  });
}

function checkEdges({ steps }: Workflow, { indexOf }: WorkflowGraph, report: Report): void {
  const lastSourceOf = new Map<string, number>();
  steps.forEach(({ next }, step) => {
    next.forEach(({ step: target, on }, edge) => {
      if (!target) return;
      // A step may lead to one target on success and on failure alike.
      const key = `${on ?? 'success'} ${target}`;
      if (lastSourceOf.get(key) === step) report(step, `next[${edge}]`, `duplicate target ${quote(target)}`);
      else if (!indexOf.has(target) && !TERMINAL_TARGETS.includes(target)) {
        report(step, `next[${edge}]`, `unknown target ${quote(target)}`);
      }
      lastSourceOf.set(key, step);
    });
  });
}

/** A depth-first walk: each edge back into the current path closes a cycle. */
function checkCycles({ steps }: Workflow, { targets }: WorkflowGraph, report: Report): void {
  const nextEdge = new Int32Array(steps.length);
  const depthOnPath = new Map<number, number>();
  for (let root = 0; root < steps.length; root++) {
    const path = [root];
    while (path.length > 0) {
      const step = path.at(-1)!;
      const edge = nextEdge[step]!++;
      const target = targets[step]![edge];
      depthOnPath.set(step, path.length - 1);
      if (target === undefined) depthOnPath.delete(path.pop()!);
      else if (depthOnPath.has(target)) {
        const from = depthOnPath.get(target)!;
        const names = path.slice(from, from + MAX_CYCLE_NAMES).map((index) => quote(steps[index]!.name));
        if (path.length - from > MAX_CYCLE_NAMES) names.push('…');
        report(step, `next[${edge}]`, `closes a cycle: ${[...names, names[0]].join(' -> ')}`);
      } else if (target !== NO_STEP && nextEdge[target] === 0) path.push(target);
    }
  }
}

function checkContexts({ steps }: Workflow, graph: WorkflowGraph, order: readonly number[], report: Report): void {
  const readersOf = new Map<number, number[]>();
  const acyclic = new Set(order);
  steps.forEach(({ contextFrom = [] }, step) => {
    const direct = contextFrom.length > 0 ? new Set(graph.predecessors[step]) : undefined;
    for (const name of contextFrom) {
      const source = graph.indexOf.get(name);
      if (name === ALL_ANCESTORS) {
        if (contextFrom.length > 1) report(step, 'context_from', '"*" cannot be mixed with step names');
      } else if (source === undefined) report(step, 'context_from', `unknown step ${quote(name)}`);
      else if (!direct?.has(source) && acyclic.has(step)) {
        if (readersOf.has(source)) readersOf.get(source)!.push(step);
        else readersOf.set(source, [step]);
      }
    }
  });
  // One pass over the graph checks 32 sources, with one bit for each. A search for each name would be quadratic on a
  // chain.
  const sources = [...readersOf.keys()];
  for (let first = 0; first < sources.length; first += 32) {
    const batch = sources.slice(first, first + 32);
    const own = new Int32Array(steps.length);
    const inherited = new Int32Array(steps.length);
    batch.forEach((source, bit) => (own[source] = 1 << bit));
    for (const step of order) {
      for (const source of graph.predecessors[step]!) inherited[step]! |= own[source]! | inherited[source]!;
    }
    for (const source of batch) {
      for (const reader of readersOf.get(source)!) {
        if (inherited[reader]! & own[source]!) continue;
        report(reader, 'context_from', `${quote(steps[source]!.name)} is not an ancestor of this step`);
      }
    }
  }
}
