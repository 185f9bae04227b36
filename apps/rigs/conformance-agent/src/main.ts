// The agent that the A2A TCK runs against, on loopback. Usage: main.ts [http port] [grpc port]
import 'reflect-metadata';
import { Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { A2atModule } from '../../../../libs/nest/src/public.js';
import { ConformanceAgent } from './conformance.agent.js';

const LOOPBACK = '127.0.0.1';
const [httpPort = 41_300, grpcPort = httpPort + 1] = process.argv.slice(2).map(Number);

@Module({
  imports: [
    A2atModule.forRoot({
      configFile: false,
      server: {
        shutdownGraceSeconds: 0,
        // The TCK sends one message id many times, and expects a new task each time.
        deduplicateMessages: false,
        // The TCK names no version when it fetches the card, and refuses the fields of 0.3.
        legacyCardEnabled: false,
        grpc: { enabled: true, host: LOOPBACK, port: grpcPort },
        pushNotifications: { enabled: true, allowedTargets: [LOOPBACK] },
      },
    }),
  ],
  providers: [ConformanceAgent],
})
class ConformanceModule {}

const app = await NestFactory.create(ConformanceModule, { logger: ['warn', 'error'] });
await app.enableShutdownHooks().listen(httpPort, LOOPBACK);
console.log(`The conformance agent is at ${await app.getUrl()}`);
