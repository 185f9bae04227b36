import type { A2atModuleOptions } from '../../../../libs/nest/src/public.js';
import type { Lines } from '../../spn-demo/src/network-data.js';

export interface HostSettings {
  readonly lines: Lines;
  readonly options: A2atModuleOptions;
}

/** What a replica tells the demo of the run that it executes. */
export type HostNews =
  | { readonly kind: 'executing'; readonly executionId: string }
  | { readonly kind: 'measuring' | 'answered'; readonly agent: string; readonly remoteTaskId?: string };
