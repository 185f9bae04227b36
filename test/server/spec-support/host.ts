import { Module } from '@nestjs/common';
import { A2atModule } from '../../../libs/nest/src/a2at.module.js';
import { ServedAgents } from '../../../libs/nest/src/server/index.js';
import { boot, ISOLATED } from '../../spec-support/boot.js';

/** The module with these `server` settings. It does not wait for tasks when it closes. */
export const a2at = (server = {}) =>
  A2atModule.forRoot({ ...ISOLATED, server: { shutdownGraceSeconds: 0, ...server } });

/** Boots an app that serves agents, for the caller to close. `lines` holds its warnings and errors. */
export async function startHost({
  server,
  module,
  platform,
  fastify,
  setUp,
  override,
  outlivesTest = true,
  ...metadata
}) {
  @Module({ ...metadata, imports: [a2at(server), ...(metadata.imports ?? [])] })
  class AppModule {}

  const lines = [];
  const keep = (line) => lines.push(String(line));
  const logger = { log: () => undefined, warn: keep, error: keep };
  const parts = { root: module ?? AppModule, platform, fastify, setUp, override, logger, outlivesTest };
  const { app, url: origin } = await boot({}, parts);
  const grpcPort = app.get(ServedAgents).agents[0]?.grpcPort;
  return { app, origin, base: `${origin}/a2a/json`, grpcPort, lines, close: () => app.close() };
}

/** Returns a `startHost` with these defaults, whose apps are closed after the test. */
export const bootEach =
  (defaults = {}) =>
  (options = {}) =>
    startHost({ ...defaults, ...options, outlivesTest: false });
