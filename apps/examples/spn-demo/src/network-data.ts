import { fileURLToPath } from 'node:url';
import { readDocumentFile } from '../../../../libs/platform/src/index.js';

export interface Port {
  readonly name: string;
  readonly up: boolean;
  readonly rxPowerDbm: number;
}

export interface Alarm {
  readonly port: string;
  readonly name: string;
  readonly severity: 'minor' | 'major' | 'critical';
  readonly cause: string;
}

export interface CityData {
  readonly agent: string;
  readonly city: string;
  readonly ports: readonly Port[];
  readonly alarms: readonly Alarm[];
}

/** Access ports by line, then by agent. */
export type Lines = Readonly<Record<string, Readonly<Record<string, string>>>>;

export interface NetworkData {
  readonly lines: Lines;
  readonly cities: readonly CityData[];
}

export function readNetworkData(): NetworkData {
  return readDocumentFile(fileURLToPath(new URL('../resources/network.yaml', import.meta.url))) as NetworkData;
}
