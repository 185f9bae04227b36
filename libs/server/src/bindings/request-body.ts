import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import { unzipSync } from 'node:zlib';
import { Holding } from '../../../platform/src/index.js';
import { measureJson } from '../../../protocol/src/index.js';
import { checkDepth } from './operations.js';
import { Refusal } from './refusals.js';
import { onceOver } from './unread-answers.js';
import { holdBody, Upload } from './uploads.js';

/** @limit Reading and dropping the rest of an oversized body, so that its sender gets to read the 413. */
const DISCARD_MS = 5_000;
const JSON_TYPE = /^\s*application\/(a2a\+)?json\s*(;|$)/i;
const utf8 = new TextDecoder('utf-8', { fatal: true });

/** A request's body, or the reason to refuse it. The refusal is sent only after the guards have let the caller in. */
export interface Body {
  readonly json?: unknown;
  readonly bytes?: Buffer;
  readonly refusal?: Refusal;
  /** The body's share of the memory budget, which is held until the response closes. */
  readonly holding?: Holding;
}

const uploads = new WeakSet<Socket>();

/** True while the connection is part way through the body of a request to an agent. */
export const isUploading = (socket: Socket): boolean => uploads.has(socket);

/**
 * Reads a JSON body and calls `done` once, unless the sender goes away first. Past a limit it calls `done` at once,
 * with a refusal.
 */
export function readBody(
  request: IncomingMessage,
  response: ServerResponse,
  limit: number,
  done: (body: Body) => void,
): void {
  // Serverless hosts hand over a request whose body they have parsed.
  if (request.readableEnded) return done(checked(() => ({ json: (request as { body?: unknown }).body })));
  const length = Number(request.headers['content-length']);
  const chunks: Buffer[] = [];
  const holding = new Holding();
  let upload: Upload | undefined;
  let size = 0;
  let isGone = false;
  const { socket } = request;
  uploads.add(socket);
  onceOver(request, response, () => {
    isGone = true;
    upload?.end();
    holding.release();
  });
  const onEnd = () => {
    uploads.delete(socket);
    upload?.end();
    if (!isGone) done(checked(() => parse(request, Buffer.concat(chunks.splice(0)), limit, holding)));
  };
  const onData = (chunk: Buffer) => {
    size += chunk.length;
    if (size > limit) return refuse(tooLarge(limit));
    chunks.push(chunk);
    if (size !== length && !isGone) (upload ??= new Upload(refuse)).reach(size);
  };
  const refuse = (refusal: Refusal) => {
    request.off('data', onData).off('end', onEnd).resume();
    chunks.length = 0;
    upload?.end();
    const timer = setTimeout(() => request.destroy(), DISCARD_MS).unref();
    request.once('close', () => {
      uploads.delete(socket);
      clearTimeout(timer);
    });
    done({ refusal });
  };
  if (length > limit) refuse(tooLarge(limit));
  else request.on('data', onData).on('end', onEnd);
}

function checked(read: () => Body): Body {
  try {
    const body = read();
    checkDepth(body.json);
    return body;
  } catch (error) {
    // The parser's message quotes the body, so it is not kept.
    return {
      refusal: error instanceof Refusal ? error : new Refusal('JSON_PARSE', 'The body is not valid UTF-8 JSON'),
    };
  }
}

function parse({ headers }: IncomingMessage, sent: Buffer, limit: number, holding: Holding): Body {
  if (sent.length === 0) return {};
  if (!JSON_TYPE.test(headers['content-type'] ?? '')) {
    throw new Refusal('CONTENT_TYPE_NOT_SUPPORTED', 'Send the body as application/json or application/a2a+json');
  }
  const encoding = headers['content-encoding']?.toLowerCase() ?? 'identity';
  const bytes = encoding === 'identity' ? sent : unzip(sent, limit);
  const text = utf8.decode(bytes);
  holdBody(holding, bytes.length, () => measureJson(text, 'The request'));
  return { json: JSON.parse(text), bytes, holding };
}

function unzip(bytes: Buffer, limit: number): Buffer {
  try {
    return unzipSync(bytes, { maxOutputLength: limit });
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).code === 'ERR_BUFFER_TOO_LARGE') throw tooLarge(limit);
    throw new Refusal('JSON_PARSE', 'The body has a Content-Encoding, but is neither gzip nor deflate', { cause });
  }
}

const tooLarge = (limit: number) => new Refusal('PAYLOAD_TOO_LARGE', `The body is larger than ${limit} bytes`);
