import { growth, multiple, speedup, type Line, type Row } from '../harness/report.js';
import type { Shape } from '../subjects/script.js';

const STEPS = 1_000;
const ROUNDS = 15;

const TITLES: [Shape, string][] = [
  ['chain', '1,000-step chain'],
  ['fan-out', '1,000-wide fan-out'],
];

/**
 * `executePsop` with `SelfLoop` steps, beside a `StateGraph` with no checkpointer. The fan-out also has a first and a
 * joining step. The items are those of one `for_each` step, whose last fails, so that all others are undone. Parsing
 * and compiling are left out. A round of ours is the mean of 30,000 steps' worth of runs; LangGraph's is one run. What
 * is checked: the callback ran as many times as there are steps.
 */
export const workflow: Row = async (lab) => {
  const engine = lab.start('our-engine');
  const langGraph = lab.start('langgraph');
  const lines: Line[] = [];
  for (const [shape, work] of TITLES) {
    const contenders = {
      ours: () => engine.call('run', shape, STEPS, 30),
      tenfold: () => engine.call('run', shape, 10 * STEPS, 3),
      peer: () => langGraph.call('run', shape, STEPS),
    };
    for (const warmUp of Object.values(contenders)) await warmUp().then(warmUp);
    const { ours, tenfold, peer } = await lab.interleave(ROUNDS, contenders);
    lines.push(
      speedup({ work, unit: 'ms', ours, peer, peerName: 'LangGraph.js' }, 20),
      growth('… 10,000 steps', tenfold, ours),
    );
  }
  const ofItems = {
    base: () => engine.call('runItems', STEPS, 30),
    tenfold: () => engine.call('runItems', 10 * STEPS, 3),
  };
  for (const warmUp of Object.values(ofItems)) await warmUp().then(warmUp);
  const { base, tenfold } = await lab.interleave(ROUNDS, ofItems);
  const compared = { work: '10,000 items, applied and undone', unit: 'ms', ours: tenfold, peer: base };
  return [...lines, multiple({ ...compared, peerName: '1,000 items' }, { atMost: 12 })];
};
