import { createParser } from 'eventsource-parser';
import {
  ClientTls,
  httpUrlOf,
  isEventStream,
  isLoopback,
  networkErrorOf,
  requestText,
  TlsDispatcher,
  TlsPolicy,
} from '../../../libs/net/src/index.js';
import { readTextFile } from '../../../libs/platform/src/index.js';
import { A2atError, isConsoleCode, isRecord, jsonOf, type JsonObject } from '../../../libs/protocol/src/index.js';
import type { WorkflowEvent } from '../../../libs/workflow/src/index.js';
import { usageError, type Session } from './session.js';
import { settingsOf } from './settings.js';

export interface ConsoleFlags {
  readonly tokenFile?: string;
  readonly tokenHeader?: string;
  readonly ca?: string;
  readonly cert?: string;
  readonly certKey?: string;
  readonly timeout: number;
}

type Query = Readonly<Record<string, string | number | boolean | undefined>>;

const PEER = 'the console';
const MAX_ANSWER_BYTES = 64 * 1024 * 1024;
/** Four of the console's heartbeats. */
const MAX_SILENCE_MS = 60_000;

/** Calls the JSON API of an app's console. */
export class RunsClient {
  private readonly base: URL;
  private readonly token: string | undefined;
  private readonly headers: Record<string, string> = {};
  private readonly timeoutMs: number;
  private readonly dispatcher: TlsDispatcher;

  constructor(
    private readonly session: Session,
    location: string,
    { tokenFile, tokenHeader, ca, cert, certKey, timeout }: ConsoleFlags,
  ) {
    const url = httpUrlOf(location);
    if (!url || url.search) {
      throw usageError("Give the console's URL, such as https://host/a2at/inspector, with no login or query in it");
    }
    this.base = new URL(`${url.pathname.replace(/\/+$/, '')}/api/`, url);
    this.timeoutMs = Math.ceil(timeout * 1000);
    this.token = (tokenFile ? readTextFile(tokenFile) : session.terminal.env.A2AT_TOKEN)?.trim() || undefined;
    if (!this.token && (tokenFile || tokenHeader)) throw usageError('There is no token in --token-file or A2AT_TOKEN');
    if (this.token) {
      if (!/^[ -~]+$/.test(this.token)) throw usageError('The token must be one line of ASCII');
      this.headers[tokenHeader ?? 'authorization'] = tokenHeader ? this.token : `Bearer ${this.token}`;
      if (url.protocol === 'http:' && !isLoopback(url))
        session.warn(`warn  the token goes to ${url.origin} without TLS`);
    }
    const policy = TlsPolicy.of({ caCertsPath: ca, clientCertPath: cert, clientKeyPath: certKey });
    this.dispatcher = new TlsDispatcher(new ClientTls(policy, session.logger, 'console', settingsOf(session).proxy));
  }

  /** With a body, it is a POST. */
  async call<T>(route: string, query: Query, body?: object): Promise<T> {
    const { status, text } = await requestText(this.dispatcher, {
      ...{ peer: PEER, url: this.urlOf(route, query), method: body ? 'POST' : 'GET' },
      headers: { ...this.headers, ...(body && { 'content-type': 'application/json' }) },
      body: JSON.stringify(body),
      ...{ signal: this.session.signal, timeoutMs: this.timeoutMs, maxBytes: MAX_ANSWER_BYTES },
    });
    const json = jsonOf(text);
    if (status === 200 && isRecord(json)) return json as T;
    throw this.errorOf(json, status);
  }

  /** Gives a run's past events and then its live ones, until it has ended. */
  async follow(id: string, onEvent: (event: WorkflowEvent) => void): Promise<void> {
    const { origin, pathname, search } = this.urlOf('run/events', { id });
    let last: WorkflowEvent | undefined;
    const parser = createParser({
      maxBufferSize: MAX_ANSWER_BYTES,
      onEvent: ({ event, data }) => {
        const json = jsonOf(data);
        if (event === 'error' || !isRecord(json)) throw this.errorOf(json, 200);
        onEvent((last = json as unknown as WorkflowEvent));
      },
    });
    try {
      const { statusCode, headers, body } = await this.dispatcher.request({
        ...{ origin, path: pathname + search, method: 'GET', headers: this.headers, signal: this.session.signal },
        ...{ headersTimeout: this.timeoutMs, bodyTimeout: MAX_SILENCE_MS },
      });
      if (statusCode !== 200 || !isEventStream(headers)) throw this.errorOf(undefined, statusCode);
      const decoder = new TextDecoder();
      for await (const chunk of body) parser.feed(decoder.decode(chunk as Buffer, { stream: true }));
    } catch (error) {
      throw networkErrorOf(error, `${PEER} at ${origin}`);
    }
    if (last?.type !== 'close') throw new A2atError('cli.stream_ended', 'The events ended before the run did');
  }

  close(): Promise<void> {
    return this.dispatcher.close();
  }

  private urlOf(route: string, query: Query): URL {
    const url = new URL(route, this.base);
    for (const [name, value] of Object.entries(query))
      if (value !== undefined) url.searchParams.set(name, String(value));
    return url;
  }

  /** Only the console's own errors are quoted, since a guard's or a gateway's may repeat the token. */
  private errorOf(answer: unknown, status: number): A2atError {
    if (isRecord(answer) && typeof answer.code === 'string' && isConsoleCode(answer.code)) {
      return new A2atError(answer.code, String(answer.message), { details: answer.details as JsonObject });
    }
    if (status === 401 || status === 403) {
      const fix = this.token ? 'Check the token' : 'Give a token in A2AT_TOKEN or --token-file';
      return new A2atError('cli.refused', `The app refused the request with HTTP ${status}. ${fix}`);
    }
    const fix = 'Check the URL, and that inspector.enabled is set';
    return new A2atError('cli.no_console', `${this.base.href} answered HTTP ${status}, and not as a console. ${fix}`);
  }
}
