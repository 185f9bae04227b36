import { A2atError, abortErrorOf, causesOf, messageOf } from '../../../../libs/protocol/src/index.js';
import { withAbortScope, type A2atLogger } from '../../../../libs/platform/src/index.js';
import { oneLine, type Session } from '../session.js';
import { fixFor, type PeerKind } from './fixes.js';

export type Check = 'config' | 'reach' | 'tls' | 'card' | 'login' | 'api' | 'routes' | 'streaming';

export interface Outcome {
  readonly status: 'ok' | 'fail' | 'warn' | 'skip';
  readonly message: string;
  /** Stable, for every `fail` and `warn`. */
  readonly code?: string;
  readonly fix?: string;
}

export const ok = (message: string): Outcome => ({ status: 'ok', message });
export const skip = (message: string): Outcome => ({ status: 'skip', message });

/** Prints findings as they are made. */
export class Report {
  failures = 0;
  private latestTarget: string | undefined;

  constructor(
    readonly session: Session,
    readonly timeoutMs: number,
  ) {}

  /** Lowers the clients' warnings to info, since the findings report the same problems. */
  get logger(): A2atLogger {
    const { logger } = this.session;
    return { ...logger, warn: (line) => logger.info(line) };
  }

  add(target: string, check: Check, outcome: Outcome): void {
    const { session } = this;
    const { status, message, fix } = outcome;
    if (status === 'fail') this.failures++;
    session.emit({ target, check, ...outcome });
    if (target !== this.latestTarget) session.print(oneLine(target));
    this.latestTarget = target;
    session.print(`  ${(status === 'fail' ? 'FAIL' : status).padEnd(5)} ${check.padEnd(10)} ${oneLine(message)}`);
    if (fix) session.print(`${' '.repeat(19)}Fix: ${fix}`);
  }
}

/** The checks of one center or agent. */
export class Examination {
  constructor(
    readonly report: Report,
    private readonly target: string,
    readonly kind: PeerKind,
  ) {}

  /** Runs a check within the deadline. Resolves with false if it failed, since later checks depend on earlier ones. */
  async check(
    check: Check,
    work: (signal: AbortSignal) => Outcome | Promise<Outcome>,
    timeoutMs = this.report.timeoutMs,
  ): Promise<boolean> {
    const { signal } = this.report.session;
    const timeoutError = () => new A2atError('net.timeout', `No answer within ${timeoutMs} ms`);
    let outcome: Outcome;
    try {
      outcome = await withAbortScope({ parents: [signal], timeoutMs, timeoutError }, async (bounded) => work(bounded));
    } catch (error) {
      if (signal.aborted) throw abortErrorOf(signal);
      const chain = causesOf(error).filter((link) => A2atError.is(link));
      const fix = chain
        .toReversed()
        .map((link) => fixFor(link, this.kind, check === 'login'))
        .find(Boolean);
      outcome = {
        status: 'fail',
        code: chain[0]?.code ?? 'unexpected',
        message: messageOf(error),
        fix: fix ?? SEE_THE_TRAFFIC,
      };
    }
    this.report.add(this.target, check, outcome);
    return outcome.status !== 'fail';
  }
}

const SEE_THE_TRAFFIC = "look at the peer's log, and run again with --verbose.";
