// The app of `npm run demo:change`, plus a way to approve and news for the driver.
import { Controller, Get, Module, Param, Post } from '@nestjs/common';
import { AGENT_AUTH_PROVIDER, WorkflowRunner, type AuthRequest } from '../../../../../libs/nest/src/public.js';
import { ChangeModule } from '../../../../examples/change-demo/src/change.module.js';
import { serveAsReplica, tellParent } from '../../../local-servers/src/replica-side.js';
import { REPLICA_HEADER, type ReplicaSettings } from '../vocabulary.js';

@Controller('runs/:runId')
class RunsController {
  constructor(private readonly workflows: WorkflowRunner) {}

  @Get()
  async status(@Param('runId') runId: string) {
    return (await (await this.workflows.find(runId))?.status()) ?? {};
  }

  @Post()
  approve(@Param('runId') runId: string) {
    return this.workflows.resume(runId, 'approval', { approved: true });
  }
}

@Module({ controllers: [RunsController] })
class AppModule {}

await serveAsReplica<Pick<ReplicaSettings, 'name' | 'options'>>(
  ({ name, options }) => {
    const applyAuth = ({ headers }: AuthRequest) => void (headers[REPLICA_HEADER] = name);
    const providers = [{ provide: AGENT_AUTH_PROVIDER, useValue: { applyAuth } }];
    return { module: AppModule, imports: [ChangeModule.of(options)], providers };
  },
  (app) =>
    app.get(WorkflowRunner).observe(() => ({ type, data }) => {
      if (type === 'task_status_changed' && data.wakesAt) tellParent('sleeping');
    }),
);
