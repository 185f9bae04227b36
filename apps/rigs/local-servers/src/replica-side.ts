import { once } from 'node:events';
import type { DynamicModule, INestApplication } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';

export type FromReplica<News> =
  | { readonly kind: 'loaded' }
  | { readonly kind: 'listening'; readonly url: string }
  | { readonly kind: 'log'; readonly level: string; readonly line: string }
  | { readonly kind: 'news'; readonly news: News };

const NEST_START_UP = ['NestFactory', 'InstanceLoader', 'RoutesResolver', 'RouterExplorer', 'NestApplication'];

function send(message: FromReplica<unknown>): void {
  if (process.connected) process.send?.(message);
}

/** Gives the value to the parent's `onNews`. */
export function tellParent<News>(news: News): void {
  send({ kind: 'news', news });
}

const logAt = (level: string) => (line: unknown, context: unknown) => {
  if (!NEST_START_UP.includes(String(context))) send({ kind: 'log', level, line: String(line) });
};

/** The child's half of `ReplicaProcess`. `prepare` runs before the app starts, and so before it adopts any run. */
export async function serveAsReplica<Settings>(
  moduleFor: (settings: Settings) => DynamicModule,
  prepare: (app: INestApplication) => void,
): Promise<void> {
  process.on('disconnect', () => process.exit(1));
  const received = once(process, 'message');
  send({ kind: 'loaded' });
  const [settings] = (await received) as [Settings];
  const logger = { log: logAt('info'), warn: logAt('warn'), error: logAt('error') };
  const app = await NestFactory.create(moduleFor(settings), { logger, abortOnError: false });
  prepare(app);
  await app.enableShutdownHooks().listen(0, '127.0.0.1');
  send({ kind: 'listening', url: await app.getUrl() });
}
