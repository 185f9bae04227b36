import { log, type A2atLogger } from '../../platform/src/index.js';

const CARD = ['signal', 'timeoutMs'];
const CALL = [...CARD, 'caller', 'context'];
const FOLLOW = [...CALL, 'onEvent'];
const MESSAGE = [...FOLLOW, 'skill', 'metadata', 'acceptedOutputModes'];
const TURN = [...MESSAGE, 'onNegotiation', 'onInputRequired', 'onAuthRequired'];

const OPTIONS = {
  getAgentCard: CALL,
  getExtendedAgentCard: CALL,
  getTask: CALL,
  cancelTask: CALL,
  listTasks: [...CALL, 'contextId', 'state', 'pageSize', 'pageToken', 'includeArtifacts'],
  subscribeToTask: FOLLOW,
  sendAuthorization: FOLLOW,
  sendTask: [...TURN, 'contextId'],
  startTask: [...MESSAGE, 'contextId', 'push'],
  conversation: [...TURN, 'contextId', 'taskId'],
  'conversation.send': TURN,
  tools: [...TURN.filter((name) => name !== 'skill'), 'agents'],
};
/** Options that only the workflow engine gives. Warnings leave them out of the list of known options. */
const INTERNAL = ['correlation', 'journal', 'onNoTask', 'skillHint'];
const MAX_WARNINGS = 100;

export type Method = keyof typeof OPTIONS;

/** Leaves out the options that a method does not know, and warns of each once. */
export class OptionFilter {
  private readonly reported = new Set<string>();

  constructor(private readonly logger: A2atLogger) {}

  known<T extends object>(method: Method, options: T): T {
    const known = OPTIONS[method];
    const unknown = Object.keys(options).filter((name) => !known.includes(name) && !INTERNAL.includes(name));
    if (unknown.length === 0) return options;
    const rest = { ...options } as Record<string, unknown>;
    for (const option of unknown) {
      if (rest[option] !== undefined && this.isFirst(`${method} ${option}`)) {
        log(this.logger, 'warn', 'UNKNOWN_OPTION', { method, option, known });
      }
      delete rest[option];
    }
    return rest as T;
  }

  private isFirst(warning: string): boolean {
    return this.reported.size < MAX_WARNINGS && !this.reported.has(warning) && !!this.reported.add(warning);
  }
}
