import { randomUUID } from 'node:crypto';
import {
  isSensitiveKey,
  logLine,
  MASK,
  redactText,
  type A2atLogger,
  type LogFields,
} from '../../platform/src/index.js';
import { messageOf } from '../../protocol/src/index.js';
import type { AuthHeaders } from './auth-headers.js';
import { SseRecorder, WholeBodyRecorder, type BodyRecorder, type Capture } from './body-recorder.js';
import { redactBody, redactFrame, withoutCutSecret } from './body-redaction.js';
import { isEventStream } from './event-stream.js';

export interface ObservedCall {
  /** Is called for each log line, so that `remoteTaskId` appears as soon as it is known. */
  readonly fields?: () => LogFields;
  /** These headers are masked whatever their names, and their secrets wherever they stand. */
  readonly auth?: AuthHeaders;
  readonly asksForStream?: boolean;
}

interface ExchangeSettings {
  readonly logger: A2atLogger;
  readonly includeBody: boolean;
  readonly maxBodyChars: number;
  readonly secrets: readonly string[];
}

type HeaderMap = Readonly<Record<string, unknown>>;
type Direction = 'request' | 'response';

/** Logs one request and its response. No method throws, so that logging never changes what is delivered. */
export class ProtocolExchange {
  private readonly requestId = randomUUID();
  private readonly startedAt = performance.now();
  private readonly recorders: Partial<Record<Direction, BodyRecorder>> = {};
  private ended = false;

  constructor(
    private readonly settings: ExchangeSettings,
    private readonly call: ObservedCall,
  ) {}

  request(method: string, target: string, headers: HeaderMap): void {
    quietly(() => {
      this.write('request', { method, target: this.masked(target) }, { headers: this.maskedHeaders(headers) });
      this.recorders.request = this.recorder('request', false);
    });
  }

  response(status: number | undefined, headers: HeaderMap): void {
    quietly(() => {
      this.write('response', { status }, { headers: this.maskedHeaders(headers) });
      const isStream = isEventStream(headers, this.call.asksForStream && status === 200);
      this.recorders.response = this.recorder('response', isStream);
    });
  }

  bytes(direction: Direction, chunk: Uint8Array): void {
    quietly(() => this.recorders[direction]?.add(chunk));
  }

  endOfBody(direction: Direction, interrupted = false): void {
    const recorder = this.recorders[direction];
    this.recorders[direction] = undefined;
    quietly(() => recorder?.end(interrupted));
  }

  /** Logs a gRPC message as its protobuf JSON, and marks the line as such. */
  message(direction: Direction, json: unknown): void {
    quietly(() => {
      const recorder = new WholeBodyRecorder(this.settings.maxBodyChars, (capture, _bytes, text) =>
        this.writeBody(`${direction}-message`, { view: 'protobuf-json' }, capture, text, redactBody),
      );
      recorder.add(Buffer.from(JSON.stringify(json)));
      recorder.end(false);
    });
  }

  /** Logs the end of the exchange. Calls after the first do nothing. */
  end(error?: unknown): void {
    if (this.ended) return;
    this.ended = true;
    const interrupted = error !== undefined;
    this.endOfBody('request', interrupted);
    this.endOfBody('response', interrupted);
    quietly(() =>
      this.write('end', {
        outcome: interrupted ? 'interrupted' : 'complete',
        ms: Math.round(performance.now() - this.startedAt),
        error: interrupted ? this.masked(messageOf(error)) : undefined,
      }),
    );
  }

  private recorder(direction: Direction, isStream: boolean): BodyRecorder {
    const [Recorder, event, redact] = isStream
      ? [SseRecorder, `${direction}-frame`, redactFrame]
      : [WholeBodyRecorder, `${direction}-body`, redactBody];
    return new Recorder(this.settings.maxBodyChars, (capture, bytes, text) =>
      quietly(() => this.writeBody(event, { bytes }, capture, text, redact)),
    );
  }

  private writeBody(
    event: string,
    fields: LogFields,
    capture: Capture,
    text: string | undefined,
    redact: typeof redactBody,
  ): void {
    const { includeBody, maxBodyChars, secrets } = this.settings;
    if (!includeBody) return this.write(event, { ...fields, capture: 'disabled' });
    if (text === undefined) return this.write(event, { ...fields, capture });
    const masked = redact(capture === 'complete' ? text : withoutCutSecret(text, secrets), secrets);
    const grewPastBound = capture === 'complete' && masked.length > maxBodyChars;
    const body = masked.slice(0, maxBodyChars);
    this.write(event, { ...fields, capture: grewPastBound ? 'truncated' : capture }, { body });
  }

  private masked(text: string): string {
    return redactText(text, this.settings.secrets);
  }

  private maskedHeaders(headers: HeaderMap): string {
    const fromAuth = this.call.auth?.headers ?? {};
    const isSecret = (name: string) => isSensitiveKey(name) || (name !== 'accept' && Object.hasOwn(fromAuth, name));
    const entries = Object.entries(headers)
      .filter(([, value]) => value !== undefined)
      .map(([name, value]) => [name, isSecret(name.toLowerCase()) ? MASK : this.masked(String(value))]);
    return JSON.stringify(Object.fromEntries(entries));
  }

  /** `last` is text of any length, which runs to the end of the line. */
  private write(event: string, fields: LogFields, last: Readonly<Record<string, string>> = {}): void {
    const head = logLine('PROTOCOL', { event, requestId: this.requestId, ...this.call.fields?.(), ...fields });
    const tail = Object.entries(last).map(([name, text]) => ` ${name}=${oneLine(text)}`);
    this.settings.logger.debug(head + tail.join(''));
  }
}

/** Control characters are written as escapes, so that a peer can forge no line and drive no terminal. */
function oneLine(text: string): string {
  return text.replace(/[\p{Cc}\u2028\u2029]/gu, (character) =>
    character === '\n' ? '\\n' : `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

function quietly(observe: () => void): void {
  try {
    observe();
  } catch {
    // A line of the log is lost, and the call goes on.
  }
}
