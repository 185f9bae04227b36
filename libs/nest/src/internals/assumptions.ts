import { A2atError } from '../../../protocol/src/index.js';

/**
 * What this folder takes for granted about the undocumented parts of Nest, Express and Node. No other folder of this
 * room touches those parts. The boot checks an assumption only in an app that relies on it.
 */
export const ASSUMPTIONS = {
  'provider-records': "Nest's record of a provider tells its module, its scope and whether it is an alias",
  'module-injectables': 'A Nest module keeps the guards that it made in `injectables`',
  'module-distance': 'Nest orders lifecycle hooks by the `distance` of each module, which can be set',
  'global-guards': "Nest's ApplicationConfig lists the global guards, request-scoped ones too",
  'metadata-keys': "Nest's decorators keep their arguments under the metadata keys that we know",
  'controller-prototype': "Nest holds an instance of each controller, and reads the routes from that one's prototype",
  'external-context': "Nest's ExternalContextCreator wraps a function in its guards",
  'prefix-exclusions': "Nest's ApplicationConfig hands out its own list of patterns that the global prefix leaves out",
  'middleware-factory': "Nest mounts middleware through its adapter's `createMiddlewareFactory`",
  'express-router-stack': 'Express keeps its middleware, in order, in `router.stack`',
  'http-parser': "Node's HTTP server gives each socket a `parser`, whose `onIncoming` takes the requests",
  'response-socket': "Node's ServerResponse writes to any stream that `assignSocket` gives it",
} as const;

export type Assumption = keyof typeof ASSUMPTIONS;

/** Stops the boot unless the check passes. A check that throws has failed, so it may read freely what it expects. */
export function assume(name: Assumption, check: () => boolean): void {
  let cause: unknown;
  try {
    if (check()) return;
  } catch (error) {
    cause = error;
  }
  throw new A2atError(
    'server.unsupported_framework',
    `The assumption "${name}" does not hold: ${ASSUMPTIONS[name]}. ` +
      'Upgrade nestjs-a2at, or go back to the version of the framework that worked',
    { cause },
  );
}
