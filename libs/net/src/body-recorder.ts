/** How much of a body a log line shows. */
export type Capture = 'complete' | 'truncated' | 'dropped-capacity' | 'interrupted' | 'disabled';

type Emit = (capture: Capture, bytes: number, text?: string) => void;

/** Collects a body's bytes within a bound, and decodes them only once they are together. */
export interface BodyRecorder {
  add(chunk: Uint8Array): void;
  end(interrupted: boolean): void;
}

class BoundedBytes {
  size = 0;
  private readonly chunks: Buffer[] = [];

  constructor(private readonly capacity: number) {}

  get overflowed(): boolean {
    return this.size > this.capacity;
  }

  add(chunk: Uint8Array): void {
    // The bytes are copied, since a slice would keep the whole network buffer alive.
    if (this.size < this.capacity) this.chunks.push(Buffer.from(chunk.subarray(0, this.capacity - this.size)));
    this.size += chunk.length;
  }

  /** With `stream`, the decoder leaves out a last character that the capacity cut in two. */
  text(): string {
    return new TextDecoder().decode(Buffer.concat(this.chunks), { stream: true });
  }
}

/** Records a body that is logged once, at its end. */
export class WholeBodyRecorder implements BodyRecorder {
  private readonly bytes: BoundedBytes;

  constructor(
    capacity: number,
    private readonly emit: Emit,
  ) {
    this.bytes = new BoundedBytes(capacity);
  }

  add(chunk: Uint8Array): void {
    this.bytes.add(chunk);
  }

  end(interrupted: boolean): void {
    const { size, overflowed } = this.bytes;
    if (size === 0) return;
    this.emit(interrupted ? 'interrupted' : overflowed ? 'truncated' : 'complete', size, this.bytes.text());
  }
}

const CR = 0x0d;
const LF = 0x0a;

/** Records an event stream, which is logged frame by frame. A frame that is over the capacity is dropped whole. */
export class SseRecorder implements BodyRecorder {
  private frame: BoundedBytes;
  private atLineStart = true;
  private afterCr = false;

  constructor(
    private readonly capacity: number,
    private readonly emit: Emit,
  ) {
    this.frame = new BoundedBytes(capacity);
  }

  add(chunk: Uint8Array): void {
    let start = 0;
    for (let index = 0; index < chunk.length; index++) {
      const byte = chunk[index];
      const endsCrLf = byte === LF && this.afterCr;
      this.afterCr = byte === CR;
      if (endsCrLf) {
        if (index === start && this.frame.size === 0) start++;
        continue;
      }
      const endsLine = byte === CR || byte === LF;
      if (endsLine && this.atLineStart) {
        this.frame.add(chunk.subarray(start, index));
        this.flush('complete');
        start = index + 1;
      }
      this.atLineStart = endsLine;
    }
    if (start < chunk.length) this.frame.add(chunk.subarray(start));
  }

  end(): void {
    this.flush('interrupted');
  }

  private flush(capture: Capture): void {
    const { frame } = this;
    this.frame = new BoundedBytes(this.capacity);
    if (frame.overflowed) this.emit('dropped-capacity', frame.size);
    else if (frame.size > 0) this.emit(capture, frame.size, frame.text());
  }
}
