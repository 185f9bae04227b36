import { Readable } from 'node:stream';
import { A2atError, MessageContent, type FileOptions } from '../../../protocol/src/index.js';
import type { Turn } from '../lifecycle/turn.js';

/** The part of Nest's class that the server uses. */
interface StreamableFile {
  getStream(): Readable | undefined;
  getHeaders(): { type?: string; disposition?: string | string[] };
}

/** A file whose bytes have yet to be read. */
export interface StreamedFile extends FileOptions {
  readonly stream: Readable;
}

export function streamedFileOf(value: unknown): StreamedFile | undefined {
  if (typeof value !== 'object' || value === null || 'toJSON' in value) return undefined;
  if (value instanceof Blob) {
    const filename = (value as Partial<File>).name;
    return { stream: Readable.from(value.stream()), filename, mediaType: value.type || undefined };
  }
  if (!isStreamableFile(value)) return undefined;
  const stream = value.getStream();
  if (!stream?.destroy) throw new A2atError('content.invalid_part', 'A StreamableFile takes bytes or a Node stream');
  const { type, disposition = '' } = value.getHeaders();
  return { stream, filename: filenameIn(String(disposition)), mediaType: type };
}

function isStreamableFile(value: Partial<StreamableFile>): value is StreamableFile {
  return typeof value.getStream === 'function' && typeof value.getHeaders === 'function';
}

function filenameIn(disposition: string): string | undefined {
  const encoded = /filename\*\s*=\s*utf-8'[^']*'([^;\s]+)/i.exec(disposition)?.[1];
  if (encoded) return decodeURIComponent(encoded);
  const [, quoted, bare] = /filename\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^;]+))/i.exec(disposition) ?? [];
  return quoted?.replace(/\\(.)/g, '$1') ?? bare?.trim();
}

/** Reads the file into one part. Reading stops when the turn ends, and a file too large for the task ends the turn. */
export async function readStreamedFile(turn: Turn, { stream, ...options }: StreamedFile): Promise<MessageContent> {
  turn.onEnd(() => stream.destroy());
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of stream) {
    chunks.push(Buffer.from(chunk as Uint8Array));
    bytes += (chunk as Uint8Array).length;
    if (!turn.fits({ bytes })) break;
  }
  return MessageContent.file(Buffer.concat(turn.isEnded ? [] : chunks), options);
}
