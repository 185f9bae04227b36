// The app under test: what a user would write, plus news for the driver.
import { setTimeout as delay } from 'node:timers/promises';
import { Body, Controller, Get, Inject, Module, Param, Post, Put, ServiceUnavailableException } from '@nestjs/common';
import {
  A2aAgent,
  A2atError,
  A2atExtension,
  A2atMessages,
  A2atModule,
  AGENT_AUTH_PROVIDER,
  MessageContent,
  NegotiationReply,
  RouteDecision,
  TaskResult,
  WorkflowControlPoint,
  WorkflowRunner,
  type AgentHandler,
  type AgentTask,
  type AuthRequest,
  type ControlPoint,
  type NegotiationRequest,
  type RouteRequest,
  type TaskRequest,
  type WorkflowDefinition,
} from '../../../../libs/nest/src/public.js';
import { serveAsReplica, tellParent } from '../../local-servers/src/replica-side.js';
import {
  APPROVAL,
  APPROVAL_KEY,
  outputOf,
  REPLICA_HEADER,
  type Order,
  type ReplicaNews,
  type ReplicaSettings,
  type RunOrder,
  type SentOrder,
} from './vocabulary.js';

const tell = tellParent<ReplicaNews>;

/** Time for the driver's signal to land between a checkpoint and its send. */
const BEFORE_SEND_MS = 30;
/** `<workflow> <agent>` for each task that has its content and has yet to go out. */
const unsent = new Set<string>();

const VERSION = Symbol('version');

/** Each version gives the workflow another id, and every other one renames its steps too. */
function asWrittenIn(version: number, workflow: WorkflowDefinition): WorkflowDefinition {
  const text = JSON.stringify({ ...workflow, id: `${workflow.id}@${version}` });
  return JSON.parse(version % 2 === 0 ? text.replaceAll(/"s(\d+)"/g, '"step $1"') : text) as WorkflowDefinition;
}

@A2aAgent({ card: { name: 'Chaos Host', description: 'Runs the workflow that a message holds', version: '1.0.0' } })
class Host implements AgentHandler {
  constructor(
    private readonly workflows: WorkflowRunner,
    @Inject(VERSION) private readonly version: number,
  ) {}

  async handle(task: AgentTask) {
    const order = JSON.parse(task.text) as RunOrder;
    const workflow = asWrittenIn(this.version, order.workflow);
    const result = await this.workflows.run({ task, ...order, workflow, context: order.workflow.id });
    return result.success ? result.stepOutputs : task.fail(result.errorCode);
  }
}

@Controller('runs/:runId')
class RunsController {
  constructor(private readonly workflows: WorkflowRunner) {}

  @Put()
  start(@Param('runId') runId: string, @Body() order: RunOrder) {
    return answer(async () => void (await this.workflows.start({ runId, ...order, context: runId }).started));
  }

  @Get()
  result(@Param('runId') runId: string) {
    return answer(async () => (await (await this.workflows.find(runId))?.status())?.result);
  }

  @Post('approve')
  approve(@Param('runId') runId: string) {
    return answer(() => this.workflows.resume(runId, APPROVAL_KEY, APPROVAL));
  }

  @Post('cancel')
  cancel(@Param('runId') runId: string) {
    return answer(() => this.workflows.cancel(runId));
  }
}

async function answer(work: () => Promise<unknown>): Promise<object> {
  try {
    return { value: await work() };
  } catch (error) {
    if (!A2atError.is(error)) throw error;
    if (['server.unavailable', 'workflow.closed'].includes(error.code)) throw new ServiceUnavailableException();
    return { refusal: error.code };
  }
}

function orderOf({ input, workflowInput }: TaskRequest): SentOrder {
  const results = workflowInput.upstreamResults.flatMap(({ taskResults }) => taskResults);
  return {
    ...(input as { data: unknown } as { data: Order }).data,
    upstream: results.flatMap(({ outputs }) => outputs),
  };
}

@WorkflowControlPoint()
class Decisions implements ControlPoint {
  onTask(request: TaskRequest) {
    unsent.add(`${request.context as string} ${request.agentName}`);
    return MessageContent.text(JSON.stringify(orderOf(request))).withExtension(A2atExtension.negotiation);
  }

  async onSelfTask(request: TaskRequest) {
    const { label, action, ms, upstream } = orderOf(request);
    tell({ kind: 'moment', moment: 'in a local step' });
    await delay(ms);
    if (action === 'suspend') return TaskResult.suspend({ key: APPROVAL_KEY, prompt: label });
    return TaskResult.success([outputOf(label, upstream)]);
  }

  onRoute({ condition }: RouteRequest) {
    return condition === 'open' ? RouteDecision.allow() : RouteDecision.deny();
  }

  onNegotiation({ received, task, previousExchanges }: NegotiationRequest) {
    unsent.add(`${task.context as string} ${task.agentName}`);
    const text = `${task.instruction} reply ${previousExchanges.length + 1}`;
    return NegotiationReply.send(A2atMessages.reply(received, 'ACCEPT', text));
  }
}

const namingReplica = (name: string) => ({
  async applyAuth({ headers, agent, context }: AuthRequest) {
    headers[REPLICA_HEADER] = name;
    if (!unsent.delete(`${context as string} ${agent}`)) return;
    tell({ kind: 'moment', moment: 'before a send' });
    await delay(BEFORE_SEND_MS);
  },
});

@Module({ controllers: [RunsController], providers: [Host, Decisions] })
class AppModule {}

await serveAsReplica<ReplicaSettings>(
  ({ name, version, options }) => ({
    module: AppModule,
    imports: [A2atModule.forRoot({ configFile: false, ignoreEnv: true, ...options })],
    providers: [
      { provide: AGENT_AUTH_PROVIDER, useValue: namingReplica(name) },
      { provide: VERSION, useValue: version },
    ],
  }),
  (app) =>
    app.get(WorkflowRunner).observe(({ workflow, runId, executionId }) => {
      const run = { workflowId: workflow.id.replace(/@.*/, ''), runId, executionId };
      tell({ kind: 'executing', ...run, at: Date.now() });
      return ({ type }) => {
        if (type === 'task_suspended') tell({ kind: 'waiting', ...run, at: Date.now() });
        if (type === 'close') tell({ kind: 'ended', ...run, at: Date.now() });
      };
    }),
);
