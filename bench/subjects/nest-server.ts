// A Nest app as a user writes it.
import 'reflect-metadata';
import { Module, type INestApplication, type LogLevel } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { A2aAgent, A2atModule, type AgentHandler, type AgentTask } from '../../libs/nest/src/public.js';
import { ServedAgents } from '../../libs/nest/src/server/index.js';
import { callContext } from '../../libs/server/src/index.js';
import { fillStore } from './fill.js';
import { AGENT_NAME, CHATTER, CHUNKS, chunkText, PREFIX, PROGRESS_BYTES, QUESTION, TURN, WAIT } from './script.js';

export interface ServerOptions {
  readonly adapter?: 'express' | 'fastify';
  readonly maxStoredTasks?: number;
  readonly storeUrl?: string;
  /** Serves an agent that echoes a data part, in place of the usual one. */
  readonly dataAgent?: 'PlainAgent' | 'SkilledAgent';
  /** Served by Fastify. */
  readonly tls?: { readonly cert: string; readonly key: string };
}

let open: () => void;
const released = new Promise<void>((resolve) => (open = resolve));
let progressBytes = 0;
let app: INestApplication;

@A2aAgent({ card: { name: AGENT_NAME, description: 'Does what the benchmarks ask', version: '1.0.0' } })
class BenchAgent implements AgentHandler {
  private chatterer: AgentTask | undefined;

  handle(task: AgentTask) {
    const { text } = task;
    if (text.startsWith(CHUNKS)) return chunks(Number(text.slice(CHUNKS.length)));
    if (text.startsWith(TURN)) return task.inputRequired(QUESTION);
    if (text === CHATTER) this.chatterer = task;
    if (text === WAIT || text === CHATTER) return released;
    if (this.chatterer) {
      // From bytes, since V8 shares the memory of a padded or repeated string.
      void this.chatterer.progress(Buffer.alloc(PROGRESS_BYTES, text).toString());
      progressBytes += PROGRESS_BYTES;
    }
    return text;
  }
}

// eslint-disable-next-line @typescript-eslint/require-await -- like the peer's agent, it has all its chunks at hand.
async function* chunks(count: number): AsyncGenerator<string> {
  for (let index = 0; index < count; index++) yield chunkText(index);
}

export async function listen(given: ServerOptions): Promise<string> {
  const { adapter = 'express', maxStoredTasks, storeUrl: url, tls, dataAgent } = given;
  const a2at = A2atModule.forRoot({ configFile: false, ignoreEnv: true, server: { maxStoredTasks }, store: { url } });

  const agent = dataAgent ? (await import('./data-agents.js'))[dataAgent] : BenchAgent;

  @Module({ imports: [a2at], providers: [agent] })
  class AppModule {}

  const options = { logger: ['error'] satisfies LogLevel[] };
  if (adapter === 'fastify' || tls) {
    const { FastifyAdapter } = await import('@nestjs/platform-fastify');
    app = await NestFactory.create(AppModule, new FastifyAdapter(tls && { https: tls }), options);
  } else app = await NestFactory.create(AppModule, options);
  await app.listen(0, '127.0.0.1');
  return `${tls ? 'https' : 'http'}://127.0.0.1:${new URL(await app.getUrl()).port}${PREFIX}`;
}

export const fill = (count: number): Promise<void> =>
  fillStore(app.get(ServedAgents).agents[0]!.handler, callContext(), count);

export const release = (): void => open();

export const reportedBytes = (): number => progressBytes;
