import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { Annotation, END, START, StateGraph } from '@langchain/langgraph';
import { PostgresSaver } from '@langchain/langgraph-checkpoint-postgres';
import { elapsedMs } from '../harness/statistics.js';
import type { Shape } from './script.js';

// Each node of a fan-out listens to one signal, which Node would warn of.
setMaxListeners(0);

const State = Annotation.Root({ intent: Annotation<string> });
let calls = 0;
let checkpointer: PostgresSaver | undefined;

function noOp() {
  calls++;
  return {};
}

function build(shape: Shape, size: number) {
  const names = Array.from({ length: size }, (_, index) => `step${index}`);
  const nodes: string[] = shape === 'chain' ? names : ['split', ...names, 'join'];
  const graph = new StateGraph(State).addNode(nodes.map((name): [string, typeof noOp] => [name, noOp]));
  graph.addEdge(START, nodes[0]!).addEdge(nodes.at(-1)!, END);
  if (shape === 'chain') names.slice(1).forEach((name, index) => graph.addEdge(names[index]!, name));
  else for (const name of names) graph.addEdge('split', name).addEdge(name, 'join');
  return graph.compile({ checkpointer });
}

const graphs = new Map<string, ReturnType<typeof build>>();

function graphOf(shape: Shape, size: number) {
  const graph = graphs.get(`${shape} ${size}`) ?? build(shape, size);
  graphs.set(`${shape} ${size}`, graph);
  return graph;
}

export async function useCheckpointer(url: string): Promise<void> {
  await (checkpointer = PostgresSaver.fromConnString(url)).setup();
}

/** The time of so many runs at once, each of which stores a step before it begins the next. */
export async function runDurableChains(size: number, count: number): Promise<number> {
  const graph = graphOf('chain', size);
  const options = { recursionLimit: size + 10, durability: 'sync' as const };
  const run = () => graph.invoke({ intent: '' }, { ...options, configurable: { thread_id: randomUUID() } });
  calls = 0;
  const ms = await elapsedMs(() => Promise.all(Array.from({ length: count }, run)));
  assert.equal(calls, size * count);
  return ms;
}

/** The time of one run, with no checkpointer, of a graph that is compiled beforehand. */
export async function run(shape: Shape, size: number): Promise<number> {
  const graph = graphOf(shape, size);
  calls = 0;
  const ms = await elapsedMs(() => graph.invoke({ intent: '' }, { recursionLimit: size + 10 }));
  assert.equal(calls, shape === 'chain' ? size : size + 2);
  return ms;
}
