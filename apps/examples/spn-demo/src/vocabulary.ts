// What the host and the cities have agreed on.

export const DIAGNOSIS_TEMPLATE = 'Task-T/network-layer/spn-diagnosis/v1';
export const AUTHORIZATION_TEMPLATE = 'Authorization-T/authorization-policy-management/v1';
export const RECOVERY_TEMPLATE = 'Notification-T/network-layer/service-recovery/v1';

/** The one change that a city may make to its network, once the host has authorized it. */
export const RECOVERY_ACTION = 'switch to the protection path';

export const LOGIN_PATH = '/rest/plat/smapp/v1/oauth/token';

/** A city's answer to a diagnosis task. */
export interface Finding {
  readonly city: string;
  readonly port: string;
  /** Absent where this end is healthy. */
  readonly cause?: string;
  readonly evidence: readonly string[];
}

/** A city's notification. */
export interface Recovery {
  readonly city: string;
  readonly line: string;
  readonly action: string;
}

/** The host's answer to a fault report. */
export interface Verdict {
  readonly verdict: string;
  readonly faultyCities: readonly string[];
  readonly findings: readonly Finding[];
}
