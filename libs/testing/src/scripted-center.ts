import { once } from 'node:events';
import {
  createServer,
  type IncomingHttpHeaders,
  type IncomingMessage,
  type Server,
  type ServerResponse,
} from 'node:http';
import { createServer as createTlsServer, type ServerOptions } from 'node:https';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { jsonOf } from '../../protocol/src/index.js';

/** A request as a scripted center received it. */
export interface CenterRequestRecord {
  /** The HTTP method. */
  readonly method: string;
  /** As it was sent, with its query and without the center's `pathPrefix`. */
  readonly path: string;
  /** The headers, with names in lower case. */
  readonly headers: IncomingHttpHeaders;
  /** The body's JSON, if it is JSON. */
  readonly body: unknown;
}

/** What a scripted center's `intercept` answers in its place. */
export interface CenterAnswer {
  /** The HTTP status. */
  readonly status: number;
  /** A string is sent as it is, and anything else as JSON. */
  readonly body?: unknown;
  /** Headers to add to the answer. */
  readonly headers?: Readonly<Record<string, string>>;
}

/** Answers in the center's place, or returns nothing to let the center answer. */
export type CenterInterceptor = (
  request: CenterRequestRecord,
) => CenterAnswer | undefined | Promise<CenterAnswer | undefined>;

export interface ScriptedCenterOptions {
  /** The port on 127.0.0.1. By default a free one. */
  readonly port?: number;
  /** A path before every route, such as `/gateway`. */
  readonly pathPrefix?: string;
  /** The options of `https.createServer`. Without them the center speaks plain HTTP. */
  readonly tls?: ServerOptions;
}

const MAX_RECORDED_REQUESTS = 10_000;

/** What both stand-in centers share: a loopback server that records its requests, and whose answers can be replaced. */
export abstract class ScriptedCenter {
  /** The latest 10,000 requests, oldest first. */
  readonly requests: CenterRequestRecord[] = [];
  /** Set it to script a fault: it answers in the center's place, or returns nothing to let the center answer. */
  intercept: CenterInterceptor | undefined;
  private readonly server: Server;
  private address = '';

  protected constructor(private readonly listening: ScriptedCenterOptions) {
    const serve = (request: IncomingMessage, response: ServerResponse) =>
      void this.serve(request, response).catch(() => response.destroy());
    this.server = listening.tls ? createTlsServer(listening.tls, serve) : createServer(serve);
  }

  /** The URL to give a client, with the path prefix. */
  get url(): string {
    return this.address;
  }

  /** Stops the center, and cuts its connections. */
  async close(): Promise<void> {
    const closed = new Promise((resolve) => this.server.close(resolve));
    this.server.closeAllConnections();
    await closed;
  }

  protected abstract answer(request: CenterRequestRecord): CenterAnswer;

  protected async listen(): Promise<this> {
    const { port = 0, pathPrefix = '', tls } = this.listening;
    await once(this.server.listen(port, '127.0.0.1'), 'listening');
    this.address = `${tls ? 'https' : 'http'}://127.0.0.1:${(this.server.address() as AddressInfo).port}${pathPrefix}`;
    return this;
  }

  private async serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { method = '', url = '', headers } = request;
    const { pathPrefix = '' } = this.listening;
    if (!url.startsWith(`${pathPrefix}/`)) return void response.writeHead(404).end();
    const record = { method, path: url.slice(pathPrefix.length), headers, body: jsonOf(await text(request)) };
    if (this.requests.push(record) > MAX_RECORDED_REQUESTS) this.requests.shift();
    const answer = (await this.intercept?.(record)) ?? this.answer(record);
    response.writeHead(answer.status, { 'content-type': 'application/json', ...answer.headers });
    response.end(typeof answer.body === 'string' ? answer.body : JSON.stringify(answer.body));
  }
}

export const bearerTokenOf = ({ headers }: CenterRequestRecord) =>
  /^Bearer (.+)$/.exec(headers.authorization ?? '')?.[1];
