import type { AgentCard } from '@a2a-js/sdk';
import { Backoff, log, sleep, type A2atLogger } from '../../platform/src/index.js';
import { A2atError, hasCode, messageOf } from '../../protocol/src/index.js';
import type { RegistryClient } from './registry-client.js';

const RETRY = { firstMs: 1_000, maxMs: 300_000 };
/**
 * How often a center without heartbeats is asked, as its operator may turn them on.
 * @limit The longest interval of heartbeats. Each pause differs from its interval by up to 10%.
 */
const IDLE_SECONDS = 300;
/** @limit The shortest interval of heartbeats, whatever the registry asks for. */
const MIN_INTERVAL_SECONDS = 0.1;
/**
 * These refusals are not retried: the same request would get the same answer, and the center bans a client after a few
 * refused logins.
 */
const FINAL_STATUSES = [400, 401, 403, 413, 422];

/** Keeps one card in the registry center: publishes it, sends its heartbeats, and publishes it again if it is removed. */
export class RegistryPresence {
  private isRegistered = false;
  /** The interval of heartbeats that the center last asked for. Undefined while it wants none. */
  private intervalSeconds: number | undefined;

  constructor(
    private readonly registry: RegistryClient,
    private readonly card: AgentCard,
    private readonly logger: A2atLogger,
  ) {}

  /** Resolves once the signal aborts, or the center has refused for good. */
  async keep(signal: AbortSignal): Promise<void> {
    const backoff = new Backoff(RETRY);
    while (!signal.aborted) {
      let waitMs: number;
      try {
        if (!this.isRegistered) await this.publish(signal);
        if (this.registry.isThirdParty) return;
        await this.beat(signal);
        backoff.reset();
        waitMs = (this.intervalSeconds ?? IDLE_SECONDS) * (900 + 200 * Math.random());
      } catch (error) {
        if (signal.aborted) return;
        const tag = this.isRegistered ? 'HEARTBEAT_FAILED' : 'CARD_NOT_REGISTERED';
        const fields = { agent: this.card.name, error: messageOf(error) };
        if (isFinal(error)) return log(this.logger, 'error', tag, { ...fields, action: 'mend this, then restart' });
        // A pause longer than the interval would make the center take a live agent for dead.
        waitMs = backoff.nextMs(error);
        if (this.isRegistered && this.intervalSeconds) waitMs = Math.min(waitMs, this.intervalSeconds * 1000);
        log(this.logger, 'warn', tag, { ...fields, retryInMs: waitMs });
      }
      await sleep(waitMs, signal).catch(() => undefined);
    }
  }

  private async publish(signal: AbortSignal): Promise<void> {
    const { name, supportedInterfaces } = this.card;
    await this.registry.publish(this.card, { signal });
    this.isRegistered = true;
    log(this.logger, 'info', 'CARD_REGISTERED', { agent: name, url: supportedInterfaces[0]?.url });
  }

  private async beat(signal: AbortSignal): Promise<void> {
    const { name, provider } = this.card;
    try {
      const { intervalSeconds } = await this.registry.heartbeat(name, { organization: provider!.organization, signal });
      this.intervalSeconds = intervalSeconds && Math.min(Math.max(intervalSeconds, MIN_INTERVAL_SECONDS), IDLE_SECONDS);
    } catch (error) {
      if (!hasCode(error, 'center.not_found')) throw error;
      // A center that is too old to know heartbeats also answers 404, and that does not mean that the card is gone.
      if (this.intervalSeconds === undefined) return;
      this.isRegistered = false;
      throw error;
    }
  }
}

const isFinal = (error: unknown) =>
  hasCode(error, 'center.invalid_argument', 'card.invalid') ||
  (A2atError.is(error) && FINAL_STATUSES.includes(error.details.httpStatus as number));
