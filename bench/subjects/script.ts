// What a message's text asks of either agent. Any other text is echoed as an artifact.

export const PREFIX = '/a2a/json';
export const AGENT_NAME = 'Bench';

/** Followed by a count: appends that many chunks to one artifact. */
export const CHUNKS = 'chunks:';
/** Followed by any text: asks for more input. */
export const TURN = 'turn:';
export const QUESTION = 'And then?';
/** Stays in WORKING until the server's `release`. */
export const WAIT = 'wait';
/** Like WAIT, and reports progress for every text that the agent echoes meanwhile. Only our agent knows it. */
export const CHATTER = 'chatter';
export const PROGRESS_BYTES = 4096;

export const chunkText = (index: number): string => String(index).padStart(32, '.');

/** All of so many chunks. */
export const wholeText = (count: number): string =>
  Array.from({ length: count }, (_, index) => chunkText(index)).join('');

/** The fields that the checks read of a task in JSON. */
export interface WireTask {
  readonly id: string;
  readonly status: { readonly state: string; readonly timestamp: string };
  readonly artifacts?: readonly WireArtifact[];
}

export interface WireArtifact {
  readonly artifactId: string;
  readonly parts: readonly { readonly text?: string }[];
}

export const COMPLETED = 'TASK_STATE_COMPLETED';

export type Shape = 'chain' | 'fan-out';
