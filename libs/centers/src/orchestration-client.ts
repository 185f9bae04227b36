import { checkedOptions } from '../../config/src/checked-options.js';
import { orchestrationSection } from '../../config/src/sections/centers.js';
import { HttpAuthProvider } from '../../net/src/index.js';
import { isRecord } from '../../protocol/src/index.js';
import { parseWorkflow, type Workflow } from '../../workflow/src/index.js';
import { CenterConnection, type CenterRequest } from './center-connection.js';
import { invalidAnswer } from './center-errors.js';
import {
  checkLength,
  CODE_OPTIONS,
  invalidArgument,
  pathSegment,
  type CenterCallOptions,
  type CenterOptions,
} from './center-options.js';
import { ORCHESTRATION_CENTER, OrchestrationAccountAuth } from './orchestration-account-auth.js';
import { searchResultOf, type WorkflowSearchResult } from './workflow-summary.js';

/** The `orchestration` settings in camelCase, and the options that only code can give. */
export interface OrchestrationClientOptions extends CenterOptions {
  /** An account, for which the client makes an `OrchestrationAccountAuth` of its own. It excludes `apiToken`. */
  readonly username?: string;
  /** The account's password. */
  readonly password?: string;
  /** The deadline of a search. 120 by default, since the center ranks with a language model. */
  readonly searchTimeoutSeconds?: number;
}

/**
 * Finds and loads PSOPs at an OpenAN orchestration center. After a 401, an account logs in again and the call is
 * repeated once; nothing else is retried. A refusal has `details.httpStatus`, and `details.retryAfter` where the center
 * sent one.
 */
export class OrchestrationClient {
  private readonly connection: CenterConnection;
  private readonly auth: HttpAuthProvider;
  private readonly ownAccount: OrchestrationAccountAuth | undefined;
  private readonly timeoutMs: number;
  private readonly searchTimeoutMs: number;

  constructor(options: OrchestrationClientOptions) {
    const { timeoutSeconds, searchTimeoutSeconds } = checkedOptions(orchestrationSection, options, CODE_OPTIONS);
    const { authProvider, apiToken, username = '', password = '' } = options;
    const hasAccount = !authProvider && (username !== '' || password !== '');
    if (hasAccount && apiToken) throw invalidArgument('Give apiToken or an account, not both');
    this.timeoutMs = Math.ceil(timeoutSeconds * 1000);
    this.searchTimeoutMs = Math.ceil(searchTimeoutSeconds * 1000);
    this.connection = new CenterConnection(ORCHESTRATION_CENTER, options);
    const { tls } = this.connection;
    this.ownAccount = hasAccount ? new OrchestrationAccountAuth({ ...options, username, password, tls }) : undefined;
    const fixed = apiToken === undefined ? HttpAuthProvider.none() : HttpAuthProvider.bearer(apiToken);
    this.auth = authProvider ?? this.ownAccount ?? fixed;
  }

  /** The workflows that match an intent of up to 10,000 characters, best first. `topN` is 1 to 20, and 5 by default. */
  async search(
    intent: string,
    { topN = 5, signal }: CenterCallOptions & { readonly topN?: number } = {},
  ): Promise<WorkflowSearchResult[]> {
    checkLength(intent, 'The intent', 10_000);
    if (!Number.isInteger(topN) || topN < 1 || topN > 20)
      throw invalidArgument('topN must be a whole number from 1 to 20');
    const action = 'search for a workflow';
    const data = await this.read({
      action,
      method: 'POST',
      path: '/api/v1/orchestrate/search',
      body: { intent, top_n: topN },
      timeoutMs: this.searchTimeoutMs,
      signal,
    });
    // Leaving out a hit without an id would promote another workflow to first place.
    const results = Array.isArray(data) ? data.map(searchResultOf) : undefined;
    if (results?.every((result) => result !== undefined)) return results;
    throw invalidAnswer(ORCHESTRATION_CENTER, action, 'a list of workflows that each have an id');
  }

  /**
   * The checked workflow. Rejects with `center.not_found` for an unknown id, and with `workflow.invalid` for a PSOP
   * that cannot run.
   */
  async load(workflowId: string, { signal }: CenterCallOptions = {}): Promise<Workflow> {
    const path = `/api/v1/orchestrate/psop/${pathSegment(workflowId, "The workflow's id")}`;
    const action = `load the workflow ${JSON.stringify(workflowId)}`;
    const data = await this.read({ action, method: 'GET', path, timeoutMs: this.timeoutMs, signal });
    if (!isRecord(data) || !('steps' in data)) throw invalidAnswer(ORCHESTRATION_CENTER, action, 'a PSOP');
    return parseWorkflow({ ...data, id: data.id ?? workflowId }, `The center's workflow ${JSON.stringify(workflowId)}`);
  }

  /** @internal Sends one batch of CloudEvents, once. Resolves only if the center acknowledged it. */
  async report(events: readonly object[], { signal }: CenterCallOptions = {}): Promise<void> {
    const action = 'report a run';
    const answer = await this.connection.request(this.auth, {
      action,
      method: 'POST',
      path: '/api/v1/execution-events',
      body: events,
      contentType: 'application/cloudevents-batch+json',
      timeoutMs: this.timeoutMs,
      signal,
      onUnauthorized: 'notify',
    });
    if (!isRecord(answer) || !answer.execution_id)
      throw invalidAnswer(ORCHESTRATION_CENTER, action, 'an acknowledgement');
  }

  /** Fails open requests and closes the connections. An `authProvider` that was passed in stays open. */
  async close(): Promise<void> {
    await Promise.all([this.connection.close(), this.ownAccount?.close()]);
  }

  /** The `data` of the center's envelope, or the answer itself where it has none. */
  private async read(request: CenterRequest): Promise<unknown> {
    const answer = await this.connection.request(this.auth, { ...request, onUnauthorized: 'retry' });
    return isRecord(answer) && 'data' in answer && !('steps' in answer) ? answer.data : answer;
  }
}
