import type { AgentCard } from '@a2a-js/sdk';
import type { Settings } from '../../../config/src/index.js';
import { httpUrlOf, isLoopback } from '../../../net/src/index.js';
import { log, type A2atLogger } from '../../../platform/src/index.js';
import { CardSigner } from './card-signer.js';

const LOOPBACK = 'http://localhost';

/** The signatures of one agent's cards: those that its sources came with, and those of `server.signing`. */
export class CardSigning {
  private readonly signer: CardSigner | undefined;
  private hasFixedAddress = false;

  constructor(
    { keyPath, ...key }: Settings['server']['signing'],
    private readonly sources: readonly AgentCard[],
    private readonly logger: A2atLogger,
  ) {
    this.signer = keyPath === undefined ? undefined : new CardSigner({ keyPath, ...key });
  }

  /** Called once the agent's addresses are known. */
  start(cardAt: (origin: string) => AgentCard): void {
    const { name: agent, signatures, supportedInterfaces } = cardAt(LOOPBACK);
    const elsewhere = cardAt('http://other.invalid').supportedInterfaces;
    this.hasFixedAddress = supportedInterfaces.every(({ url }, index) => url === elsewhere[index]?.url);
    if (signatures.length === 0 && this.sources.some((source) => source.signatures.length > 0)) {
      log(this.logger, 'warn', 'CARD_SIGNATURE_DROPPED', {
        agent,
        reason: 'the card as served differs from the one that was signed',
        action: this.signer ? 'server.signing signs it anew' : 'set server.signing, or sign the card as served',
      });
    }
    if (this.signer && !this.hasFixedAddress) {
      const action = 'set server.public-url; until then the card is signed only when asked for on loopback';
      log(this.logger, 'warn', 'CARD_ADDRESS_UNKNOWN', { agent, action });
    }
  }

  /** A caller chooses its Host header, and must not get our signature on a card that points to a host of its choice. */
  async sign(document: Record<string, unknown>, origin: string): Promise<Record<string, unknown>> {
    if (!this.signer) return document;
    const url = httpUrlOf(origin);
    return this.hasFixedAddress || (url && isLoopback(url)) ? this.signer.sign(document) : document;
  }
}
