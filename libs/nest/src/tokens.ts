/**
 * Provide an `HttpAuthProvider` under this token, in place of the orchestration center's configured account or token.
 */
export const ORCHESTRATION_HTTP_AUTH_PROVIDER = Symbol.for('nestjs-a2at.ORCHESTRATION_HTTP_AUTH_PROVIDER');
/** Provide a `TlsPolicy` under this token, in place of the TLS settings of `orchestration`. It covers logins too. */
export const ORCHESTRATION_TLS_POLICY = Symbol.for('nestjs-a2at.ORCHESTRATION_TLS_POLICY');
/**
 * Provide an `AuthProvider` under this token to run before every request to an agent. Its headers merge with those of
 * the credentials file.
 */
export const AGENT_AUTH_PROVIDER = Symbol.for('nestjs-a2at.AGENT_AUTH_PROVIDER');
/** Provide a `TlsPolicy` under this token, in place of the TLS settings of `agents`. */
export const AGENT_TLS_POLICY = Symbol.for('nestjs-a2at.AGENT_TLS_POLICY');
/**
 * Provide a `TaskStore` of `@a2a-js/sdk` under this token, in place of the built-in store. It is given each task whole:
 * before the caller sees the end of a turn, and at most every 100 ms until then. A save that fails is tried again each
 * second. Store the metadata key `a2at.owner` with the rest, since it keeps callers and agents apart.
 */
export const TASK_STORE = Symbol.for('nestjs-a2at.TASK_STORE');

/** @internal What each token's value is, and a method by which to tell. */
export const OVERRIDE_SHAPES = new Map<symbol, { readonly name: string; readonly method: string }>([
  [ORCHESTRATION_HTTP_AUTH_PROVIDER, { name: 'an HttpAuthProvider', method: 'headers' }],
  [ORCHESTRATION_TLS_POLICY, { name: 'a TlsPolicy', method: 'files' }],
  [AGENT_AUTH_PROVIDER, { name: 'an AuthProvider', method: 'applyAuth' }],
  [AGENT_TLS_POLICY, { name: 'a TlsPolicy', method: 'files' }],
  [TASK_STORE, { name: 'a TaskStore', method: 'save' }],
]);

export const A2AT_OPTIONS = Symbol('A2AT_OPTIONS');
/** The checked `Settings`. */
export const A2AT_SETTINGS = Symbol('A2AT_SETTINGS');
/** An `A2atLogger` on Nest's logger. */
export const A2AT_LOGGER = Symbol('A2AT_LOGGER');
