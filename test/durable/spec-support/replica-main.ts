// One replica of a small app, in a process of its own. The test steers it over IPC.
import 'reflect-metadata';
import { Inject, Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { firstValueFrom, toArray } from 'rxjs';
import {
  A2aAgent,
  A2atExtension,
  A2atMessages,
  A2atModule,
  MessageContent,
  NegotiationReply,
  RouteDecision,
  TaskResult,
  WorkflowControlPoint,
  WorkflowRunner,
} from '../../../libs/nest/src/public.js';

const tell = (message) => process.connected && process.send(message);
/** What this version of the app's code does differently. */
const { agentName = 'Host', controlPoint, rewrite, windowHasBegun } = JSON.parse(process.argv[3]);

/** Runs the workflow that a message holds as JSON. The text `ask` parks the task until the next message. */
@A2aAgent({ card: { name: agentName, description: 'Runs workflows', version: '1.0.0' } })
class Host {
  constructor(@Inject(WorkflowRunner) private readonly workflows) {}

  async handle(task) {
    if (task.text === 'ask') return task.inputRequired('Which workflow?');
    if (windowHasBegun && !task.resumed) return task.reject('The window has begun');
    const workflow = JSON.parse(rewrite ? task.text.replaceAll(...rewrite) : task.text);
    const result = await this.workflows.run({ task, workflow, controlPoint });
    return result.success ? result.stepOutputs : task.fail(result.errorCode);
  }
}

@WorkflowControlPoint({ name: controlPoint })
class Decisions {
  onItems({ context }) {
    tell({ called: 'onItems' });
    return context;
  }

  onUndo({ item }) {
    return MessageContent.text(item.undo);
  }

  onTask({ instruction, item }) {
    instruction = item?.apply ?? instruction;
    tell({ called: `onTask ${instruction}` });
    return MessageContent.text(instruction).withExtension(A2atExtension.negotiation);
  }

  onSelfTask({ instruction, workflowInput, caller, context }) {
    tell({ called: `onSelfTask ${instruction}` });
    if (instruction === 'approve') return TaskResult.suspend({ key: 'approval', prompt: 'Go on?' });
    if (instruction === 'whoami') return TaskResult.success([caller, context]);
    const results = workflowInput.upstreamResults.flatMap(({ taskResults }) => taskResults);
    return TaskResult.success(results.flatMap(({ outputs }) => outputs));
  }

  onRoute({ condition }) {
    return condition === 'yes' ? RouteDecision.allow() : RouteDecision.deny();
  }

  onInputRequired(question, { task }) {
    tell({ called: `onInputRequired ${task.instruction}` });
    return `${question} 7, for ${task.instruction}`;
  }

  onNegotiation({ received, task }) {
    tell({ called: `onNegotiation ${task.instruction}` });
    return NegotiationReply.send(A2atMessages.reply(received, 'ACCEPT', 'Agreed'));
  }
}

@Module({
  imports: [A2atModule.forRoot({ configFile: false, ignoreEnv: true, ...JSON.parse(process.argv[2]) })],
  providers: [Host, Decisions],
})
class AppModule {}

const line = (text) => tell({ line: String(text) });
const app = await NestFactory.create(AppModule, { logger: { log: line, warn: line, error: line } });
await app.enableShutdownHooks().listen(0, '127.0.0.1');
const workflows = app.get(WorkflowRunner);

const calls = {
  start: async (options) => (await workflows.start(options).started).executionId,
  run: (options) => workflows.run(options),
  result: async (runId, caller) => (await workflows.find(runId, { caller })).result,
  status: async (runId) => (await workflows.find(runId))?.status(),
  events: async (runId) => firstValueFrom((await workflows.find(runId)).events.pipe(toArray())),
  cancel: (runId) => workflows.cancel(runId),
  resume: (runId, key, value, action) => workflows.resume(runId, key, value, action),
  retry: async (runId, options) => (await workflows.retry(runId, options)).runId,
  list: (query) => workflows.list(query),
  audit: (runId) => workflows.audit(runId),
};

process.on('message', ({ id, call, args }) =>
  calls[call](...args).then(
    (value) => tell({ id, value }),
    ({ code, message }) => tell({ id, error: { code, message } }),
  ),
);
process.on('disconnect', () => process.exit(1));
tell({ url: await app.getUrl() });
