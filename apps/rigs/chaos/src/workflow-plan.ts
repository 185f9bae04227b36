import { Random } from './random.js';
import { APPROVAL, LISTING_AGENTS, outputOf, UNLISTING_AGENT, type Order, type RunOrder } from './vocabulary.js';

export interface PlannedSubtask extends Order {
  readonly agent: string | undefined;
}

export interface PlannedStep {
  readonly name: string;
  readonly type: 'AllSuccess' | 'AnySuccess' | 'SelfLoop';
  readonly subtasks: readonly PlannedSubtask[];
  /** The edges into the step, in the order of their sources. */
  readonly after: readonly { readonly step: string; readonly condition: '' | 'open' | 'closed' }[];
}

export interface PlannedWorkflow {
  readonly id: string;
  readonly startedBy: 'task' | 'runId';
  readonly fate: 'succeeds' | 'fails' | 'is cancelled' | 'times out';
  readonly steps: readonly PlannedStep[];
  /** The subtask that fails or hangs, in a workflow that is not to succeed. */
  readonly culprit: string | undefined;
}

/** Ten workflows in a row have every fate, and twenty have each under both ways of starting. */
const FATES = [
  'succeeds',
  'succeeds',
  'fails',
  'succeeds',
  'is cancelled',
  'succeeds',
  'succeeds',
  'times out',
  'succeeds',
  'succeeds',
] as const;
const DEADLINE_MS = 6000;

/** A layered graph of 3 to 9 steps. The same seed and index give the same one. */
export function planWorkflow(seed: string, index: number): PlannedWorkflow {
  const random = new Random(`${seed}/workflow/${index}`);
  const id = `w${index}`;
  const fate = FATES[index % FATES.length]!;
  const steps: PlannedStep[] = [];
  let layer: string[] = [];
  for (let depth = 0; depth < 3; depth++) {
    const sources = layer;
    layer = [];
    for (let width = random.between(1, 3); width > 0; width--) {
      const name = `s${steps.length}`;
      const certain = random.pick(sources.length > 0 ? sources : ['']);
      const after = sources
        .filter((step) => step === certain || random.percent(60))
        .map((step) => ({ step, condition: random.pick(['', '', '', 'open', 'open', 'closed'] as const) }));
      steps.push({ name, after, ...planStep(random, `${id}.${name}`, fate === 'succeeds', steps) });
      layer.push(name);
    }
  }
  const startedBy = (index + Math.floor(index / FATES.length)) % 2 === 0 ? 'task' : 'runId';
  if (fate === 'succeeds') return { id, startedBy, fate, steps, culprit: undefined };

  const name = random.pick([...expectedOutputs(steps).keys()]);
  const label = `${id}.${name}.0`;
  const culprit = { ...remoteWork(random, label, LISTING_AGENTS), action: fate === 'fails' ? 'fail' : 'hang' } as const;
  const doomed = { type: 'AllSuccess', subtasks: [culprit] } as const;
  return { id, startedBy, fate, culprit: label, steps: steps.map((s) => (s.name === name ? { ...s, ...doomed } : s)) };
}

function planStep(
  random: Random,
  prefix: string,
  mayEndUnknown: boolean,
  earlier: readonly PlannedStep[],
): Pick<PlannedStep, 'type' | 'subtasks'> {
  const kind = random.pick([
    'remote',
    'remote',
    'remote',
    'remote',
    'negotiated',
    'negotiated',
    'race',
    'race',
    'local',
    'suspend',
  ] as const);
  const work = (index: number, agents = LISTING_AGENTS) => remoteWork(random, `${prefix}.${index}`, agents);
  if (kind === 'negotiated') {
    return { type: 'AllSuccess', subtasks: [{ ...work(0), action: 'negotiate', rounds: random.between(1, 2) }] };
  }
  if (kind === 'race') {
    const actions = random.shuffled(['work', 'hang', random.pick(['hang', 'fail'] as const)] as const);
    return { type: 'AnySuccess', subtasks: actions.map((action, index) => ({ ...work(index), action })) };
  }
  if (kind === 'remote') {
    // An agent that cannot list only gets work that ends by itself: nobody could cancel a task of unknown id.
    const agents = mayEndUnknown ? [...LISTING_AGENTS, UNLISTING_AGENT] : LISTING_AGENTS;
    return { type: 'AllSuccess', subtasks: Array.from({ length: random.between(1, 2) }, (_, i) => work(i, agents)) };
  }
  const isKeyFree = !earlier.some(({ subtasks }) => subtasks[0]?.action === 'suspend');
  const action = kind === 'suspend' && isKeyFree ? 'suspend' : 'work';
  return { type: 'SelfLoop', subtasks: [{ ...work(0), agent: undefined, action }] };
}

function remoteWork(random: Random, label: string, agents: readonly string[]): PlannedSubtask {
  return { label, agent: random.pick(agents), action: 'work', ms: random.between(50, 900) };
}

/**
 * By step and label, the output of each subtask that succeeds, for the steps that the edges let run. It is worked out
 * from the plan alone, with none of the engine's code.
 */
export function expectedOutputs(steps: readonly PlannedStep[]): Map<string, Map<string, string>> {
  const outputs = new Map<string, Map<string, string>>();
  for (const { name, after, subtasks } of steps) {
    const ran = after.filter(({ step }) => outputs.has(step));
    if (after.length > 0 && !ran.some(({ condition }) => condition !== 'closed')) continue;
    const upstream = ran.flatMap(({ step }) => [...outputs.get(step)!.values()]);
    const succeeding = subtasks.filter(({ action }) => action !== 'fail' && action !== 'hang');
    const valueOf = ({ label, action }: Order) => (action === 'suspend' ? APPROVAL : outputOf(label, upstream));
    outputs.set(name, new Map(succeeding.map((subtask) => [subtask.label, valueOf(subtask)])));
  }
  return outputs;
}

export function runOrderOf({ id, steps, fate }: PlannedWorkflow): RunOrder {
  const edgesFrom = (source: string) =>
    steps.flatMap(({ name, after }) =>
      after.filter(({ step }) => step === source).map(({ condition }) => ({ step: name, condition })),
    );
  const definitions = steps.map(({ name, type, subtasks }) => ({
    ...{ name, type, next: edgesFrom(name) },
    subtasks: subtasks.map(({ agent, ...order }) => ({ agent, description: order.label, input: { data: order } })),
  }));
  return { workflow: { id, steps: definitions }, timeoutMs: fate === 'times out' ? DEADLINE_MS : undefined };
}
