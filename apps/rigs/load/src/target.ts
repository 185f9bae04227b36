import assert from 'node:assert/strict';
import { once } from 'node:events';
import { Agent, request as httpRequest, type IncomingMessage, type OutgoingHttpHeaders } from 'node:http';
import { connect as connectHttp2, type ClientHttp2Session, type IncomingHttpHeaders } from 'node:http2';
import { connect, type Socket } from 'node:net';
import { text as readText } from 'node:stream/consumers';
import type { Gauges } from './app.js';
import { textMessage } from './documents.js';

const PREFIX = '/a2a/json';
const TIMEOUT_MS = 60_000;
const HEADERS = { 'content-type': 'application/json', 'a2a-version': '1.0' };
const ignore = () => undefined;

export interface Answer {
  /** 0 where the connection was cut. */
  readonly status: number;
  readonly text: string;
}

interface TaskJson {
  readonly id: string;
  readonly artifacts?: { parts: { text?: string }[] }[];
}

export const taskIn = ({ text }: Answer): TaskJson => (JSON.parse(text) as { task: TaskJson }).task;

/** The script's own app, on loopback, as its callers see it. */
export class Target {
  private readonly agent = new Agent({ keepAlive: true });
  private readonly held: (Socket | ClientHttp2Session)[] = [];

  constructor(
    private readonly url: string,
    private readonly grpcPort: number,
  ) {}

  async request(path: string, body?: string | Buffer, headers?: OutgoingHttpHeaders): Promise<Answer> {
    const options = { method: body ? 'POST' : 'GET', headers: { ...HEADERS, ...headers }, agent: this.agent };
    const sent = httpRequest(this.url + PREFIX + path, { ...options, signal: AbortSignal.timeout(TIMEOUT_MS) });
    // A refusal can come while the body is still being written, and the request does not hear of a later error.
    sent.on('socket', (socket) => socket.off('error', ignore).on('error', ignore));
    const answered = once(sent.on('error', ignore).end(body), 'response');
    const [response] = (await answered.catch(() => [])) as [IncomingMessage?];
    if (!response) return { status: 0, text: '' };
    if (response.statusCode === 429) assert.ok(response.headers['retry-after'], 'A 429 has no Retry-After');
    return { status: response.statusCode ?? 0, text: await readText(response) };
  }

  send(body: string | Buffer, headers?: OutgoingHttpHeaders): Promise<Answer> {
    return this.request('/message:send', body, headers);
  }

  /** The text of the agent's answer. */
  async ask(text: string, headers?: OutgoingHttpHeaders): Promise<string | undefined> {
    const answer = await this.send(textMessage(text), headers);
    assert.equal(answer.status, 200, answer.text.slice(0, 200));
    return taskIn(answer).artifacts?.[0]?.parts[0]?.text;
  }

  /** Sends a request, less so many bytes of its body, and reads nothing until `hangUp`. */
  async stall(path: string, body: Buffer, withheld = 0): Promise<void> {
    const socket = connect(Number(new URL(this.url).port), '127.0.0.1').on('error', ignore);
    this.held.push(socket.pause());
    const fields = Object.entries({ ...HEADERS, host: 'localhost', 'content-length': body.length });
    const head = fields.map(([name, value]) => `${name}: ${value}\r\n`).join('');
    socket.write(`${body.length > 0 ? 'POST' : 'GET'} ${PREFIX}${path} HTTP/1.1\r\n${head}\r\n`);
    await new Promise((sent) => socket.write(body.subarray(0, body.length - withheld), sent));
  }

  /** Resolves with the status of a SendMessage, or as soon as it is sent where bytes are withheld. */
  grpcSend(message: Uint8Array, { isGzipped = false, withheld = 0 } = {}): Promise<number> {
    const session = connectHttp2(`http://127.0.0.1:${this.grpcPort}`).on('error', ignore);
    this.held.push(session);
    const frame = Buffer.concat([Buffer.of(Number(isGzipped), 0, 0, 0, 0), message]);
    frame.writeUInt32BE(message.length, 1);
    const stream = session.request({
      ':method': 'POST',
      ':path': '/lf.a2a.v1.A2AService/SendMessage',
      'content-type': 'application/grpc',
      'grpc-encoding': 'gzip',
      'a2a-version': '1.0',
    });
    return new Promise((resolve) => {
      const onHeaders = ({ 'grpc-status': status }: IncomingHttpHeaders) => status && resolve(Number(status));
      stream.on('response', onHeaders).on('trailers', onHeaders).resume();
      stream.on('error', ignore).on('close', () => resolve(-1));
      stream.setTimeout(TIMEOUT_MS, () => stream.close());
      if (withheld) stream.write(frame.subarray(0, -withheld), () => resolve(-1));
      else stream.end(frame);
    });
  }

  hangUp(): void {
    for (const connection of this.held.splice(0)) connection.destroy();
    this.agent.destroy();
  }

  async gauges(): Promise<Gauges> {
    return (await (await fetch(`${this.url}/gauges`)).json()) as Gauges;
  }
}
