// A streaming model behind an agent. Set OPENAI_API_KEY and MODEL, and OPENAI_BASE_URL for another service.
import 'reflect-metadata';
import { Inject, Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { IsIn, MaxLength } from 'class-validator';
import OpenAI from 'openai';
import { A2aAgent, A2aSkill, A2atModule, type AgentTask } from '../../../../libs/nest/src/public.js';

const { MODEL = 'gpt-4.1-mini', PORT = 3000 } = process.env;

class TranslateDto {
  @MaxLength(4000) text!: string;
  @IsIn(['English', 'Chinese']) to!: string;
}

@A2aAgent({
  card: { name: 'Assistant', skills: [{ id: 'chat', description: 'Answers, and remembers what was said' }] },
})
class Assistant {
  constructor(@Inject(OpenAI) private readonly openai: OpenAI) {}

  async handle(task: AgentTask) {
    const said = [...(await task.conversation({ limit: 20 })), task.message].filter(({ text }) => text);
    const messages = said.map(({ role, text }) => ({
      role: role === 'agent' ? ('assistant' as const) : role,
      content: text,
    }));
    return this.ask(messages, task);
  }

  @A2aSkill({ id: 'translate', description: 'Translates a text', input: TranslateDto })
  translate({ text, to }: TranslateDto, task: AgentTask) {
    const instruction = { role: 'system', content: `Translate the user's text into ${to}.` } as const;
    return this.ask([instruction, { role: 'user', content: text }], task);
  }

  private ask(messages: OpenAI.ChatCompletionMessageParam[], { signal }: AgentTask) {
    return this.openai.chat.completions.create({ model: MODEL, messages, stream: true }, { signal });
  }
}

@Module({
  imports: [A2atModule.forRoot({ configFile: false })],
  providers: [Assistant, { provide: OpenAI, useFactory: () => new OpenAI() }],
})
class AppModule {}

const app = await NestFactory.create(AppModule, { logger: ['warn', 'error'] });
await app.enableShutdownHooks().listen(PORT, '127.0.0.1');
console.log(`The agent is at ${await app.getUrl()}`);
