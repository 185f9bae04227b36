// A replica whose alarms start runs. The first call for the alarm `hang` never returns, after it has started its run.
import 'reflect-metadata';
import { Inject, Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { A2atModule, OnNotification, WorkflowRunner } from '../../../libs/nest/src/public.js';

const tell = (message) => process.connected && process.send(message);

class Watch {
  constructor(@Inject(WorkflowRunner) private readonly workflows) {}

  @OnNotification({ agent: 'Alarms', content: 'Link faults' })
  async onAlarm({ id, text, attempt }) {
    const { executionId } = await this.workflows.start({ runId: text, workflow: { steps: [{ name: 'note' }] } })
      .started;
    tell({ called: { id, text, attempt, executionId } });
    if (text === 'hang' && attempt === 1) await new Promise(() => undefined);
  }
}

const root = A2atModule.forRoot({ configFile: false, ignoreEnv: true, ...JSON.parse(process.argv[2]) });
@Module({ imports: [root], providers: [Watch] })
class AlarmModule {}

const line = (text) => tell({ line: String(text) });
const app = await NestFactory.createApplicationContext(AlarmModule, { logger: { log: line, warn: line, error: line } });
app.enableShutdownHooks();
process.on('disconnect', () => process.exit(1));
tell({ url: 'none' });
