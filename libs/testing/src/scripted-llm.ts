import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { messageOf } from '../../protocol/src/index.js';

/** A request as a `ScriptedLlm` received it. */
export interface ScriptedLlmRequest {
  /** The content layer's step, such as `slot_extraction`. */
  readonly step: string | undefined;
  /** The headers, with names in lower case. */
  readonly headers: IncomingHttpHeaders;
  /** The JSON of the chat completion request. */
  readonly body: { readonly model: string; readonly messages: readonly { role: string; content: string }[] } & Readonly<
    Record<string, unknown>
  >;
  /** Resolves once the answer is sent or the client has hung up. */
  readonly closed: Promise<void>;
}

/** An answer other than a well-formed completion. The static methods of ScriptedLlm make these. */
class Misbehaviour {
  constructor(readonly respond: (response: ServerResponse) => void) {}
}

/** An object is answered as JSON, and a string as it is. A function picks the answer from the request. */
export type ScriptedLlmAnswer =
  string | object | ((request: ScriptedLlmRequest) => string | object | Promise<string | object>);

/** What real services refuse: the status and reason, or false for a request that they take. */
const SERVICES = {
  'qwen-on-vllm': ({ body }) =>
    body.messages.slice(1).some(({ role }) => role === 'system') && [400, 'Only the first message may be a system one'],
  'reasoning-model': ({ body }) => 'max_tokens' in body && [400, 'Use max_completion_tokens in place of max_tokens'],
  'no-json-mode': ({ body }) =>
    (body.response_format as { type?: string } | undefined)?.type === 'json_object' && [400, 'No json_object here'],
  'qwen-on-dashscope': ({ body }) =>
    body.enable_thinking !== false && [400, 'A call that does not stream needs enable_thinking: false'],
  azure: ({ headers }, query) =>
    query.has('api-version') ? !headers['api-key'] && [401, 'No api-key header'] : [404, 'No api-version'],
} satisfies Record<string, (request: ScriptedLlmRequest, query: URLSearchParams) => false | [number, string]>;

/** An OpenAI-compatible service on loopback that gives its answers in order, one per request, and streams them if asked. */
export class ScriptedLlm {
  /** Every request, oldest first. */
  readonly requests: ScriptedLlmRequest[] = [];
  private readonly script: ScriptedLlmAnswer[] = [];
  private readonly imitated: (keyof typeof SERVICES)[] = [];
  private fallback: ScriptedLlmAnswer = ScriptedLlm.httpError(500, 'The script has no answer left');
  private readonly server = createServer((request, response) => {
    this.serve(request, response).catch((error: unknown) =>
      sendJson(response, 500, { error: { message: messageOf(error) } }),
    );
  });

  private constructor() {}

  /** Starts a service with these answers, and resolves once it listens. */
  static async start(...answers: ScriptedLlmAnswer[]): Promise<ScriptedLlm> {
    const llm = new ScriptedLlm().answer(...answers);
    await once(llm.server.listen(0, '127.0.0.1'), 'listening');
    return llm;
  }

  /** An answer that fails with this HTTP status. */
  static httpError(status: number, message = 'Scripted failure', headers: Record<string, string> = {}): object {
    return new Misbehaviour((response) => sendJson(response, status, { error: { message } }, headers));
  }

  /** An answer in which the model refuses. */
  static refusal(reason: string): object {
    return new Misbehaviour((response) => sendJson(response, 200, completion({ content: null, refusal: reason })));
  }

  /** The text, as an answer that ran out of tokens. */
  static truncated(text: string): object {
    return new Misbehaviour((response) => sendJson(response, 200, completion({ content: text }, 'length')));
  }

  /** Never answers, or with `afterHeaders` never finishes the body. With `afterText` it streams that much first. */
  static stall({ afterHeaders = false, afterText = '' } = {}): object {
    return new Misbehaviour((response) => {
      if (afterText) streamWords(response, afterText);
      else if (afterHeaders) response.writeHead(200, { 'content-type': 'application/json' }).write('{');
    });
  }

  /** The `llm` settings that reach this service. */
  get options(): { model: string; baseUrl: string; apiKey: string } {
    const { port } = this.server.address() as AddressInfo;
    return { model: 'scripted', baseUrl: `http://127.0.0.1:${port}/v1`, apiKey: 'scripted-key' };
  }

  /** Adds answers to the end of the script. */
  answer(...answers: ScriptedLlmAnswer[]): this {
    this.script.push(...answers);
    return this;
  }

  /** The answer once the script has run out. By default it is a 500. */
  otherwise(answer: ScriptedLlmAnswer): this {
    this.fallback = answer;
    return this;
  }

  /** Refuses what these services refuse. A refused request is recorded, and uses up no answer. */
  imitate(...services: ('qwen-on-vllm' | 'reasoning-model' | 'no-json-mode' | 'qwen-on-dashscope' | 'azure')[]): this {
    this.imitated.push(...services);
    return this;
  }

  /** Stops the service, and cuts its connections. */
  async close(): Promise<void> {
    const closed = new Promise((resolve) => this.server.close(resolve));
    this.server.closeAllConnections();
    await closed;
  }

  private async serve(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const { pathname, searchParams } = new URL(incoming.url ?? '', 'http://127.0.0.1');
    if (incoming.method !== 'POST' || pathname !== '/v1/chat/completions') {
      return sendJson(response, 404, { error: { message: 'Only POST /v1/chat/completions is served' } });
    }
    const closed = new Promise<void>((resolve) => response.once('close', resolve));
    const body = (await json(incoming)) as ScriptedLlmRequest['body'];
    const step = /\{"title":"(\w+)"/.exec(body.messages.map(({ content }) => content).join('\n'))?.[1];
    const request = { step, headers: incoming.headers, body, closed };
    this.requests.push(request);

    const refusal = this.imitated.map((service) => SERVICES[service](request, searchParams)).find(Boolean);
    if (refusal) return sendJson(response, refusal[0], { error: { message: refusal[1] } });

    const next = this.script.shift() ?? this.fallback;
    const answer: unknown =
      typeof next === 'function' ? await (next as (request: ScriptedLlmRequest) => unknown)(request) : next;
    if (answer instanceof Misbehaviour) return answer.respond(response);
    const content = typeof answer === 'string' ? answer : JSON.stringify(answer);
    if (!body.stream) return sendJson(response, 200, completion({ content }));
    streamWords(response, content);
    response.end(`${chunkEvent({}, 'stop')}data: [DONE]\n\n`);
  }
}

function completion(message: object, finishReason = 'stop'): object {
  const choice = { index: 0, message: { role: 'assistant', ...message }, finish_reason: finishReason };
  return { id: 'scripted', object: 'chat.completion', created: 0, model: 'scripted', choices: [choice] };
}

function streamWords(response: ServerResponse, text: string): void {
  response
    .writeHead(200, { 'content-type': 'text/event-stream' })
    .write(chunkEvent({ role: 'assistant', content: '' }));
  for (const content of text.split(/(?<= )/)) response.write(chunkEvent({ content }));
}

function chunkEvent(delta: object, finishReason: string | null = null): string {
  const choices = [{ index: 0, delta, finish_reason: finishReason }];
  return `data: ${JSON.stringify({ ...completion({}), object: 'chat.completion.chunk', choices })}\n\n`;
}

function sendJson(response: ServerResponse, status: number, body: object, headers: Record<string, string> = {}): void {
  response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));
}
