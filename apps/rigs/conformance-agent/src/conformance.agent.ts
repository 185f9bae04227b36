import { setTimeout as delay } from 'node:timers/promises';
import { of } from 'rxjs';
import { A2aAgent, MessageContent, type AgentHandler, type AgentTask } from '../../../../libs/nest/src/public.js';

type Behaviour = AgentHandler['handle'];

const FILE = { filename: 'output.txt', mediaType: 'text/plain' };
const file = () => MessageContent.of({ parts: [{ raw: btoa('tck'), ...FILE }] });

const afterWorking =
  (then: Behaviour): Behaviour =>
  async (task) => {
    await task.progress('Working');
    return then(task);
  };

/** What the TCK expects for each start of a message id. Longer starts come before those that they extend. */
const BEHAVIOURS: Record<string, Behaviour> = {
  'tck-complete-task': () => 'Hello from TCK',
  'tck-artifact-text': () => 'Generated text content',
  'tck-artifact-file-url': () => MessageContent.of({ parts: [{ url: 'https://example.com/output.txt', ...FILE }] }),
  'tck-artifact-file': file,
  'tck-artifact-data': () => ({ key: 'value', count: 42 }),
  'tck-message-response': (task) => task.reply('Direct message response'),
  'tck-input-required': (task) => task.inputRequired(),
  'tck-reject-task': (task) => task.reject('rejected'),
  'tck-stream-001': afterWorking(() => 'Stream hello from TCK'),
  'tck-stream-002': () => undefined,
  'tck-stream-003': afterWorking(() => 'Stream task lifecycle'),
  'tck-stream-ordering-001': afterWorking(() => 'Ordered output'),
  'tck-stream-artifact-text': afterWorking(() => 'Streamed text content'),
  'tck-stream-artifact-file': afterWorking(file),
  'tck-stream-artifact-chunked': afterWorking(() => of('chunk-1 ', 'chunk-2')),
  'test-resubscribe-message-id': afterWorking(({ signal }) => delay(4_000, undefined, { signal })),
};

@A2aAgent({
  card: { name: 'Conformance agent', description: "Behaves as the A2A TCK's scenarios ask" },
  extendedCard: { description: "Behaves as the A2A TCK's scenarios ask, and has an extended card" },
})
export class ConformanceAgent implements AgentHandler {
  handle(task: AgentTask): ReturnType<Behaviour> {
    const found = Object.entries(BEHAVIOURS).find(([start]) => task.message.messageId.startsWith(start));
    return found ? found[1](task) : `Echo: ${task.text}`;
  }
}
