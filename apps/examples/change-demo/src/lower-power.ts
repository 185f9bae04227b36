// With lower-power.yaml, this is all of the change.
import {
  MessageContent,
  OnNotification,
  RouteDecision,
  TaskResult,
  WorkflowControlPoint,
  WorkflowRunner,
  type ControlPoint,
  type ItemsRequest,
  type NotificationDelivery,
  type RouteRequest,
  type TaskRequest,
  type UndoRequest,
} from '../../../../libs/nest/src/public.js';
import { Calendar, type Alarm, type Cell } from './vocabulary.js';

@WorkflowControlPoint()
export class LowerPower implements ControlPoint {
  constructor(
    private readonly workflows: WorkflowRunner,
    private readonly calendar: Calendar,
  ) {}

  @OnNotification({ agent: 'Assurance', content: 'Report areas that waste energy' })
  async onAlarm({ data }: NotificationDelivery) {
    for (const alarm of data as Alarm[]) {
      // However often an alarm comes, its id starts one run.
      await this.workflows.start({ workflow: 'lower-power', runId: alarm.id, context: alarm }).started;
    }
  }

  onSelfTask({ stepName, context }: TaskRequest) {
    if (stepName === 'window') return TaskResult.sleepUntil(this.calendar.nextNight());
    const prompt = `Lower the power in ${(context as Alarm).area} tonight?`;
    return TaskResult.suspend({ key: 'approval', prompt, onTimeout: { approved: false } });
  }

  onRoute({ currentResults }: RouteRequest) {
    const answer = currentResults[0]?.outputs[0] as { approved?: boolean } | null;
    return answer?.approved === true ? RouteDecision.allow() : RouteDecision.deny();
  }

  onItems({ workflowInput }: ItemsRequest) {
    const [plan] = workflowInput.upstreamResults;
    return (plan?.taskResults[0]?.outputs[0] as { cells: Cell[] }).cells;
  }

  onTask({ instruction, item, context }: TaskRequest) {
    const cell = item as Cell | undefined;
    const data = cell ? { cell: cell.id, dbm: cell.dbm - 3 } : { area: (context as Alarm).area };
    return MessageContent.of({ parts: [{ text: instruction }, { data }] });
  }

  /** It sets the old value, and does not add 3 dB, so it is right where the outcome is unknown too. */
  onUndo({ item }: UndoRequest) {
    const { id, dbm } = item as Cell;
    return MessageContent.of({ parts: [{ text: 'Restore the power' }, { data: { cell: id, dbm } }] });
  }
}
