import { DBOS } from '@dbos-inc/dbos-sdk';
import { DurableStore } from '../../../../libs/durable/src/index.js';
import { parseWorkflow, TaskResult, WorkflowRunner } from '../../../../libs/engine/src/public.js';
import { median } from './statistics.js';

export interface Shape {
  readonly chains: number;
  readonly length: number;
}

export interface StepRate extends Shape {
  /** Medians, in steps per second. */
  readonly ours: number;
  readonly bare: number;
  /** The median of the rounds' ratios. */
  readonly ratio: number;
}

/** Chains of local steps that do nothing, against as many bare DBOS steps on the same DBOS, pool and database. */
export async function measureStepRates(url: string, shapes: readonly Shape[], rounds: number): Promise<StepRate[]> {
  const bareChain = DBOS.registerWorkflow(
    async (length: number) => {
      for (let step = 0; step < length; step++) await DBOS.runStep(() => Promise.resolve(step), { name: 'step' });
    },
    { name: 'bare' },
  );
  const store = await DurableStore.open({ url });
  const controlPoints = { default: { onSelfTask: () => TaskResult.success([]) } };
  const runner = new WorkflowRunner({ driver: store.runs, controlPoints });
  try {
    await store.runs.launch();
    const rates: StepRate[] = [];
    for (const shape of shapes) {
      const workflow = chainOf(shape.length);
      const ourChain = async () => {
        const { history, error } = await runner.run({ workflow });
        if (history.length !== shape.length) throw new Error(`A chain stopped early: ${error}`);
      };
      const pairs: { ours: number; bare: number }[] = [];
      // In turns, so that a busy machine slows both. The first round warms up.
      for (let round = 0; round <= rounds; round++) {
        pairs.push({ bare: await rateOf(shape, () => bareChain(shape.length)), ours: await rateOf(shape, ourChain) });
      }
      const medianOf = (value: (pair: (typeof pairs)[number]) => number) => median(pairs.slice(1).map(value));
      const ratio = medianOf(({ ours, bare }) => ours / bare);
      rates.push({ ...shape, ours: medianOf(({ ours }) => ours), bare: medianOf(({ bare }) => bare), ratio });
    }
    return rates;
  } finally {
    await runner.close();
    await store.close();
  }
}

function chainOf(length: number) {
  const steps = Array.from({ length }, (_, index) => ({
    name: `s${index}`,
    type: 'SelfLoop',
    subtasks: [{ description: 'Nothing' }],
    next: index + 1 < length ? [`s${index + 1}`] : [],
  }));
  return parseWorkflow({ id: 'chain', steps });
}

async function rateOf({ chains, length }: Shape, runChain: () => Promise<void>): Promise<number> {
  const startedAt = performance.now();
  await Promise.all(Array.from({ length: chains }, runChain));
  return (chains * length * 1000) / (performance.now() - startedAt);
}
