const isOpen = ({ state }) => ['sent', 'waiting', 'pausing'].includes(state);
const isBusy = (cells) => cells.some(isOpen);

/**
 * The scheduling rules as plainly as they can be put: after each input, every rule is applied to everything until
 * nothing changes. A cell is one subtask for one item, or its undo. Jobs are named `<step>/t<index>/i<item>#<try>`,
 * with `/undo` before the try or `/pause` after it, `<step>/e<index>` and `<step>/items`.
 */
export class NaiveModel {
  /** Each started step's cells, by item. It is undefined until the items are known. */
  readonly started = new Map();
  /** The names of the steps, in the order in which the scheduler began them. */
  readonly startOrder = [];
  /** The answers to `onRoute` and `onItems`. */
  private readonly answers = new Map();
  private readonly routing = new Set();
  private isAborted = false;

  constructor(private readonly steps) {
    this.advance();
  }

  answer(job, value) {
    this.answers.set(job, value);
    this.advance();
  }

  /** `outcome` is ok, unknown, busy (made no task), wait, fired (a pause), or an error code. */
  finish(job, outcome) {
    const cell = this.cells.find(({ name, tries }) => job.replace('/pause', '') === `${name}#${tries}`);
    const retry = cell.step.policy?.retry;
    const isRepeatable = outcome === 'busy' || (outcome !== 'unknown' && retry?.on.includes(outcome));
    if (outcome === 'ok' || outcome === 'unknown') cell.effect = outcome;
    if (cell.state === 'stopping') cell.state = 'cancelled';
    else if (outcome === 'wait') cell.state = 'waiting';
    else if (outcome === 'fired') Object.assign(cell, { state: 'sent', tries: cell.tries + 1 });
    else if (outcome === 'ok') cell.state = 'ok';
    else cell.state = isRepeatable && cell.tries < retry?.attempts ? 'pausing' : 'bad';
    this.advance();
  }

  /** Once the steps are over an abort changes nothing, even while the losers of a race are still stopping. */
  abort() {
    if (!this.isForward) return;
    for (const cell of this.cells) cancel(cell);
    this.isAborted = true;
    this.advance();
  }

  get hasFailed() {
    const isHandled = (step) => step.next.some((edge, i) => edge.on && this.decision(step, i) !== false);
    const isUndecided = [...this.answers].some(([job, value]) => value === 'error' && !job.endsWith('items'));
    return this.isAborted || isUndecided || this.steps.some((step) => this.isDoomed(step) && !isHandled(step));
  }

  /** The jobs whose outcome is still wanted. */
  get awaited() {
    const ofCells = this.cells
      .filter(isOpen)
      .map((c) => `${c.name}#${c.tries}${c.state === 'pausing' ? '/pause' : ''}`);
    return [...this.questions, ...ofCells].sort();
  }

  /** The undos, each with what it was told and how it ended. */
  get undos() {
    return this.cells.flatMap(({ name, effect, undo }) => (undo ? `${name} ${effect} ${undo.state}` : [])).sort();
  }

  upstreamOf(name) {
    const step = this.steps.find((each) => each.name === name);
    const ancestors = (of) => this.sourcesOf(of).flatMap((source) => [source, ...ancestors(source)]);
    const sources =
      step.contextFrom === undefined ? this.sourcesOf(step) : step.contextFrom.length ? ancestors(step) : [];
    return [...new Set(sources)].filter((source) => this.started.has(source)).map((source) => source.name);
  }

  private get cells() {
    return [...this.started.values()].flat(2).flatMap((cell) => (cell?.undo ? [cell, cell.undo] : (cell ?? [])));
  }

  private get questions() {
    const asked = [...this.started.keys()].flatMap((step) => [
      ...(step.policy?.forEach ? [`${step.name}/items`] : []),
      ...step.next.flatMap((edge, i) =>
        this.routing.has(step) && edge.condition && !!edge.on === this.isDoomed(step) ? `${step.name}/e${i}` : [],
      ),
    ]);
    return this.isAborted ? [] : asked.filter((job) => !this.answers.has(job));
  }

  private get isForward() {
    return this.questions.length > 0 || this.cells.some((cell) => isOpen(cell) && !cell.name.endsWith('undo'));
  }

  private advance() {
    const snapshot = () => [this.started.size, this.routing.size, this.cells.map(({ state }) => state)].join();
    for (let before; before !== snapshot();) {
      before = snapshot();
      for (const step of this.steps) this.advanceStep(step);
    }
    if (this.hasFailed && !this.isForward && !this.cells.some(({ state }) => state === 'stopping')) this.undo();
  }

  private advanceStep(step) {
    const edges = this.sourcesOf(step).map((source) => this.edge(source, step));
    const isDue = !edges.includes('open') && (edges.length === 0 || edges.includes('taken'));
    if (isDue && !this.hasFailed && !this.started.has(step)) this.started.set(step, undefined);
    const count = step.policy?.forEach ? this.answers.get(`${step.name}/items`) : 1;
    if (!this.started.has(step) || count === undefined) return;
    const cellsOf = (_, item) =>
      step.subtasks.map((_, i) => ({ step, name: `${step.name}/t${i}/i${item}`, state: 'new', tries: 1 }));
    const items = this.started.get(step) ?? Array.from({ length: count === 'error' ? 0 : count }, cellsOf);
    this.started.set(step, items);
    const isHalted = this.hasFailed || this.isDoomed(step);
    for (const cells of items) {
      const isWon = step.type === 'AnySuccess' && cells.some(({ state }) => state === 'ok');
      for (const cell of cells) if (isWon || (isHalted && cell.state !== 'sent')) cancel(cell);
    }
    if (!isHalted) fill(step, items);
    if (!this.hasFailed && !items.some(isBusy)) this.routing.add(step);
  }

  private undo() {
    for (const name of this.startOrder.toReversed()) {
      const step = this.steps.find((each) => each.name === name);
      if (!step.policy?.undo) continue;
      const items = (this.started.get(step) ?? [])
        .toReversed()
        .map((cells) =>
          cells
            .filter(({ effect }) => effect)
            .map((cell) => (cell.undo ??= { step, name: `${cell.name}/undo`, state: 'new', tries: 1 })),
        );
      fill(step, items);
      if (items.some(isBusy)) return;
    }
  }

  private isDoomed(step) {
    const isBad = ({ state }) => state === 'bad';
    const hasFailed = (cells) =>
      step.type === 'AnySuccess' ? cells.length > 0 && cells.every(isBad) : cells.some(isBad);
    const failures = (this.started.get(step) ?? []).filter(hasFailed).length;
    return this.answers.get(`${step.name}/items`) === 'error' || failures > (step.policy?.forEach?.maxFailures ?? 0);
  }

  /** A step's decisions count only once it has them all. */
  private decision(step, index) {
    const all = step.next.map(
      (edge, i) => !!edge.on === this.isDoomed(step) && (!edge.condition || this.answers.get(`${step.name}/e${i}`)),
    );
    return this.routing.has(step) && !all.includes(undefined) ? all[index] : undefined;
  }

  private edge(source, target) {
    const incoming = this.sourcesOf(source).map((earlier) => this.edge(earlier, source));
    if (incoming.length > 0 && incoming.every((state) => state === 'dead')) return 'dead';
    const decisions = source.next.flatMap((edge, i) => (edge.step === target.name ? [this.decision(source, i)] : []));
    return decisions.includes(undefined) ? 'open' : decisions.includes(true) ? 'taken' : 'dead';
  }

  private sourcesOf(step) {
    return this.steps.filter((source) => source.next.some((edge) => edge.step === step.name));
  }
}

function cancel(cell) {
  if (isOpen(cell)) cell.state = cell.state === 'pausing' ? 'cancelled' : 'stopping';
}

function fill(step, items) {
  for (const cells of items) {
    if (items.filter(isBusy).length >= (step.policy?.forEach?.concurrency ?? 1)) return;
    for (const cell of cells) if (cell.state === 'new') cell.state = 'sent';
  }
}
