// The catalogue of errors. test/error-codes.spec.ts holds it to the source, and docs/reference/errors.md is written from it.
import { callingCodes, centerCodes, connectionCodes, messageCodes } from './calling.js';
import { contentCodes, slotCodes } from './content.js';
import { STATUSES, type ErrorEntry } from './entry.js';
import { consoleCodes, refusalCodes, servingCodes, storeCodes } from './serving.js';
import { commandCodes, setupCodes } from './setup.js';
import { abortCodes, workflowCodes } from './workflows.js';

/** Every code, under its heading in the docs. */
export const ERROR_GROUPS = {
  'Settings, files and documents': setupCodes,
  'Stopped work': abortCodes,
  "A2A's refusals": refusalCodes,
  'Being an agent': servingCodes,
  'Calling agents': callingCodes,
  'Messages and negotiation': messageCodes,
  'Connections and credentials': connectionCodes,
  'Workflows and runs': workflowCodes,
  'The database': storeCodes,
  'The centers': centerCodes,
  'The content layer': contentCodes,
  "Slots, in a content error's `errors`": slotCodes,
  'The console': consoleCodes,
  'The command': commandCodes,
};

/** A code of this package, which an editor completes, or any other text: hosts and peers have codes of their own. */
export type A2atErrorCode =
  | Exclude<
      { [Group in keyof typeof ERROR_GROUPS]: keyof (typeof ERROR_GROUPS)[Group] }[keyof typeof ERROR_GROUPS],
      `${string}<${string}`
    >
  | (string & {});

/** The `ErrorInfo` reasons with which our server refuses a request. */
export type RefusalReason = keyof typeof refusalCodes extends `a2a.${infer Reason}` ? Uppercase<Reason> : never;

export const ERROR_CODES: ReadonlyMap<string, ErrorEntry> = new Map(
  Object.values(ERROR_GROUPS)
    .flatMap((group) => Object.entries<string | ErrorEntry>(group))
    .map(([code, entry]) => [code, typeof entry === 'string' ? { meaning: entry } : entry]),
);

export interface Statuses {
  /** Such as `NOT_FOUND`. */
  readonly name: string;
  readonly grpc: number;
  readonly http: number;
}

/** How a request that fails with this code is answered, if the catalogue says. */
export function statusesOf(code: string): Statuses | undefined {
  const { status, http } = ERROR_CODES.get(code) ?? {};
  return status && { name: status, grpc: STATUSES[status].grpc, http: http ?? STATUSES[status].http };
}

// The next two go by family, since a peer, a host or a later release may have codes that are not declared here.

/** True for a code that a subtask fails with as it is. Any other becomes the cause of `workflow.execution_failed`. */
export const isHistoryCode = (code: string) => /^(a2a|remote|workflow|app)\.|^negotiation\.aborted$/.test(code);

/** True for a code that the console's API answers with, unlike a guard or a gateway before it. */
export const isConsoleCode = (code: string) => /^(workflow|inspector|store|json)\.|^server\.unavailable$/.test(code);

/** True for the code of work that was stopped on purpose, which reports count as cancelled and not as failed. */
export const isCancelCode = (code: string) => code === 'workflow.cancelled' || code === 'app.shutdown';
