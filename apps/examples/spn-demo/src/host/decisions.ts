import { Logger } from '@nestjs/common';
import {
  A2atContent,
  A2atExtension,
  A2atMessages,
  BusinessFailure,
  NegotiationReply,
  RouteDecision,
  TaskResult,
  WorkflowControlPoint,
  type ControlPoint,
  type NegotiationRequest,
  type RouteRequest,
  type RunRequest,
  type TaskExecutionResult,
  type TaskRequest,
} from '../../../../../libs/nest/src/public.js';
import { DIAGNOSIS_TEMPLATE, type Finding, type Verdict } from '../vocabulary.js';
import { Inventory } from './inventory.js';
import { verdictOf } from './verdict.js';

const lineOf = ({ context }: RunRequest) => (context as { line: string }).line;
const outputsOf = <T>(results: readonly TaskExecutionResult[]) => results.flatMap(({ outputs }) => outputs as T[]);

/** All that the host writes and decides. The engine does the rest. */
@WorkflowControlPoint()
export class Decisions implements ControlPoint {
  private readonly logger = new Logger('host');

  constructor(
    private readonly content: A2atContent,
    private readonly inventory: Inventory,
  ) {}

  async onTask(request: TaskRequest) {
    const prompt = this.content.hasLlm ? await this.promptFromText(request) : this.promptFromData(request);
    return A2atMessages.from(prompt).withExtension(A2atExtension.negotiation);
  }

  onNegotiation(request: NegotiationRequest) {
    const proposal = this.content.parseNegotiation(request.received);
    const asked = proposal.success && 'items' in proposal.content ? (proposal.content.items ?? []) : [];
    const port = this.inventory.portOf(lineOf(request), request.agentName);
    const [item, ...others] = asked;
    if (!port || !item || others.length > 0 || !/port|端口/i.test(item.name)) {
      return NegotiationReply.stop('manual.required', 'The agent asks for something other than the access port');
    }
    this.logger.log(`${request.agentName} asks for ${item.name}; the inventory says ${port}`);
    const items = [{ name: item.name, value: port }];
    return NegotiationReply.send(this.content.replyTo(request.received, { conclusion: 'ACCEPT', items }));
  }

  onSelfTask(request: TaskRequest) {
    const line = lineOf(request);
    if (request.skill === 'backbone-ticket') return TaskResult.success([`Backbone team: please trace ${line}`]);
    const upstream = request.workflowInput.upstreamResults.flatMap(({ taskResults }) => taskResults);
    return TaskResult.success([verdictOf(line, outputsOf<Finding>(upstream))]);
  }

  onRoute({ condition, currentResults }: RouteRequest) {
    const isFound = outputsOf<Verdict>(currentResults).some(({ faultyCities }) => faultyCities.length > 0);
    const state = isFound ? 'cause found' : 'no cause found';
    if (!condition.endsWith('cause found')) throw new BusinessFailure('route.unknown', `Cannot judge "${condition}"`);
    return condition === state ? RouteDecision.allow(state) : RouteDecision.deny(state);
  }

  // A city is told only what the report says. One whose port the report leaves out asks for it.
  private promptFromData(request: TaskRequest) {
    const slots = {
      line_name: lineOf(request),
      fault_symptom: request.workflowInput.runtimeIntent,
      access_port: this.reportedPort(request),
    };
    return this.content.renderPrompt(DIAGNOSIS_TEMPLATE, slots, { allowMissing: true });
  }

  private async promptFromText(request: TaskRequest) {
    const port = this.reportedPort(request);
    const note = port
      ? `The access port at this end is ${port}.`
      : 'The access port at this end is not known; leave it blank.';
    const text = `Diagnose a fault on an SPN private line. ${note} The report: ${request.workflowInput.runtimeIntent}`;
    const result = await this.content.generateTaskPrompt(text, { signal: request.signal });
    if (!result.success) throw new BusinessFailure(result.failure.code, result.failure.message);
    return result.content;
  }

  private reportedPort(request: TaskRequest): string | undefined {
    const port = this.inventory.portOf(lineOf(request), request.agentName);
    return port && request.workflowInput.runtimeIntent.includes(port) ? port : undefined;
  }
}
