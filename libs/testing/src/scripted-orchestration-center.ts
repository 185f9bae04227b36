import { createHash, randomBytes } from 'node:crypto';
import { A2atError, isRecord, parseDocument, type JsonObject } from '../../protocol/src/index.js';
import { rankByWords } from './rank-by-words.js';
import {
  bearerTokenOf,
  ScriptedCenter,
  type CenterAnswer,
  type CenterRequestRecord,
  type ScriptedCenterOptions,
} from './scripted-center.js';
import {
  dispatchTo,
  sendSubtask,
  type CenterDispatchOptions,
  type CenterExecutionRecord,
  type CenterTaskOptions,
} from './scripted-center-calls.js';
import { ExecutionLedger, problem } from './scripted-execution-ledger.js';

const PSOP_PATH = '/api/v1/orchestrate/psop/';
const EVENTS_PATH = '/api/v1/execution-events';

/** What a `ScriptedOrchestrationCenter` holds, and who may call it. */
export interface ScriptedOrchestrationCenterOptions extends ScriptedCenterOptions {
  /** PSOPs as objects, or as JSON or YAML text. One without an `id` goes by its `name`. */
  readonly workflows?: readonly (object | string)[];
  /** The account that may log in. With neither this nor `apiToken`, anyone may call. */
  readonly account?: { readonly username: string; readonly password: string };
  /** A fixed Bearer token that is accepted. */
  readonly apiToken?: string;
  /** A host with a name and token of its own, which are good for reports alone. */
  readonly host?: { readonly source: string; readonly token: string };
  /** How long the token of a login lasts. 3,600 by default. */
  readonly tokenLifetimeSeconds?: number;
}

type Psop = Record<string, unknown> & { readonly id: string; readonly revision: string };

/**
 * A stand-in for OpenAN's orchestration center, on a loopback socket: login, search, load, reports and its own calls.
 * It ranks a search by shared words, in Chinese too.
 */
export class ScriptedOrchestrationCenter extends ScriptedCenter {
  private readonly psops: readonly Psop[];
  private readonly tokenExpiries = new Map<string, number>();
  private readonly reportingSource: string;
  private readonly ledger: ExecutionLedger;
  private acceptedLogins = 0;

  private constructor(private readonly options: ScriptedOrchestrationCenterOptions) {
    super(options);
    this.psops = (options.workflows ?? []).map(psopOf);
    this.reportingSource = `urn:openan:host:identity-${sha256(options.account?.username ?? '')}`;
    this.ledger = new ExecutionLedger(this.reportingSource, this.psops);
  }

  /** Starts a center, and resolves once it listens. */
  static start(options: ScriptedOrchestrationCenterOptions = {}): Promise<ScriptedOrchestrationCenter> {
    return new ScriptedOrchestrationCenter(options).listen();
  }

  /** How many logins have succeeded. */
  get logins(): number {
    return this.acceptedLogins;
  }

  /** The CloudEvents that were accepted for a run, in order and each once. */
  reportedEvents(executionId: string): JsonObject[] {
    return this.ledger.eventsOf(executionId);
  }

  /** Presses the Execute button, with the agent at this HTTP+JSON URL as the host. */
  execute(hostUrl: string, options: CenterDispatchOptions): Promise<CenterExecutionRecord> {
    return dispatchTo(
      hostUrl,
      options,
      this.psops.find(({ id }) => id === options.workflowId),
    );
  }

  /** Sends a subtask to the agent at this HTTP+JSON URL as the released center does, which reads only whole tasks. */
  sendTask(
    agentUrl: string,
    text: string,
    options: CenterTaskOptions = {},
  ): Promise<{ state: string | undefined; text: string }> {
    return sendSubtask(agentUrl, text, options);
  }

  /** Ends every session, as a restart of a real center does. */
  revokeTokens(): void {
    this.tokenExpiries.clear();
  }

  protected answer(request: CenterRequestRecord): CenterAnswer {
    const { method, path, body } = request;
    if (method === 'POST' && path === '/api/v1/auth/token') return this.logIn(body);
    const { host } = this.options;
    if (host && path === EVENTS_PATH && bearerTokenOf(request) === host.token)
      return this.ledger.accept(request, host.source);
    if (!this.admits(bearerTokenOf(request))) {
      return path === EVENTS_PATH ? problem(401, 'INVALID_HOST_CREDENTIAL') : refusal(401, 'Not authenticated');
    }
    if (method === 'POST' && path === '/api/v1/orchestrate/search') return this.search(body);
    if (method === 'POST' && path === EVENTS_PATH) return this.ledger.accept(request);
    if (method === 'GET' && path.startsWith(PSOP_PATH))
      return this.load(decodeURIComponent(path.slice(PSOP_PATH.length)));
    return refusal(404, 'Not Found');
  }

  private admits(token: string | undefined): boolean {
    const { account, apiToken } = this.options;
    if (!account && apiToken === undefined) return true;
    return token !== undefined && (token === apiToken || Date.now() < (this.tokenExpiries.get(token) ?? 0));
  }

  private logIn(body: unknown): CenterAnswer {
    const { account, tokenLifetimeSeconds = 3600 } = this.options;
    if (!account) return refusal(503, 'Account login is not configured');
    const isAccount = isRecord(body) && body.username === account.username && body.password === account.password;
    if (!isAccount) return refusal(401, 'Wrong user name or password');
    const token = randomBytes(24).toString('base64url');
    this.tokenExpiries.set(token, Date.now() + tokenLifetimeSeconds * 1000);
    this.acceptedLogins++;
    return { status: 200, body: { access_token: token, token_type: 'Bearer', expires_in: tokenLifetimeSeconds } };
  }

  private search(body: unknown): CenterAnswer {
    const { intent, top_n: topN = 5 } = isRecord(body) ? body : {};
    if (typeof intent !== 'string' || !intent) return refusal(422, 'intent is required');
    if (typeof topN !== 'number' || topN < 1 || topN > 20) return refusal(422, 'top_n must be from 1 to 20');
    const ranked = rankByWords(intent, this.psops, (psop) =>
      [psop.name, psop.description, psop.user_intent, psop.tags, tasksSummaryOf(psop)].flat().join(' '),
    );
    return success(ranked.slice(0, topN).map(({ item, score }) => summaryOf(item, score)));
  }

  private load(id: string): CenterAnswer {
    const psop = this.psops.find((candidate) => candidate.id === id);
    return psop ? success({ ...psop, execution_reporting_source: this.reportingSource }) : refusal(404, 'No such PSOP');
  }
}

// A PSOP is not validated, so that a test can serve a broken one.
function psopOf(input: object | string): Psop {
  const psop = typeof input === 'string' ? parseDocument(input, 'A scripted workflow') : input;
  const id = isRecord(psop) ? psop.id || psop.name : undefined;
  if (!isRecord(psop) || typeof id !== 'string') {
    throw new A2atError('workflow.invalid', 'A scripted workflow needs an id or a name');
  }
  return { ...psop, id, revision: sha256(JSON.stringify(psop)) };
}

function summaryOf(psop: Psop, score: number): object {
  const { name, description, tags, created_at, user_intent, related_preflow } = psop;
  const stored = { name, description, tags, created_at, user_intent, related_preflow };
  return { workflow_id: psop.id, workflow_type: 'psop', ...stored, score, tasks_summary: tasksSummaryOf(psop) };
}

function tasksSummaryOf(psop: Psop): string {
  const records = (list: unknown) => [list].flat().filter(isRecord);
  const subtasks = records(psop.steps).flatMap((step) => records(step.subtasks));
  return subtasks.map((subtask) => subtask.description).join('; ');
}

const sha256 = (text: string) => createHash('sha256').update(text).digest('hex');
const success = (data: unknown) => ({ status: 200, body: { code: 200, message: 'success', status: 'success', data } });
const refusal = (status: number, detail: string) => ({ status, body: { detail } });
