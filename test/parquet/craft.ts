// Builds small Parquet files field by field, to say what no real writer would.

/** A struct's fields by their Thrift ids. Numbers are written as 64-bit integers, which the reader takes for any width. */
export type Struct = { [id: number]: Thrift | undefined };
type Thrift = number | string | Uint8Array | Struct | Thrift[];

function varint(value: bigint): number[] {
  return value < 128n ? [Number(value)] : [Number(value & 127n) | 128, ...varint(value >> 7n)];
}

const zigzag = (value: number) => varint(value < 0 ? BigInt(-value) * 2n - 1n : BigInt(value) * 2n);
const isBytes = (value: Thrift) => typeof value === 'string' || value instanceof Uint8Array;
const typeOf = (value: Thrift) => (typeof value === 'number' ? 6 : isBytes(value) ? 8 : Array.isArray(value) ? 9 : 12);

function thrift(value: Thrift): number[] {
  if (typeof value === 'number') return zigzag(value);
  if (isBytes(value)) return [...varint(BigInt(Buffer.from(value).length)), ...Buffer.from(value)];
  if (Array.isArray(value))
    return [0xf0 | typeOf(value[0] ?? 0), ...varint(BigInt(value.length)), ...value.flatMap(thrift)];
  const fields = Object.entries(value).flatMap(([id, field]) =>
    field === undefined ? [] : [typeOf(field), ...zigzag(Number(id)), ...thrift(field)],
  );
  return [...fields, 0];
}

export const int32s = (...values: number[]) => Buffer.from(Int32Array.from(values).buffer);
export const sized = (bytes: ArrayLike<number>) => Buffer.concat([int32s(bytes.length), Uint8Array.from(bytes)]);

export function page(values: number, body: Uint8Array, { header = {} as Struct, data = {} as Struct } = {}): Buffer {
  const fields = { 1: 0, 2: body.length, 3: body.length, 5: { 1: values, 2: 0, 3: 3, 4: 3, ...data }, ...header };
  return Buffer.concat([Buffer.from(thrift(fields)), body]);
}

export const dictionaryPage = (entries: number, body: Uint8Array) =>
  page(0, body, { header: { 1: 2, 5: undefined, 7: { 1: entries, 2: 0 } } });

export interface Column {
  /** Its elements of the schema. */
  readonly schema: Struct[];
  readonly pages: Uint8Array[];
  /** Fields of its ColumnMetaData. */
  readonly metadata?: Struct;
}

/** A file of one row group, with one leaf in each column. */
export function craft(rows: number, columns: readonly Column[], fields: Struct = {}): Buffer {
  let offset = 4;
  const chunks = columns.map(({ schema, pages, metadata }) => {
    const size = Buffer.concat(pages).length;
    offset += size;
    return {
      2: 0,
      3: { 1: schema.at(-1)?.[1], 2: [0], 4: 0, 5: rows, 6: size, 7: size, 9: offset - size, ...metadata },
    };
  });
  const schema = [{ 4: 'root', 5: columns.length }, ...columns.flatMap((column) => column.schema)];
  const footer = Buffer.from(thrift({ 1: 1, 2: schema, 3: rows, 4: [{ 1: chunks, 2: 0, 3: rows }], ...fields }));
  const magic = Buffer.from('PAR1');
  return Buffer.concat([magic, ...columns.flatMap(({ pages }) => pages), footer, int32s(footer.length), magic]);
}
