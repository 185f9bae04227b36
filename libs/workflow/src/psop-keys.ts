import { distance } from 'fastest-levenshtein';
import { POLICY_LIMITS } from './model.js';

/** A key of a PSOP. The reader's checks and the JSON Schema are both made from these. */
export interface Key {
  readonly about: string;
  /** Other words that people write for it. */
  readonly mistakes?: readonly string[];
}

export interface NumberKey extends Key {
  readonly type: 'integer' | 'number';
  readonly min: number;
  readonly max: number;
  readonly default?: number;
}

/** The keys of one kind of object. */
export interface KeyTable<K extends Record<string, Key> = Record<string, Key>> {
  readonly keys: K;
  /** Further keys that OpenAN's center stores. They are accepted and have no effect. */
  readonly inert: readonly string[];
  /** True where every unknown key is refused. Other tables only warn of most. */
  readonly isStrict: boolean;
  /** Every name, folded. */
  readonly known: ReadonlySet<string>;
}

/** `context_from`, `contextFrom` and `Context-From` are one name. */
export const fold = (name: string) => (/^[a-z]*$/.test(name) ? name : name.toLowerCase().replace(/[-_\s]/g, ''));

function table<const K extends Record<string, Key | NumberKey>>(
  keys: K,
  { inert = [] as string[], isStrict = false } = {},
): KeyTable<K> {
  return { keys, inert, isStrict, known: new Set([...Object.keys(keys), ...inert].map(fold)) };
}

export const WORKFLOW_KEYS = table(
  {
    id: { about: "What a run asks for. By default the file's name." },
    name: { about: 'Shown in events and reports. By default the id.' },
    description: { about: 'What the workflow is for.' },
    workflow_host: { about: 'The agent that runs the workflow.' },
    steps: { about: 'The steps. Only their edges order them.' },
  },
  {
    inert: [
      ...['$schema', 'revision', 'execution_reporting_source', 'created_at', 'related_preflow', 'user_intent'],
      ...['tags', 'source', 'creator', 'catalog_version'],
    ],
  },
);

export const STEP_KEYS = table(
  {
    name: { about: 'Unique in the workflow.' },
    type: { about: 'AllSuccess needs every subtask, AnySuccess the first, and SelfLoop runs them in the host.' },
    subtasks: { about: 'They start together.' },
    next: { about: 'The edges to later steps, or to `end`.' },
    context_from: { about: "The steps whose results this one gets, or '*'. By default its direct predecessors." },
    policy: { about: 'Items, retries, a deadline and undoing.', mistakes: ['policies'] },
    step_type: { about: 'The same as `type`.' },
  },
  { inert: ['layer'] },
);

export const SUBTASK_KEYS = table(
  {
    agent: { about: "The exact name on the agent's card." },
    skill: { about: "Sent as `skillId` where the agent's card has it." },
    description: { about: 'The `instruction` that callbacks get.' },
    input: { about: 'Text, `{ text }` or `{ data }`, for callbacks.' },
    binding: { about: '`role` where the center has yet to choose the agent.' },
  },
  { inert: ['task_id', 'status', 'role_version', 'binding_group'] },
);

export const EDGE_KEYS = table({
  step: { about: "A step's name, or `end`." },
  condition: {
    about: 'Text for `onRoute`, which decides. Without it the edge is always taken.',
    mistakes: ['when', 'if', 'unless', 'onlyif', 'cond', 'guard'],
  },
  on: {
    about: "With `failure`, the edge is taken when its step fails, and the step's other edges are not.",
    // YAML 1.1 tools write the key `on` back as `true`.
    mistakes: ['onfailure', 'onfail', 'onerror', 'true'],
  },
});

const seconds = (about: string, min: number) => ({ about, type: 'number', min, max: POLICY_LIMITS.seconds }) as const;
const count = (about: string, min: number, max: number, usual: number) =>
  ({ about, type: 'integer', min, max, default: usual }) as const;

export const POLICY_KEYS = table(
  {
    for_each: { about: 'Runs the subtasks for each item that `onItems` gives.' },
    retry: { about: 'Repeats a send that provably made no task, and the failures named in `on`.' },
    timeout_seconds: { ...seconds('The deadline of one try, from when it is sent.', 0.001), mistakes: ['timeout'] },
    undo: { about: 'Ask `onUndo` for what was done, when the run fails or is cancelled.', mistakes: ['rollback'] },
  },
  { isStrict: true },
);

export const FOR_EACH_KEYS = table(
  {
    concurrency: count('Items in progress at a time.', 1, POLICY_LIMITS.concurrency, 1),
    max_failures: count('Items that may fail. Past it no further item starts.', 0, POLICY_LIMITS.items, 0),
    agent_from: { about: "The field of an item that holds its agent's name." },
  },
  { isStrict: true },
);

export const RETRY_KEYS = table(
  {
    attempts: count('Tries, counting the first.', 1, POLICY_LIMITS.attempts, 3),
    delay_seconds: { ...seconds('The first pause. Each further one is twice as long.', 0), default: 1 },
    max_delay_seconds: { ...seconds('The longest pause.', 0), default: 60 },
    on: { about: 'The codes of failed work that is tried again too.' },
  },
  { isStrict: true },
);

/**
 * The key that an unknown, folded name may stand for. A typo counts only where the key is absent. A listed mistake
 * always counts, since a `when` beside a `condition` would be a second condition that nothing checks.
 */
export function keyMeantBy(name: string, { keys }: KeyTable, isAbsent: (key: string) => boolean): string | undefined {
  return Object.keys(keys).find(
    (key) => keys[key]!.mistakes?.includes(name) || (isAbsent(key) && isTypoOf(name, fold(key))),
  );
}

function isTypoOf(name: string, key: string): boolean {
  const allowed = key.length > 5 ? 2 : 1;
  if (Math.abs(name.length - key.length) > allowed) return false;
  const letters = (word: string) => [...word].sort().join('');
  const edits = distance(name, key);
  // Two swapped letters are one slip, but two edits.
  return edits <= allowed || (edits === 2 && letters(name) === letters(key));
}
