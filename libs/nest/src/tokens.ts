/** An `HttpAuthProvider` for the orchestration center, in place of the configured account or token. */
export const ORCHESTRATION_HTTP_AUTH_PROVIDER = Symbol.for('nestjs-a2at.ORCHESTRATION_HTTP_AUTH_PROVIDER');
/** A `TlsPolicy` for the orchestration center, in place of its TLS settings. */
export const ORCHESTRATION_TLS_POLICY = Symbol.for('nestjs-a2at.ORCHESTRATION_TLS_POLICY');
/** An `AuthProvider` that runs before every request to an agent. */
export const AGENT_AUTH_PROVIDER = Symbol.for('nestjs-a2at.AGENT_AUTH_PROVIDER');
/** A `TlsPolicy` for agents, in place of their TLS settings. */
export const AGENT_TLS_POLICY = Symbol.for('nestjs-a2at.AGENT_TLS_POLICY');
/** A `TaskStore` of `@a2a-js/sdk`, in place of the built-in store. */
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
