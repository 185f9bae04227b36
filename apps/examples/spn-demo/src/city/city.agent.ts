import {
  A2aAgent,
  A2atContent,
  A2atExtension,
  type AgentHandler,
  type AgentTask,
  type ScenarioTask,
} from '../../../../../libs/nest/src/public.js';
import { AUTHORIZATION_TEMPLATE, DIAGNOSIS_TEMPLATE, RECOVERY_ACTION } from '../vocabulary.js';
import { CityNetwork } from './city-network.js';
import { diagnose } from './diagnose.js';
import { SessionGuard } from './sessions.js';

/** With `accepts`, a task that lacks a required slot is negotiated for before `handle` sees it. */
@A2aAgent({ accepts: DIAGNOSIS_TEMPLATE, guards: [SessionGuard] })
export class CityAgent implements AgentHandler {
  constructor(
    private readonly network: CityNetwork,
    private readonly content: A2atContent,
  ) {}

  async handle(task: ScenarioTask<{ line_name: string; access_port: string }>) {
    const { line_name: line, access_port: portName } = task.slots;
    await task.progress(`Measuring ${portName}`);
    const port = await this.network.measure(portName, task.signal);
    if (!port) return task.fail(`${this.network.data.city} has no port ${portName}`);
    const finding = diagnose(this.network.data, port);
    if (finding.cause) this.network.recoverIfAuthorized(line);
    return finding;
  }

  handleAuthorization(task: AgentTask) {
    const text = task.message.metadata[A2atExtension.authorization];
    const policy = this.content.parseTaskPrompt(typeof text === 'string' ? text : '', AUTHORIZATION_TEMPLATE);
    if (!policy.success || !Object.values(policy.slots).includes(RECOVERY_ACTION)) {
      return task.reject(`The only policy that this agent takes is "${RECOVERY_ACTION}"`);
    }
    this.network.isRecoveryAuthorized = true;
    return `Authorized to ${RECOVERY_ACTION}`;
  }

  handleSubscription() {
    return this.network.recoveries;
  }
}
