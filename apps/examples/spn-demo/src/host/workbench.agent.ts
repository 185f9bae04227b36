import { A2aAgent, WorkflowRunner, type AgentHandler, type AgentTask } from '../../../../../libs/nest/src/public.js';
import { Inventory } from './inventory.js';

/** Takes a fault report, has the center find the workflow for it, and answers with what the host's own steps gave. */
@A2aAgent()
export class Workbench implements AgentHandler {
  constructor(
    private readonly workflows: WorkflowRunner,
    private readonly inventory: Inventory,
  ) {}

  async handle(task: AgentTask) {
    const line = this.inventory.lineNamedIn(task.text);
    if (!line) return task.reject(`Name one of these lines in the report: ${this.inventory.lineNames.join(', ')}`);

    const { success, history } = await this.workflows.run({ task, context: { line } });
    if (!success) {
      const failures = history
        .filter(({ status }) => status === 'failed')
        .map(({ step, errorCode }) => `${step}: ${errorCode}`);
      return task.fail(['The diagnosis did not finish', ...failures].join('; '));
    }
    const own = history.filter(({ agent }) => !this.inventory.agents.includes(agent));
    const [verdict, ticket] = own.flatMap(({ outputs }) => outputs);
    return { ...(verdict as object), ticket };
  }
}
