/** Runs some work at an interval and on demand, never twice at once. The work must not reject. */
export class Repeater {
  private timer: NodeJS.Timeout | undefined;
  private running: Promise<void> | undefined;
  private isWanted = false;
  private isStopped = false;

  constructor(
    private readonly intervalMs: number,
    private readonly work: () => Promise<void>,
  ) {}

  /** Runs the work now or, if it is running, once more right after. */
  trigger(): void {
    if (this.isStopped) return;
    clearTimeout(this.timer);
    this.isWanted = this.running !== undefined;
    this.running ??= this.work().finally(() => {
      this.running = undefined;
      if (this.isWanted) this.trigger();
      else if (!this.isStopped) this.timer = setTimeout(() => this.trigger(), this.intervalMs);
    });
  }

  async stop(): Promise<void> {
    this.isStopped = true;
    clearTimeout(this.timer);
    await this.running;
  }
}
