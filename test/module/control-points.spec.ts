import { Injectable, Scope } from '@nestjs/common';
import {
  A2aAgent,
  EngineClient,
  MessageContent,
  TaskResult,
  WorkflowControlPoint,
  WorkflowRunner,
} from '../../libs/nest/src/public.js';
import { ScriptedAgent } from '../../libs/testing/src/public.js';
import { boot, featureModule, oneStep } from '../spec-support/boot.js';
import { closing } from '../spec-support/closing.js';
import { scratchFolder } from '../spec-support/scratch.js';
import { until } from '../spec-support/waiting.js';

@Injectable()
class Greetings {
  for(name) {
    return `Hello, ${name}`;
  }
}

@WorkflowControlPoint()
class Decisions {
  constructor(
    private readonly greetings: Greetings,
    readonly runner: WorkflowRunner,
  ) {}

  onTask({ agentName }) {
    return MessageContent.text(this.greetings.for(agentName));
  }
}

@WorkflowControlPoint({ name: 'curt' })
class Curt {
  onTask() {
    return MessageContent.text('Hi');
  }
}

const folder = scratchFolder();

it('a control point gets its dependencies, the runner among them, and a run picks one by name', async () => {
  const agent = await closing(ScriptedAgent.start({ name: 'City' }));
  const workflow = { localEnabled: true, localPath: folder.write('one-step.json', JSON.stringify(oneStep('City'))) };
  const imports = [
    featureModule(Decisions, Greetings),
    featureModule({ provide: 'made', useFactory: () => new Curt() }),
  ];
  const { app } = await boot({ agents: { cards: [agent.url] }, workflow }, { imports });
  const answer = async (controlPoint) =>
    (await app.get(Decisions).runner.run({ workflow: 'one-step', controlPoint })).stepOutputs.ask;
  expect(await answer()).toEqual({ 'Say hello': ['Hello, City'] });
  expect(await answer('curt')).toEqual({ 'Say hello': ['Hi'] });
});

describe('a wrong control point stops the boot by name', () => {
  @WorkflowControlPoint()
  class Empty {}
  @WorkflowControlPoint({ name: 'curt' })
  class AlsoCurt extends Curt {}

  it.each([
    [[Empty], 'Empty is no control point'],
    [[Curt, AlsoCurt], 'AlsoCurt and Curt are both the control point "curt"'],
    [[Decisions, { provide: Greetings, useClass: Greetings, scope: Scope.REQUEST }], 'Decisions must be a singleton'],
  ])('case %#', (providers, message) => expect(boot({}, { providers })).rejects.toThrow(message));
});

describe('closing the app', () => {
  it("lets a run end within the grace period, before the app's providers are destroyed", async () => {
    let finish;
    @WorkflowControlPoint()
    class Slow {
      database = 'open';

      onSelfTask() {
        return new Promise((resolve) => (finish = () => resolve(TaskResult.success([this.database]))));
      }

      onModuleDestroy() {
        this.database = 'closed';
      }
    }
    const { app } = await boot({}, { providers: [Slow] });
    const runner = app.get(WorkflowRunner);
    const { result } = runner.start({ workflow: { steps: [{ name: 'a', type: 'SelfLoop', subtasks: [{}] }] } });
    await until(() => finish);
    const closed = app.close();
    const isRefused = (error) => error.code === 'workflow.closed';
    await until(() => runner.run({ workflow: { steps: [{ name: 'empty' }] } }).then(() => false, isRefused));
    finish();
    await closed;
    expect((await result).history).toMatchObject([{ outputs: ['open'] }]);
  });

  it('cancels the remote task of a run that outlasts it, and leaves no connection', async () => {
    const agent = await closing(ScriptedAgent.start({ name: 'City', script: (task) => task.untilCancelled() }));
    const { app } = await boot(
      { agents: { cards: [agent.url] }, server: { shutdownGraceSeconds: 0 } },
      { providers: [Curt] },
    );
    const { result } = app.get(WorkflowRunner).start({ workflow: oneStep('City') });
    await until(() => agent.tasks.length > 0);
    await app.close();
    expect(await result).toMatchObject({ success: false, errorCode: 'app.shutdown' });
    expect(agent.tasks[0].state).toBe('TASK_STATE_CANCELED');
    await until(() => agent.connections === 0);
  });
});

it('tells the caller of a host that is at its limit of runs to try again', async () => {
  const workflow = { name: 'wait', steps: [{ name: 'a', type: 'SelfLoop', subtasks: [{ description: 'wait' }] }] };
  @A2aAgent({ card: { name: 'Host' } })
  @WorkflowControlPoint()
  class Host {
    constructor(private readonly workflows: WorkflowRunner) {}

    onSelfTask = () => TaskResult.suspend({ key: 'approval' });

    async handle(task) {
      await this.workflows.start({ task, workflow });
      await this.workflows.run({ task, workflow });
    }
  }
  const options = { workflow: { maxLiveRuns: 1 }, server: { shutdownGraceSeconds: 0 } };
  const { url } = await boot(options, { providers: [Host] });
  const client = await closing(new EngineClient({ cards: [url] }));
  const { taskId } = await client.sendTask('Host', MessageContent.text('go'));
  const { status } = await (await fetch(`${url}/a2a/json/tasks/${taskId}`)).json();
  expect(status).toMatchObject({ state: 'TASK_STATE_FAILED', message: { metadata: { errorCode: 'workflow.busy' } } });
});
