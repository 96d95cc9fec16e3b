import { native } from '../native.ts';

interface FrameExports {
  addressOf(bytes: Uint8Array): bigint;
}

/** The memory that the interpreter works in, as views that all start at one 64-byte aligned address. */
export interface Frame {
  readonly bytes: Uint8Array;
  readonly i32: Int32Array;
  readonly f32: Float32Array;
  readonly f64: Float64Array;
}

const ALIGNMENT = 64;
const SMALLEST_FRAME_BYTES = 256 << 10;
const POOL_BYTES = 16 << 20;

/** Idle frames, the latest last. */
const pool: Frame[] = [];
let pooledBytes = 0;

export function allocateFrame(size: number): Frame {
  const buffer = new ArrayBuffer(size + ALIGNMENT);
  const start = Number(-native<FrameExports>().addressOf(new Uint8Array(buffer)) & BigInt(ALIGNMENT - 1));
  return {
    bytes: new Uint8Array(buffer, start, size),
    i32: new Int32Array(buffer, start, size / 4),
    f32: new Float32Array(buffer, start, size / 4),
    f64: new Float64Array(buffer, start, size / 8),
  };
}

/** A frame of at least `bytes` bytes, which may hold anything. */
export function acquireFrame(bytes: number): Frame {
  for (let index = pool.length - 1; index >= 0; index--) {
    const frame = pool[index];
    if (frame.bytes.length < bytes) continue;
    pool.copyWithin(index, index + 1).pop();
    pooledBytes -= frame.bytes.length;
    return frame;
  }
  return allocateFrame(Math.max(1, Math.ceil(bytes / SMALLEST_FRAME_BYTES)) * SMALLEST_FRAME_BYTES);
}

/** Gives a frame back. The pool makes room for it by dropping those that have been idle longest. */
export function releaseFrame(frame: Frame): void {
  if (frame.bytes.length > POOL_BYTES) return;
  pool.push(frame);
  pooledBytes += frame.bytes.length;
  while (pooledBytes > POOL_BYTES) pooledBytes -= pool.shift()?.bytes.length ?? 0;
}
