import type { StateRef } from '../bytecode/graph.ts';
import { type Handle, native } from '../native.ts';
import { type Integer, LARGEST_EXACT_INTEGER, narrowInteger } from '../types/js-value.ts';
import type { Run } from '../vm/run.ts';

const addon = native<{
  /** Writes the next batch into `scratch` and gives that, or a larger buffer if it does not fit. */
  takeBatch(execution: Handle, state: number, scratch: ArrayBuffer): ArrayBuffer | undefined;
  enlargeBatches(execution: Handle, state: number, factor: number): void;
  /** The next batch, in native memory of its own. */
  takeOwnedBatch(execution: Handle, state: number): { buffer: ArrayBuffer; block: Handle } | undefined;
}>();

const WORDS_PER_ARRAY = 5;
const LARGEST_SCRATCH_BYTES = 4 << 20;

/**
 * A record batch in one buffer. Its first 32-bit word says whether another batch was ready. Then each array has five
 * words: its length, its count of NULLs, and where its three buffers begin. Arrays are numbered in pre-order, so the
 * struct of all columns is array 0. Buffers begin on multiples of 16.
 */
export class Batch {
  readonly buffer: ArrayBuffer;
  readonly bytes: Buffer;
  readonly words: Int32Array;

  constructor(buffer: ArrayBuffer) {
    this.buffer = buffer;
    this.bytes = Buffer.from(buffer);
    this.words = new Int32Array(buffer);
  }

  get isFollowed(): boolean {
    return this.words[0] !== 0;
  }

  length(array: number): number {
    return this.words[1 + array * WORDS_PER_ARRAY];
  }

  nullCount(array: number): number {
    return this.words[2 + array * WORDS_PER_ARRAY];
  }

  /** In bytes. Buffer 0 is the validity bitmap. */
  start(array: number, buffer: 0 | 1 | 2): number {
    return this.words[3 + array * WORDS_PER_ARRAY + buffer];
  }

  /** The signed 64-bit integer at a word. */
  int64(word: number): Integer {
    const low = this.words[word];
    const high = this.words[word + 1];
    if (high === low >> 31) return low;
    const nearest = high * 2 ** 32 + (low >>> 0);
    return Math.abs(nearest) < LARGEST_EXACT_INTEGER ? nearest : narrowInteger(this.bytes.readBigInt64LE(word * 4));
  }

  uint64(word: number): Integer {
    return this.words[word + 1] >= 0 ? this.int64(word) : this.bytes.readBigUInt64LE(word * 4);
  }

  int128(word: number): Integer {
    const sign = this.words[word + 1] >> 31;
    if (this.words[word + 2] === sign && this.words[word + 3] === sign) return this.int64(word);
    return (this.bytes.readBigInt64LE(word * 4 + 8) << 64n) | this.bytes.readBigUInt64LE(word * 4);
  }
}

let scratch = new Batch(new ArrayBuffer(16 << 10));

/** The next batch that is ready. It lasts only until the next call, so that small results allocate no buffer. */
export function takeTransientBatch(run: Run, state: StateRef): Batch | undefined {
  const buffer = addon.takeBatch(run.execution, state.index, scratch.buffer);
  if (buffer === undefined) return undefined;
  if (buffer === scratch.buffer) return scratch;
  const batch = new Batch(buffer);
  if (buffer.byteLength <= LARGEST_SCRATCH_BYTES) scratch = batch;
  return batch;
}

/** A reader across a network pays for each batch. This brings them to about 2 MB, within gRPC's usual limit of 4. */
const LENT_BATCH_FACTOR = 4;

/**
 * A way to take large batches from a run that has not started. Each lasts until the next is taken: a buffer for each
 * would make V8 collect its whole heap many times a second.
 */
export function batchLender(run: Run, state: StateRef): () => Batch | undefined {
  addon.enlargeBatches(run.execution, state.index, LENT_BATCH_FACTOR);
  let lent = new ArrayBuffer(0);
  return () => {
    const buffer = addon.takeBatch(run.execution, state.index, lent);
    lent = buffer ?? lent;
    return buffer && new Batch(buffer);
  };
}

const blocks = new WeakMap<ArrayBufferLike, Handle>();

/** The next batch that is ready, for the caller to keep. */
export function takeOwnedBatch(run: Run, state: StateRef): Batch | undefined {
  const owned = addon.takeOwnedBatch(run.execution, state.index);
  if (owned === undefined) return undefined;
  blocks.set(owned.buffer, owned.block);
  return new Batch(owned.buffer);
}

/** The native memory behind a buffer, if it came from `takeOwnedBatch`. */
export const blockOf = (buffer: ArrayBufferLike): Handle | undefined => blocks.get(buffer);
