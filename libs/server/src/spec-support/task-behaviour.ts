import { conversationBehaviour } from './conversation-behaviour.js';
import { executorBehaviour } from './executor-behaviour.js';
import { extensionsBehaviour } from './extensions-behaviour.js';
import { servers } from './harness.js';
import { lifecycleBehaviour } from './lifecycle-behaviour.js';
import { pushBehaviour } from './push-behaviour.js';
import { resultsBehaviour } from './results-behaviour.js';

/** What an agent does wherever its tasks are kept. `store` gives the options for a new, empty store. */
export function taskBehaviour(store: () => object | Promise<object>) {
  const serveOnStore = servers(store);
  resultsBehaviour(serveOnStore);
  conversationBehaviour(serveOnStore);
  lifecycleBehaviour(serveOnStore);
  extensionsBehaviour(serveOnStore);
  executorBehaviour(serveOnStore);
  pushBehaviour(serveOnStore);
}
