import { Readable } from 'node:stream';
import { A2atError, isRecord } from '../../../protocol/src/index.js';

/** A stream of values to pull, with a way to stop its producer even while that is silent. */
export interface Source {
  next(): Promise<{ readonly done?: boolean; readonly value?: unknown }>;
  stop(): unknown;
}

type Fields = Record<string, unknown>;

/** Reads an agent's result as a stream. Undefined where the result is not one. */
export function sourceOf(result: object): Source | undefined {
  if (isAsyncIterable(result)) {
    // A stream of the `openai` package carries the AbortController of its request.
    const { controller } = result as { controller?: unknown };
    if (!(controller instanceof AbortController)) return plainSource(result);
    return { ...textsOf(plainSource(result), openAiText), stop: () => controller.abort() };
  }
  if ('toJSON' in result) return undefined;
  // The `textStream` of the `ai` package ends silently when the model fails, so this reads `fullStream`, which has the
  // error.
  if ('toTextStreamResponse' in result && 'fullStream' in result) {
    return textsOf(plainSource(result.fullStream as AsyncIterable<unknown>), aiText);
  }
  const { textStream } = result as Fields;
  return isAsyncIterable(textStream) ? plainSource(textStream) : undefined;
}

function isAsyncIterable(value: unknown): value is AsyncIterable<unknown> {
  return typeof value === 'object' && value !== null && Symbol.asyncIterator in value;
}

// Web and Node streams are stopped by their own methods, since the `return` of their iterators would wait for the next
// chunk.
function plainSource(stream: AsyncIterable<unknown>): Source {
  if (stream instanceof ReadableStream) {
    const reader = stream.getReader();
    return { next: () => reader.read(), stop: () => reader.cancel().catch(() => undefined) };
  }
  const iterator = stream[Symbol.asyncIterator]();
  return {
    next: () => iterator.next(),
    stop: () => (stream instanceof Readable ? stream.destroy() : iterator.return?.()),
  };
}

function textsOf(events: Source, textOf: (event: Fields) => unknown): Source {
  return {
    ...events,
    async next() {
      const { done, value } = await events.next();
      return { done, value: isRecord(value) ? textOf(value) || undefined : value };
    },
  };
}

interface ChatChunk {
  readonly choices?: { text?: string; delta?: { content?: string; refusal?: string } }[];
}

/** The text of a Chat Completions or Responses event. An event of any other kind is passed on as data. */
function openAiText(event: Fields): unknown {
  const { choices } = event as ChatChunk;
  if (Array.isArray(choices)) return choices[0]?.delta?.content || choices[0]?.delta?.refusal || choices[0]?.text;
  const type = String(event.type);
  if (type === 'error') throw modelError(event.message);
  if (type === 'response.failed') throw modelError((event.response as { error?: Error }).error?.message);
  if (!type.startsWith('response.')) return event;
  return (type === 'response.output_text.delta' || type === 'response.refusal.delta') && event.delta;
}

function aiText(part: Fields): unknown {
  if (part.type === 'error') throw part.error;
  if (part.type === 'abort') throw modelError('it was aborted');
  return part.type === 'text-delta' && (part.text ?? part.textDelta);
}

const modelError = (reason: unknown) => new A2atError('agent.failed', `The model's stream failed: ${String(reason)}`);
