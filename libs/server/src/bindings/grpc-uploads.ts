import type { Http2Stream } from 'node:http2';
import type * as Grpc from '@grpc/grpc-js';
import type { Refusal } from './refusals.js';
import { Upload } from './uploads.js';

/** Draws on the memory budget for a message while grpc-js gathers it, of which its public API shows nothing. */
export function meterUploads(
  grpc: Pick<typeof Grpc, 'ServerInterceptingCall'>,
  maxBodyBytes: number,
  statusOf: (refusal: Refusal) => Grpc.StatusObject,
): Grpc.ServerInterceptor {
  return (_method, call) => {
    const { stream } = call as unknown as { stream?: Http2Stream };
    const upload = new Upload((refusal) => {
      call.sendStatus(statusOf(refusal));
      stream?.removeAllListeners('data').resume().close();
    });
    let size = 0;
    stream?.once('close', () => upload.end());
    stream?.on('data', (chunk: Buffer) => {
      // A first byte of 1 marks a compressed message, which may grow to the limit.
      size += size === 0 && chunk[0] === 1 ? maxBodyBytes : chunk.length;
      upload.reach(size);
    });
    const onReceiveHalfClose = (next: () => void) => {
      upload.end();
      next();
    };
    return new grpc.ServerInterceptingCall(call, { start: (next) => next({ onReceiveHalfClose }) });
  };
}
