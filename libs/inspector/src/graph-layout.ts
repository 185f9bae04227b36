import * as dagre from '@dagrejs/dagre';
import { TERMINAL_TARGETS, type Workflow } from '../../workflow/src/index.js';

// The layout runs on the app's event loop, and its cost grows faster than the graph.
const MAX_STEPS = 100;
const MAX_EDGES = 200;
const STEP_SIZE = { width: 196, height: 62 };
const END_SIZE = { width: 18, height: 18 };
const CONDITION_SIZE = { width: 130, height: 16 };

export interface Point {
  readonly x: number;
  readonly y: number;
}

/** `x` and `y` are the centre. */
export interface Box extends Point {
  readonly width: number;
  readonly height: number;
}

export interface PlacedEdge {
  readonly from: string;
  readonly to: string;
  readonly condition: string;
  readonly points: readonly Point[];
  readonly label: Point;
}

export interface GraphLayout {
  readonly width: number;
  readonly height: number;
  /** In the order of the workflow's steps. */
  readonly steps: readonly Box[];
  readonly ends: readonly Box[];
  readonly edges: readonly PlacedEdge[];
}

interface DagreGraph {
  setGraph(options: object): void;
  setNode(id: string, size: object): void;
  setEdge(from: string, to: string, label: object): void;
  graph(): Partial<Box>;
  node(id: string): Box;
  edge(from: string, to: string): Partial<Point> & { points: Point[] };
}

/** The graph while dagre orders it. Every edge goes from one rank to the next. */
interface RankedGraph {
  edges(): { v: string; w: string }[];
  node(id: string): { rank: number; order: number };
}

type Order = (graph: RankedGraph, options: { disableOptimalOrderHeuristic: boolean }) => void;

// dagre's own declarations do not resolve under `nodenext`.
const { Graph, layout } = dagre as {
  Graph: new () => DagreGraph;
  layout: (graph: DagreGraph, options: { customOrder: (graph: RankedGraph, order: Order) => void }) => void;
};

const layouts = new WeakMap<Workflow, GraphLayout>();

/** Where a workflow's steps and edges go, or undefined for one that is too large to draw. */
export function layoutOf(workflow: Workflow): GraphLayout | undefined {
  const { steps } = workflow;
  if (steps.length > MAX_STEPS || steps.flatMap(({ next }) => next).length > MAX_EDGES) return undefined;
  const placed = layouts.get(workflow) ?? place(workflow);
  layouts.set(workflow, placed);
  return placed;
}

function place({ steps }: Workflow): GraphLayout {
  const graph = new Graph();
  graph.setGraph({ rankdir: 'TB', nodesep: 28, ranksep: 44, marginx: 12, marginy: 12 });
  // Ids of our own, since the library keeps nodes in plain objects and a step may have any name.
  const stepIds = new Map(steps.map(({ name }, index) => [name, `step${index}`]));
  for (const id of stepIds.values()) graph.setNode(id, { ...STEP_SIZE });

  const links = steps.flatMap(({ name, next }, index) =>
    next.map(({ step, condition }) => {
      const targetId = stepIds.get(step) ?? `end${index}-${TERMINAL_TARGETS.indexOf(step)}`;
      if (!stepIds.has(step)) graph.setNode(targetId, { ...END_SIZE });
      graph.setEdge(`step${index}`, targetId, condition ? { ...CONDITION_SIZE, labelpos: 'c' } : {});
      return { from: name, to: step, condition, sourceId: `step${index}`, targetId };
    }),
  );
  layout(graph, { customOrder: orderAsWritten });

  const { width = 0, height = 0 } = graph.graph();
  const boxOf = (id: string) => graph.node(id);
  return {
    width,
    height,
    steps: [...stepIds.values()].map(boxOf),
    ends: links.filter(({ to }) => !stepIds.has(to)).map(({ targetId }) => boxOf(targetId)),
    edges: links.map(({ sourceId, targetId, ...link }) => {
      const { points, x = 0, y = 0 } = graph.edge(sourceId, targetId);
      return { ...link, points, label: { x, y } };
    }),
  };
}

/** dagre's search for fewer crossings also swaps steps that cross nothing, so it runs only where edges do cross. */
function orderAsWritten(graph: RankedGraph, order: Order): void {
  order(graph, { disableOptimalOrderHeuristic: true });
  const edges = graph
    .edges()
    .map(({ v, w }) => ({ rank: graph.node(v).rank, from: graph.node(v).order, to: graph.node(w).order }))
    .sort((a, b) => a.rank - b.rank || a.from - b.from || a.to - b.to);
  const crosses = edges.some(({ rank, to }, index) => {
    const next = edges[index + 1];
    return next?.rank === rank && next.to < to;
  });
  if (crosses) order(graph, { disableOptimalOrderHeuristic: false });
}
