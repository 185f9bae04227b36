// What the driver, the replicas and the agents agree on.
import { hash } from 'node:crypto';
import type { A2atModuleOptions, WorkflowDefinition } from '../../../../libs/nest/src/public.js';

export const LISTING_AGENTS = ['Streaming', 'Polled', 'Grpc'];
export const UNLISTING_AGENT = 'Unlisting';

export const REPLICA_HEADER = 'x-replica';
export const APPROVAL_KEY = 'approval';
export const APPROVAL = 'approved';

/** A subtask's input. */
export interface Order {
  /** Unique in a chaos run, such as `w17.s3.0`. */
  readonly label: string;
  readonly action: 'work' | 'negotiate' | 'fail' | 'hang' | 'suspend';
  readonly ms: number;
  /** How many Proposes come before the work. */
  readonly rounds?: number;
}

/** The text of a task's first message. */
export interface SentOrder extends Order {
  readonly upstream: readonly unknown[];
}

/** It depends on every upstream output, so a result that was swapped or lost anywhere shows downstream. */
export function outputOf(label: string, upstream: readonly unknown[]): string {
  return `${label}:${hash('sha256', JSON.stringify(upstream)).slice(0, 8)}`;
}

/** The text of an A2A task, or the body of `PUT /runs/:runId`. */
export interface RunOrder {
  readonly workflow: WorkflowDefinition;
  readonly timeoutMs?: number;
}

export interface ReplicaSettings {
  readonly name: string;
  /** Of the app's code. Each has its own names for the workflows that tasks run. */
  readonly version: number;
  readonly options: A2atModuleOptions;
}

/** The places at which a fault is aimed. */
export const MOMENTS = [
  'before a send',
  'as a task arrives',
  'as a reply arrives',
  'as a cancel arrives',
  'in a local step',
] as const;
export type Moment = (typeof MOMENTS)[number];

export type ReplicaNews =
  | { readonly kind: 'moment'; readonly moment: Moment }
  | {
      readonly kind: 'executing' | 'waiting' | 'ended';
      readonly workflowId: string;
      readonly runId: string;
      readonly executionId: string;
      readonly at: number;
    };
