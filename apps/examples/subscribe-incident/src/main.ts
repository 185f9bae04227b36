import 'reflect-metadata';
import { Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { A2atContent, A2atModule, RegistryClient } from '../../../../libs/nest/src/public.js';
import { IncidentAgent } from './incident.agent.js';
import { cardAt, subscribe } from './subscriber.js';

@Module({
  imports: [
    A2atModule.forRoot({
      configFile: false,
      server: { cardAtRoot: true },
      content: { language: 'en-US' },
    }),
  ],
  providers: [IncidentAgent],
})
class AgentModule {}

const app = await NestFactory.create(AgentModule, { logger: ['warn', 'error'] });
try {
  await app.listen(0, '127.0.0.1');
  const agentUrl = await app.getUrl();
  const registry = process.env.A2AT_REGISTRY_URL ? app.get(RegistryClient) : undefined;
  // `registry.register` would do this in the background, but the subscriber looks the card up at once.
  await registry?.publish(await cardAt(agentUrl));
  await subscribe({ agentUrl, registry, content: app.get(A2atContent), print: console.log });
} finally {
  await app.close();
}
