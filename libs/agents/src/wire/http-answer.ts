import { createParser, type EventSourceParser } from 'eventsource-parser';
import { isEventStream } from '../../../net/src/index.js';
import { isRecord, jsonOf } from '../../../protocol/src/index.js';
import { invalidResponse, pastLimits, RemoteA2AError, responseTooLarge } from '../remote-error.js';
import { isStreaming, type WireRequest } from './binding.js';

/** @limit What is read of the body of an agent's refusal. */
const MAX_ERROR_BYTES = 64 * 1024;
const HEARTBEAT_EVENTS = ['ping', 'heartbeat', 'keepalive', 'keep-alive'];

interface Head {
  readonly status: number;
  readonly headers: Readonly<Record<string, unknown>>;
  readonly isRpc: boolean;
}

/** Turns the bytes of one HTTP answer into payloads or a refusal. */
export class HttpAnswer {
  private readonly decoder = new TextDecoder();
  private readonly events: EventSourceParser | undefined;
  /** The body so far. For a stream, it is only what came before the first event. */
  private text = '';
  private bytes = 0;
  private phase: 'opening' | 'streaming' | 'ending' | 'satisfied' = 'opening';

  constructor(
    private readonly request: WireRequest,
    private readonly head: Head,
  ) {
    if (this.isRefusal || !isEventStream(head.headers, isStreaming(request.operation))) return;
    this.events = createParser({
      maxBufferSize: request.maxBytes,
      onEvent: ({ event, data }) => this.onEvent(event, data),
      onError: ({ type }) => {
        if (type === 'max-buffer-size-exceeded') throw responseTooLarge(request.agent, request.maxBytes);
      },
    });
  }

  /** Reads one chunk of the body, and returns true once nothing more is needed. */
  read(chunk: Uint8Array): boolean {
    const text = this.decoder.decode(chunk, { stream: true });
    this.bytes += chunk.length;
    if (this.events) {
      if (this.phase === 'opening' && this.bytes <= MAX_ERROR_BYTES) this.text += text;
      this.events.feed(text);
      return this.phase === 'satisfied';
    }
    if (this.isRefusal && this.bytes > MAX_ERROR_BYTES) throw this.errorOf(undefined);
    if (this.bytes > this.request.maxBytes) throw responseTooLarge(this.request.agent, this.request.maxBytes);
    this.text += text;
    return false;
  }

  end(): void {
    if (this.isRefusal) throw this.refusalOfBody();
    if (!this.events) {
      if (!this.text.trim() && isStreaming(this.request.operation)) return;
      return this.deliver(this.parse(this.text), this.bytes, 'an answer');
    }
    // Some peers refuse with a plain JSON body, and still call it an event stream.
    const plain = this.phase === 'opening' ? this.parse(this.text) : undefined;
    if (plain !== undefined) return this.deliver(plain, this.bytes, 'an answer');
    this.phase = 'ending';
    this.events.feed('\n\n');
  }

  /** The refusal that the status alone shows, for an answer whose body was cut. */
  refusal(): RemoteA2AError | undefined {
    return this.isRefusal ? this.refusalOfBody() : undefined;
  }

  private get isRefusal(): boolean {
    return this.head.status >= 300;
  }

  private parse(text: string): unknown {
    try {
      return jsonOf(text);
    } catch (error) {
      throw pastLimits(this.request.agent, error);
    }
  }

  private refusalOfBody(): RemoteA2AError {
    try {
      return this.errorOf(jsonOf(this.text));
    } catch {
      return this.errorOf(undefined);
    }
  }

  private onEvent(event: string | undefined, data: string): void {
    if (this.phase === 'satisfied' || !data.trim() || HEARTBEAT_EVENTS.includes(event ?? '')) return;
    const payload = this.parse(data);
    // A last event that lacks its closing blank line counts if its JSON is whole. Otherwise the stream was cut.
    if (this.phase === 'ending' && payload === undefined) return;
    this.phase = 'streaming';
    this.text = '';
    const isBareError = event === 'error' && !(isRecord(payload) && 'error' in payload);
    if (isBareError) throw this.errorOf({ error: isRecord(payload) ? payload : { message: data } });
    this.deliver(payload, Buffer.byteLength(data), 'a stream event');
  }

  private deliver(payload: unknown, bytes: number, what: string): void {
    const { agent, maxBytes, onPayload } = this.request;
    if (bytes > maxBytes) throw responseTooLarge(agent, maxBytes);
    if (payload === undefined) throw invalidResponse(agent, `sent ${what} that is not valid JSON`);
    // Only a top-level `error` is a refusal. A task may have a field of that name too, and a bare task is known by its
    // `status`.
    if (isRecord(payload) && isRecord(payload.error) && !('status' in payload)) throw this.errorOf(payload);
    const result = this.head.isRpc && isRecord(payload) && 'result' in payload ? payload.result : payload;
    if (onPayload(result, bytes)) this.phase = 'satisfied';
  }

  private errorOf(body: unknown): RemoteA2AError {
    const { agent, auth } = this.request;
    const envelope = isRecord(body) ? body : {};
    const message = envelope.message ?? envelope.detail ?? envelope.error;
    // On HTTP+JSON, A2A 0.3 refuses with a bare JSON-RPC error.
    const code = typeof envelope.code === 'number' && envelope.code <= -32_000 ? envelope.code : undefined;
    const error = isRecord(envelope.error) ? envelope.error : { message, code };
    const { status: httpStatus, headers } = this.head;
    return new RemoteA2AError({ agent, error, httpStatus, headers, secrets: auth.secrets });
  }
}
