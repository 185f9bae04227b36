import type { DrivenRun, RunStatus, WorkflowRunner } from '../../engine/src/index.js';
import { logError, redactText, redactValue, type A2atLogger } from '../../platform/src/index.js';
import { A2atError, isRecord, statusesOf, type Caller } from '../../protocol/src/index.js';
import { readBody, type Body } from '../../server/src/bindings/index.js';
import { badRequest, checkSameOrigin, SAFE_HEADERS, type Exchange, type Route } from './exchange.js';
import { eventText, messagesOf } from './messages.js';
import { RunReadings } from './run-readings.js';
import { runView, TRY_FILTERS, tryPage } from './run-views.js';
import type { MessagesView, SessionView, TryFilter } from './views.js';

export interface RunsApiOptions {
  readonly allCallers: boolean;
  readonly actionsEnabled: boolean;
  readonly maxRuns: number;
  readonly hasStore: boolean;
  readonly logger: A2atLogger;
}

type Fields = Readonly<Record<string, unknown>>;
type Action = (executionId: string, body: Fields, by: { caller?: Caller; actor: string }) => Promise<unknown>;

/** @limit The body of an action, where the app has no body parser with a limit of its own. */
const MAX_BODY_BYTES = 100 * 1024;
/** @limit The events that a follower has not read. Past it, its stream ends. */
const MAX_UNREAD_BYTES = 64 * 1024 * 1024;
const HEARTBEAT_MS = 15_000;

/** The JSON routes. Every one finds its run through `find`, or lists with `scopeOf`, so a viewer gets only their own. */
export class RunsApi {
  private readonly readings: RunReadings;
  private readonly followers = new Set<AbortController>();

  constructor(
    private readonly runner: WorkflowRunner,
    private readonly options: RunsApiOptions,
  ) {
    this.readings = new RunReadings(options.maxRuns);
    if (!options.hasStore) runner.observe(this.readings.observer);
  }

  /** The comment on each route is its row in the manual. */
  routes(): Route[] {
    const { runner } = this;
    return [
      /** The viewer, and in `readOnly` why they cannot act. */
      this.json('GET', 'session', (exchange) => this.session(exchange)),
      /**
       * `runs`, newest first, and `nextPageToken`. It takes `state`, `waiting=true`, `workflow`, `since` (ISO 8601),
       * `text`, `caller` with `tenant`, `pageSize` and `pageToken`.
       */
      this.json('GET', 'runs', (exchange) => this.list(exchange)),
      /** The run's state, error, waits, `active` and `unknown` work, and `steps`. */
      this.json('GET', 'run', async (exchange) => {
        const { status, trace } = await this.read(exchange);
        return runView(status, trace);
      }),
      /**
       * A page of one step's tries. It takes `step` (its position), `only` (`failed`, `open` or `undo`) and `offset`.
       */
      this.json('GET', 'run/tries', (exchange) => this.tries(exchange)),
      /** The messages of one try. It takes `task`, the try's `taskId`. */
      this.json('GET', 'run/messages', (exchange) => this.messages(exchange)),
      /** The audit trail, as `audit`. */
      this.json('GET', 'run/audit', async (exchange) => {
        const { executionId } = (await this.find(exchange)).info;
        return { audit: redactValue(await runner.audit(executionId)) };
      }),
      /** Server-sent events, past and live, to the run's end or an `error` event. */
      this.json('GET', 'run/events', (exchange) => this.follow(exchange)),
      /**
       * Answers a wait with `{ key, value }`. Given the wait's `expiresAt` too, it answers no later wait under that
       * key.
       */
      this.action('resume', async (id, { key, value, expiresAt }, by) => {
        if (typeof key !== 'string') throw badRequest('key must name the wait to answer');
        if (expiresAt !== undefined) checkSameWait(await (await runner.require(id, by)).status(), key, expiresAt);
        return runner.resume(id, key, value, by);
      }),
      /** Cancels the run. The body is `{}`. */
      this.action('cancel', (id, _body, by) => runner.cancel(id, by)),
      /** Retries the run. The body may have `resend`, with task ids from `unknown`. */
      this.action('retry', (id, { resend = [] }, by) => {
        if (!isTexts(resend)) throw badRequest('resend must be a list of task ids');
        return runner.retry(id, { ...by, resend });
      }),
    ];
  }

  /** Ends the event streams, which would hold the server open. */
  close(): void {
    for (const follower of this.followers) follower.abort(new A2atError('workflow.closed', 'This replica is closing'));
  }

  private scopeOf({ viewer }: Exchange): Caller | undefined {
    return this.options.allCallers ? undefined : viewer;
  }

  private find(exchange: Exchange): Promise<DrivenRun> {
    const id = exchange.query.get('id');
    if (!id) throw badRequest('id must name a run');
    return this.runner.require(id, { caller: this.scopeOf(exchange) });
  }

  private async read(exchange: Exchange) {
    return this.readings.read(await this.find(exchange));
  }

  private refusalToAct({ viewer }: Exchange): A2atError | undefined {
    if (!this.options.actionsEnabled) {
      return new A2atError(
        'inspector.actions_disabled',
        'Actions are off. Set inspector.actions-enabled to allow them',
      );
    }
    if (viewer) return undefined;
    return new A2atError('inspector.unauthenticated', 'Actions need a guard that identifies the viewer');
  }

  private session(exchange: Exchange): SessionView {
    const readOnly = this.refusalToAct(exchange)?.message;
    return { viewer: exchange.viewer?.id ?? '', seesAllCallers: !this.scopeOf(exchange), readOnly };
  }

  private async list(exchange: Exchange) {
    const { state, workflow, since, text, caller, tenant, waiting, pageSize, pageToken } = Object.fromEntries(
      [...exchange.query].filter(([, value]) => value !== ''),
    );
    const scope = this.scopeOf(exchange);
    if (scope && caller !== undefined && caller !== scope.id) return { runs: [] };
    const { runs, nextPageToken } = await this.runner.list({
      ...{ workflow, text, pageToken },
      state: state as never,
      since: since === undefined ? undefined : new Date(since),
      caller: scope ?? (caller === undefined ? undefined : { id: caller, tenant, claims: {} }),
      waiting: waiting === 'true' || undefined,
      pageSize: pageSize === undefined ? undefined : Number(pageSize),
    });
    return { runs: redactValue(runs), nextPageToken };
  }

  private async tries(exchange: Exchange) {
    const { step, only = 'all', offset = '0' } = Object.fromEntries(exchange.query);
    const { status, trace } = await this.read(exchange);
    const name = status.workflow.steps[Number(step)]?.name;
    if (name === undefined) throw badRequest("step must be the position of one of the run's steps");
    if (!Object.hasOwn(TRY_FILTERS, only))
      throw badRequest(`only must be one of ${Object.keys(TRY_FILTERS).join(', ')}`);
    if (!/^\d+$/.test(offset)) throw badRequest('offset must be a whole number');
    return tryPage(trace.steps.get(name), only as TryFilter, Number(offset));
  }

  private async messages(exchange: Exchange): Promise<MessagesView> {
    const found = (await this.read(exchange)).trace.tries.get(exchange.query.get('task') ?? '');
    if (!found) throw new A2atError('inspector.try_not_found', 'The run has no try with that task id');
    return { messages: messagesOf(found), dropped: found.dropped };
  }

  private async follow(exchange: Exchange): Promise<void> {
    const { response } = exchange;
    const run = await this.find(exchange);
    if (response.destroyed) return;
    const following = new AbortController();
    response.once('close', () => following.abort());
    response.writeHead(200, {
      ...SAFE_HEADERS,
      'cache-control': 'no-store, no-transform',
      'content-type': 'text/event-stream',
      'x-accel-buffering': 'no',
    });
    response.flushHeaders();
    const heartbeat = setInterval(() => response.write(':\n\n'), HEARTBEAT_MS);
    this.followers.add(following);
    try {
      await run.follow((event) => {
        if (response.writableLength <= MAX_UNREAD_BYTES) response.write(`data: ${eventText(event)}\n\n`);
        else following.abort(new A2atError('inspector.too_slow', 'The events were not read fast enough'));
      }, following.signal);
      following.signal.throwIfAborted();
    } catch (error) {
      if (!response.destroyed) response.write(`event: error\ndata: ${JSON.stringify(this.problemOf(error))}\n\n`);
    } finally {
      this.followers.delete(following);
      clearInterval(heartbeat);
      response.end();
    }
  }

  private action(name: string, act: Action): Route {
    return this.json('POST', `run/${name}`, async (exchange) => {
      const refusal = this.refusalToAct(exchange);
      if (refusal) throw refusal;
      checkSameOrigin(exchange.request);
      const body = await bodyOf(exchange);
      const { executionId } = (await this.find(exchange)).info;
      await act(executionId, body, { caller: this.scopeOf(exchange), actor: exchange.viewer!.id });
      this.readings.expire(executionId);
      return {};
    });
  }

  private json(method: Route['method'], path: string, read: (exchange: Exchange) => unknown): Route {
    const answer = async (exchange: Exchange) => {
      const send = (status: number, body: unknown) =>
        void exchange.response
          .writeHead(status, { ...SAFE_HEADERS, 'content-type': 'application/json; charset=utf-8' })
          .end(JSON.stringify(body));
      try {
        const body = await read(exchange);
        if (body !== undefined) send(200, body);
      } catch (error) {
        const problem = this.problemOf(error);
        send(statusesOf(problem.code)?.http ?? 503, problem);
      }
    };
    return { method, path: `api/${path}`, answer };
  }

  private problemOf(error: unknown) {
    if (A2atError.is(error)) {
      return { code: error.code, message: redactText(error.message), details: redactValue(error.details) };
    }
    logError(this.options.logger, 'INSPECTOR_FAILED', error);
    return { code: 'inspector.failed', message: "The request failed; the app's log says why", details: {} };
  }
}

/** A later step may wait under the same key, and must not get an answer that was meant for an earlier question. */
function checkSameWait({ waiting }: RunStatus, key: string, expiresAt: unknown): void {
  if (waiting.some((wait) => wait.key === key && wait.expiresAt === expiresAt)) return;
  throw new A2atError('workflow.not_waiting', 'This wait has been answered or has ended');
}

const isTexts = (value: unknown): value is string[] =>
  Array.isArray(value) && value.every((each) => typeof each === 'string');

async function bodyOf({ request, response, body }: Exchange): Promise<Fields> {
  const { json = {}, refusal } =
    body === undefined
      ? await new Promise<Body>((resolve) => readBody(request, response, MAX_BODY_BYTES, resolve))
      : { json: body, refusal: undefined };
  if (refusal || !isRecord(json)) throw badRequest(refusal?.message ?? 'The body must be a JSON object');
  return json;
}
