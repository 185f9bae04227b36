// The app under load: one agent with default settings, which does what a message's first word says.
import type { IncomingMessage, Server } from 'node:http';
import { Controller, Get, Module } from '@nestjs/common';
import {
  A2aAgent,
  A2atError,
  A2atModule,
  DefaultControlPoint,
  MessageContent,
  parseAgentCard,
  parseWorkflow,
  WorkflowControlPoint,
  WorkflowRunner,
  type AgentHandler,
  type AgentTask,
  type TaskRequest,
} from '../../../../libs/nest/src/public.js';
import { memoryBudget } from '../../../../libs/platform/src/index.js';
import { serveAsReplica } from '../../local-servers/src/replica-side.js';
import { times } from './documents.js';

export interface AppSettings {
  readonly storeUrl: string | undefined;
  readonly remoteUrl: string;
  readonly grpcPort: number;
}

export interface Gauges {
  readonly liveBytes: number;
  readonly heapBytes: number;
  readonly peakResidentBytes: number;
}

@A2aAgent({ card: { name: 'Loaded', description: 'Takes what the load script sends', version: '1.0.0' } })
class LoadedAgent implements AgentHandler {
  constructor(private readonly workflows: WorkflowRunner) {}

  async handle(task: AgentTask) {
    const command = /^\w{1,10}(?= |$)/.exec(task.text)?.[0] ?? '';
    const rest = task.text.slice(command.length + 1);
    if (command === 'park') return task.inputRequired('Which port?');
    if (command === 'read') return [parseAgentCard, parseWorkflow].map((parse) => codeOf(() => parse(rest))).join();
    if (command === 'call') return this.call(rest);
    if (command === 'chain') return this.chain(Number(rest));
    if (command !== 'chatter') return task.text || { data: task.message.parts[0]?.data };
    for (let count = 0; count < Number(rest); count++)
      await task.progress(Buffer.alloc(320_000, `${count} `).toString());
    return 'done';
  }

  private async call(description: string): Promise<string> {
    const workflow = { name: 'Call', steps: [{ name: 'call', subtasks: [{ agent: 'Remote', description }] }] };
    const { success, history } = await this.workflows.run({ workflow, context: description });
    return success ? 'ok' : String(history[0]?.errorCode);
  }

  private async chain(length: number): Promise<string> {
    const steps = times(length, (index) => ({
      name: `s${index}`,
      subtasks: [{ agent: 'Remote', description: 'Report' }],
      next: index + 1 < length ? [{ step: `s${index + 1}` }] : [],
    }));
    const result = await this.workflows.run({ workflow: { name: 'Chain', steps }, context: 'report 1' });
    return result.success
      ? 'ok'
      : String(result.history.find(({ errorCode }) => errorCode)?.errorCode ?? result.errorCode);
  }
}

function codeOf(read: () => unknown): string {
  try {
    read();
    return 'ok';
  } catch (error) {
    if (A2atError.is(error)) return error.code;
    throw error;
  }
}

@WorkflowControlPoint()
class Forwarder extends DefaultControlPoint {
  constructor() {
    super();
  }

  override onTask({ context }: TaskRequest): MessageContent {
    return MessageContent.text(context as string);
  }
}

@Controller('gauges')
class GaugesController {
  @Get()
  read(): Gauges {
    globalThis.gc?.();
    const heapBytes = process.memoryUsage().heapUsed;
    return { liveBytes: memoryBudget.liveBytes, heapBytes, peakResidentBytes: process.resourceUsage().maxRSS * 1024 };
  }
}

@Module({ providers: [LoadedAgent, Forwarder], controllers: [GaugesController] })
class AppModule {}

await serveAsReplica(
  ({ storeUrl, remoteUrl, grpcPort }: AppSettings) => ({
    module: AppModule,
    imports: [
      A2atModule.forRoot({
        configFile: false,
        ignoreEnv: true,
        store: { url: storeUrl },
        agents: { cards: [remoteUrl] },
        server: {
          grpc: { enabled: true, host: '127.0.0.1', port: grpcPort },
          pushNotifications: { enabled: true, allowedTargets: ['127.0.0.1'] },
        },
      }),
    ],
  }),
  (app) => {
    // After a stall, Node runs this timer before it reads, and so resets a connection on which a request waits.
    (app.getHttpServer() as Server).keepAliveTimeout = 120_000;
    app.use((request: IncomingMessage & { user?: object }, _response: unknown, next: () => void) => {
      const id = request.headers['x-caller'];
      if (id) request.user = { id };
      next();
    });
  },
);
