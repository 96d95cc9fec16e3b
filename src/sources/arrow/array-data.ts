/** An ArrowArray of the C data interface with an offset of 0, as plain data. Native code checks all of it. */
export interface ArrayData {
  readonly length: number;
  readonly nullCount: number;
  readonly buffers: readonly Uint8Array[];
  readonly children: readonly ArrayData[];
  readonly dictionary?: ArrayData | undefined;
}

export const NO_BYTES: Uint8Array = new Uint8Array(0);

export function bytesOf(view: ArrayBufferView | undefined): Uint8Array {
  return view?.byteLength ? new Uint8Array(view.buffer, view.byteOffset, view.byteLength) : NO_BYTES;
}

export const batchData = (length: number, children: readonly ArrayData[]): ArrayData => ({
  length,
  nullCount: 0,
  buffers: [NO_BYTES],
  children,
});

/** A dictionary counts only the first time that it is met. */
export function byteLength({ buffers, children, dictionary }: ArrayData, met: WeakSet<ArrayData>): number {
  let total = buffers.reduce((sum, buffer) => sum + buffer.length, 0);
  if (dictionary && !met.has(dictionary)) total += byteLength(dictionary, met.add(dictionary));
  return children.reduce((sum, child) => sum + byteLength(child, met), total);
}

export const hasNulls = ({ nullCount, dictionary }: ArrayData): boolean =>
  nullCount !== 0 || (dictionary !== undefined && hasNulls(dictionary));

/** The last buffer of an array of views, which gives the sizes of its data buffers. */
export const sizesBuffer = (data: readonly Uint8Array[]): Uint8Array =>
  bytesOf(BigInt64Array.from(data, ({ length }) => BigInt(length)));
