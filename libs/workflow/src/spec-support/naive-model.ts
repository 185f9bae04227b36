/**
 * The scheduling rules as plainly as they can be put: every answer is worked out afresh from all that has finished.
 * `finished` maps `<step>/t<index>` and `<step>/e<index>` to true, false or, for a decision that failed, 'error'.
 */
export class NaiveModel {
  readonly finished = new Map();
  readonly started = new Set();
  readonly routing = new Set();

  constructor(private readonly steps) {
    this.advance();
  }

  finish(job, outcome) {
    this.finished.set(job, outcome);
    this.advance();
  }

  get hasFailed() {
    const isDoomed = (step) =>
      step.type === 'AnySuccess'
        ? step.subtasks.length > 0 && this.tasks(step).every((outcome) => outcome === false)
        : this.tasks(step).includes(false);
    return this.steps.some(isDoomed) || [...this.finished.values()].includes('error');
  }

  /** The jobs whose outcome is still wanted. */
  get awaited() {
    const jobs = this.steps.flatMap((step) => [
      ...(this.started.has(step) && !this.hasSucceeded(step) ? step.subtasks.map((_, i) => `${step.name}/t${i}`) : []),
      ...(this.routing.has(step) ? step.next.flatMap((edge, i) => (edge.condition ? `${step.name}/e${i}` : [])) : []),
    ]);
    return jobs.filter((job) => !this.finished.has(job)).sort();
  }

  upstreamOf(name) {
    const step = this.steps.find((each) => each.name === name);
    const ancestors = (of) => this.sourcesOf(of).flatMap((source) => [source, ...ancestors(source)]);
    const sources =
      step.contextFrom === undefined ? this.sourcesOf(step) : step.contextFrom.length ? ancestors(step) : [];
    return [...new Set(sources)].filter((source) => this.started.has(source)).map((source) => source.name);
  }

  private advance() {
    for (let before = -1; before !== this.started.size + this.routing.size && !this.hasFailed;) {
      before = this.started.size + this.routing.size;
      for (const step of this.steps) {
        const edges = this.sourcesOf(step).map((source) => this.edge(source, step));
        if (!edges.includes('open') && (edges.length === 0 || edges.includes('taken'))) this.started.add(step);
        if (this.started.has(step) && this.hasSucceeded(step)) this.routing.add(step);
      }
    }
  }

  private edge(source, target) {
    const incoming = this.sourcesOf(source).map((earlier) => this.edge(earlier, source));
    if (incoming.length > 0 && incoming.every((state) => state === 'dead')) return 'dead';
    const decisions = source.next.map((edge, i) => !edge.condition || this.finished.get(`${source.name}/e${i}`));
    if (!this.routing.has(source) || decisions.includes(undefined)) return 'open';
    return decisions[source.next.findIndex((edge) => edge.step === target.name)] ? 'taken' : 'dead';
  }

  private sourcesOf(step) {
    return this.steps.filter((source) => source.next.some((edge) => edge.step === step.name));
  }

  private tasks(step) {
    return step.subtasks.map((_, i) => this.finished.get(`${step.name}/t${i}`));
  }

  private hasSucceeded(step) {
    const tasks = this.tasks(step);
    return step.type === 'AnySuccess' && tasks.length > 0 ? tasks.includes(true) : tasks.every((task) => task === true);
  }
}
