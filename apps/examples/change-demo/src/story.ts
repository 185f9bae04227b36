import type { WorkflowEvent } from '../../../../libs/nest/src/public.js';

const EVERY = 100;

/** What is worth telling of an event. */
export function storyOf({ type, data }: WorkflowEvent): string | undefined {
  if (type === 'task_suspended') return `${data.step}: "${data.prompt as string}"`;
  if (type === 'task_status_changed' && data.wakesAt) {
    return `${data.step}: sleeps until ${new Date(data.wakesAt).toISOString()}`;
  }
  if (type === 'step_complete') return `${data.step}: done`;
  if (type !== 'task_response') return undefined;
  const { step, agent, error, retryInMs, itemIndex = 0, undo } = data;
  if (error) return `${step}: ${agent}: ${error}${retryInMs === undefined ? '' : `; tries again in ${retryInMs} ms`}`;
  return (itemIndex + 1) % EVERY === 0 ? `${undo ? 'undo' : step}: reached cell ${itemIndex + 1}` : undefined;
}
