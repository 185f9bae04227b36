import 'reflect-metadata';
import { Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { A2atModule, RegistryClient } from '../../../libs/nest/src/public.js';
import { IncidentAgent } from './incident.agent.js';
import { cardAt, subscribe } from './subscriber.js';

const { A2AT_REGISTRY_URL, REGISTRY_API_TOKEN, A2AT_LLM_MODEL, A2AT_LLM_BASE_URL, A2AT_LLM_API_KEY } = process.env;
const registry = A2AT_REGISTRY_URL ? { url: A2AT_REGISTRY_URL, apiToken: REGISTRY_API_TOKEN } : undefined;
const llm = { model: A2AT_LLM_MODEL, baseUrl: A2AT_LLM_BASE_URL, apiKey: A2AT_LLM_API_KEY };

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
  // `registry.register` would do this in the background, but the subscriber looks the card up at once.
  if (registry) await app.get(RegistryClient).publish(await cardAt(agentUrl));
  await subscribe({ agentUrl, registry, llm, print: console.log });
} finally {
  await app.close();
}
