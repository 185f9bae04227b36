// An app that operators work in: a guard that reads a cookie, and callbacks that a subtask's description steers.
import {
  A2atExtension,
  A2atMessages,
  MessageContent,
  NegotiationReply,
  RouteDecision,
  TaskResult,
  WorkflowControlPoint,
} from '../../../libs/nest/src/public.js';

const byCookie = {
  canActivate(context) {
    const request = context.switchToHttp().getRequest();
    const id = /operator=(\w+)/.exec(request.headers.cookie ?? '')?.[1];
    request.user = id && { id };
    return Boolean(id);
  },
};

export const inspector = { enabled: true, actionsEnabled: true, allCallers: true, guards: [byCookie] };

@WorkflowControlPoint()
export class Operations {
  onItems({ context }) {
    return context;
  }

  onTask({ instruction, item, workflowInput }) {
    if (instruction === 'Look up the site') throw new Error('The inventory has no such site');
    const text = item ? `${instruction} ${item}` : `${instruction}: ${workflowInput.runtimeIntent}`;
    return MessageContent.text(text).withExtension(A2atExtension.negotiation);
  }

  onUndo({ item }) {
    return MessageContent.text(`Restore ${item}`);
  }

  onSelfTask({ instruction }) {
    if (!instruction.endsWith('?')) return TaskResult.success([instruction]);
    return TaskResult.suspend({ key: 'approval', prompt: instruction });
  }

  onRoute() {
    return RouteDecision.allow();
  }

  onNegotiation({ received }) {
    return NegotiationReply.send(A2atMessages.reply(received, 'ACCEPT', 'Port 7'));
  }
}

export const local = (name, description, next = []) => ({ name, type: 'SelfLoop', subtasks: [{ description }], next });
export const remote = (name, description, next = []) => ({ name, subtasks: [{ agent: 'Vendor', description }], next });
