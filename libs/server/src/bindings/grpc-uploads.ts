import type { Http2Stream } from 'node:http2';
import type * as Grpc from '@grpc/grpc-js';
import { Refusal } from './refusals.js';
import { Upload } from './uploads.js';

/** A flag, and the length of the message. */
const PREFIX_BYTES = 5;
const COMPRESSED = 1;

/** Draws on the memory budget for a message while grpc-js gathers it, of which its public API shows nothing. */
export function meterUploads(
  grpc: Pick<typeof Grpc, 'ServerInterceptingCall'>,
  maxBodyBytes: number,
  statusOf: (refusal: Refusal) => Grpc.StatusObject,
): Grpc.ServerInterceptor {
  return (_method, call) => {
    const { stream } = call as unknown as { stream?: Http2Stream };
    const gatherers = (stream?.listeners('data') ?? []) as ((chunk: Buffer) => void)[];
    const refuse = (refusal: Refusal) => {
      gatherers.length = 0;
      call.sendStatus(statusOf(refusal));
      stream?.removeAllListeners('data').resume().close();
    };
    const upload = new Upload(refuse);
    const prefix = Buffer.alloc(PREFIX_BYTES);
    let size = 0;
    stream?.once('close', () => upload.end());
    stream?.removeAllListeners('data').on('data', (chunk: Buffer) => {
      if (size < PREFIX_BYTES) chunk.copy(prefix, size);
      size += chunk.length;
      // grpc-js would inflate every message before it found that there is more than one.
      if (size > PREFIX_BYTES + prefix.readUInt32BE(1)) refuse(new Refusal('INVALID_REQUEST', 'Send one message'));
      else upload.reach(prefix[0] === COMPRESSED ? maxBodyBytes : size);
      for (const gather of gatherers) gather(chunk);
    });
    const onReceiveHalfClose = (next: () => void) => {
      upload.end();
      next();
    };
    return new grpc.ServerInterceptingCall(call, { start: (next) => next({ onReceiveHalfClose }) });
  };
}
