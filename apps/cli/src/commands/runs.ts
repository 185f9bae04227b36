import type { AuditEntry, RunPage, RunSummary } from '../../../../libs/engine/src/index.js';
import type { RunView } from '../../../../libs/inspector/src/views.js';
import { A2atError, jsonOf } from '../../../../libs/protocol/src/index.js';
import { RunsClient, type ConsoleFlags } from '../runs-client.js';
import { oneLine, usageError, type Session } from '../session.js';
import { progressLineOf } from './run.js';

interface ListFlags {
  readonly state?: string;
  readonly waiting?: boolean;
  readonly workflow?: string;
  readonly since?: string;
  readonly text?: string;
  readonly caller?: string;
  readonly tenant?: string;
  readonly limit: number;
}

const MAX_PAGE_SIZE = 200;
const INTENT_WIDTH = 80;
const UNIT_MS = { m: 60_000, h: 3_600_000, d: 86_400_000 };

export async function withRuns(
  session: Session,
  url: string,
  flags: ConsoleFlags,
  work: (runs: Runs) => Promise<void>,
): Promise<boolean> {
  const client = new RunsClient(session, url, flags);
  await work(new Runs(session, client)).finally(() => client.close());
  return true;
}

export class Runs {
  constructor(
    private readonly session: Session,
    private readonly client: RunsClient,
  ) {}

  async list({ state, waiting, workflow, since, text, caller, tenant, limit }: ListFlags): Promise<void> {
    if (tenant !== undefined && caller === undefined) throw usageError('--tenant needs --caller');
    const filters = { state, waiting, workflow, text, caller, tenant, since: since && timeOf(since) };
    let [count, pageToken] = [0, undefined as string | undefined];
    do {
      const pageSize = Math.min(limit - count, MAX_PAGE_SIZE);
      const page = await this.client.call<RunPage>('runs', { ...filters, pageSize, pageToken });
      for (const run of page.runs) {
        this.session.emit(run);
        this.session.print(listLineOf(run));
      }
      count += page.runs.length;
      pageToken = page.runs.length > 0 ? page.nextPageToken : undefined;
    } while (pageToken && count < limit);
    if (pageToken) this.session.warn('There are more runs; raise --limit');
    if (count === 0) this.session.progress('No runs');
  }

  async show(id: string): Promise<void> {
    const run = await this.client.call<RunView>('run', { id });
    const { audit } = await this.client.call<{ audit: AuditEntry[] }>('run/audit', { id: run.executionId });
    this.session.emit({ ...run, audit });
    const rows = [
      ['run', run.runId],
      ['workflow', run.workflow.name],
      ['intent', run.intent],
      ['caller', run.caller.id],
      ['state', run.state],
      ['error', run.errorCode && `${run.error} [${run.errorCode}]`],
      ['needs', run.missingControlPoint],
      ...run.waiting.map((wait) => ['waiting', `${waitText(wait)}: ${JSON.stringify(wait.prompt)}`]),
      ...run.unknown.map(({ taskId, step, agent }) => ['unknown', `${taskId}: ${step}: ${agent}`]),
      ...run.steps.map(({ name, state, items }) => [
        'step',
        `${name}: ${state} ${items ? `${items.done}/${items.total}` : ''}`,
      ]),
      ...audit.map((entry) => ['audit', auditLineOf(entry)]),
    ];
    for (const [label, text] of rows) if (text) this.session.print(`${label!.padEnd(9)} ${oneLine(text)}`);
  }

  async follow(id: string): Promise<void> {
    const { executionId, startedAt } = await this.client.call<RunView>('run', { id });
    let result: { success: boolean; error?: string; errorCode?: string } = { success: false };
    await this.client.follow(executionId, (event) => {
      this.session.emit(event);
      if (event.type === 'complete') result = { success: true };
      if (event.type === 'error') result = { success: false, error: event.data.error, errorCode: event.data.errorCode };
      const line =
        event.type === 'task_suspended'
          ? `${event.data.step}: waits for ${waitText(event.data)}`
          : progressLineOf(event);
      if (line) this.session.progress(`[${(event.timestamp - startedAt / 1000).toFixed(1)}s] ${line}`);
    });
    this.session.emit({ type: 'result', executionId, ...result });
    if (!result.success)
      throw new A2atError(result.errorCode ?? 'workflow.execution_failed', result.error ?? 'The run failed');
    this.session.print('succeeded');
  }

  resume(id: string, key: string, json = 'null'): Promise<void> {
    const value = jsonOf(json);
    if (value === undefined) throw usageError(`The value must be JSON, such as true, '"yes"' or '{"approved":true}'`);
    return this.act('resume', id, { key, value }, 'Answered');
  }

  cancel(id: string): Promise<void> {
    return this.act('cancel', id, {}, 'Cancel asked for');
  }

  async retry(id: string, resend: readonly string[] = []): Promise<void> {
    try {
      await this.act('retry', id, { resend }, 'Retry started');
    } catch (error) {
      const taskIds = A2atError.is(error) && error.details.taskIds;
      if (Array.isArray(taskIds))
        this.session.progress(`To send them again, add: --resend ${taskIds.map(String).join(' ')}`);
      throw error;
    }
  }

  private async act(action: string, id: string, body: object, done: string): Promise<void> {
    await this.client.call(`run/${action}`, { id }, body);
    this.session.emit({ id, action });
    this.session.print(done);
  }
}

function timeOf(text: string): string {
  const [, count, unit] = /^(\d{1,5})([mhd])$/.exec(text) ?? [];
  const absolute = /^\d{4}-\d\d-\d\d/.test(text) ? Date.parse(text) : NaN;
  const ms = unit ? Date.now() - Number(count) * UNIT_MS[unit as keyof typeof UNIT_MS] : absolute;
  if (Number.isNaN(ms)) throw usageError('--since takes an ISO time, or an age such as 30m, 12h or 7d');
  return new Date(ms).toISOString();
}

const timeText = (ms: number) => new Date(ms).toISOString().replace(/\.\d+Z$/, 'Z');
const waitText = ({ key, expiresAt }: { key: string; expiresAt: number }) => `${key} until ${timeText(expiresAt)}`;

function listLineOf({
  executionId,
  startedAt,
  state,
  workflow,
  caller,
  intent,
  waiting,
  errorCode,
  failedStep,
}: RunSummary): string {
  const texts = [workflow.name, caller.id, intent.slice(0, INTENT_WIDTH)].map((text) => oneLine(text) || '-');
  const outcome = waiting[0]
    ? `waits for ${waitText(waiting[0])}`
    : failedStep
      ? `at ${failedStep}`
      : (errorCode ?? '');
  return [executionId, timeText(startedAt), state.padEnd(9), ...texts, oneLine(outcome)].join('  ').trimEnd();
}

function auditLineOf({ at, type, actor, ...details }: AuditEntry): string {
  const rest = Object.keys(details).length > 0 ? JSON.stringify(details) : '';
  return `${timeText(at)} ${type} ${actor ? `by ${actor}` : ''} ${rest}`;
}
