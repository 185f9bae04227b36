import { setTimeout } from 'node:timers/promises';
import { Subject } from 'rxjs';
import type { CityData, Port } from '../network-data.js';
import { RECOVERY_ACTION, type Recovery } from '../vocabulary.js';

/** Stands in for one city's element manager. */
export class CityNetwork {
  readonly recoveries = new Subject<Recovery>();
  isRecoveryAuthorized = false;

  constructor(
    readonly data: CityData,
    private readonly measuringMs: number,
  ) {}

  async measure(portName: string, signal: AbortSignal): Promise<Port | undefined> {
    await setTimeout(this.measuringMs, undefined, { signal });
    return this.data.ports.find(({ name }) => name === portName);
  }

  recoverIfAuthorized(line: string): void {
    if (this.isRecoveryAuthorized) this.recoveries.next({ city: this.data.city, line, action: RECOVERY_ACTION });
  }
}
