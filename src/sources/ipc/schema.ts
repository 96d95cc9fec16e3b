import { type ErrorCode, MorselError } from '../../errors.ts';
import type { ArrowField } from '../../types/arrow.ts';
import { DEEPEST_NESTING } from '../../types/js-value-shape.ts';
import {
  type ColumnType,
  columnType,
  DICTIONARY_ID,
  type ForeignType,
  sameFormat,
  TYPE_NAMES,
} from '../arrow/schema.ts';
import type { Table } from './flatbuffer.ts';

/** A count of arrays, of buffers and of arrays of views. The buffers that hold the text of views vary by batch. */
export type Tally = { nodes: number; buffers: number; views: number };

/** Where and how one array lies in each batch. */
type Placement = {
  readonly kind: string;
  readonly width: number;
  readonly before: Tally;
  /** An index into the list that `Schema.select` gives. */
  readonly dictionary: number | undefined;
  readonly children: readonly Placement[];
};

type PlacedField = {
  readonly field: ArrowField;
  readonly placement: Placement;
  readonly truncatesNanoseconds: boolean;
};

/** A field of Schema.fbs. The children of one with a dictionary lie in the batches of that dictionary. */
interface StoredField {
  readonly name: string;
  readonly type: ForeignType;
  readonly children: readonly StoredField[];
  readonly dictionaryId: bigint | undefined;
}

export interface StoredColumn {
  readonly name: string;
  /** Or why it cannot be read. */
  readonly type: ColumnType | MorselError;
  readonly stored: StoredField;
  readonly before: Tally;
}

export type Fail = (problem: string, code?: ErrorCode) => never;

const MOST_FIELDS = 100_000;
/** A flatbuffer may point at one long name many times. */
const MOST_TEXT_BYTES = 64 << 20;
/** From this `MetadataVersion` on, a union has no validity buffer. */
const V5 = 4;

const FIELD = { name: 0, typeId: 2, type: 3, dictionary: 4, children: 5 };
const ENCODING = { id: 0, indexType: 1 };
const SCHEMA = { endianness: 0, fields: 1 };

const integerType = (type: Table) => ({ bitWidth: type.integer(0, 4), isSigned: type.integer(1, 1) !== 0 });
const MILLISECONDS = 1;

/** The parameters of the types that have some, with the defaults of Schema.fbs. */
const PARAMETERS: Readonly<Record<string, (type: Table) => Partial<ForeignType>>> = {
  Int: integerType,
  Float: (type) => ({ precision: type.integer(0, 2) }),
  Decimal: (type) => ({ precision: type.integer(0, 4), scale: type.integer(1, 4), bitWidth: type.integer(2, 4, 128) }),
  Date: (type) => ({ unit: type.integer(0, 2, MILLISECONDS) }),
  Time: (type) => ({ unit: type.integer(0, 2, MILLISECONDS), bitWidth: type.integer(1, 4, 32) }),
  // A zone only says that the values are instants.
  Timestamp: (type) => ({ unit: type.integer(0, 2), timezone: type.vector(1).length > 0 ? 'UTC' : null }),
  Interval: (type) => ({ unit: type.integer(0, 2) }),
  Duration: (type) => ({ unit: type.integer(0, 2, MILLISECONDS) }),
  Union: (type) => ({ mode: type.integer(0, 2) }),
  FixedSizeBinary: (type) => ({ byteWidth: type.integer(0, 4) }),
  FixedSizeList: (type) => ({ listSize: type.integer(0, 4) }),
};

/** The types that do not have two buffers. */
const BUFFER_COUNTS: Readonly<Record<string, number>> = {
  ...{ Null: 0, RunEndEncoded: 0, Struct: 1, FixedSizeList: 1 },
  ...{ Binary: 3, Utf8: 3, LargeBinary: 3, LargeUtf8: 3, ListView: 3, LargeListView: 3 },
};

/** The columns of a file, and where each lies in its batches. */
export class Schema {
  readonly columns: readonly StoredColumn[];
  /** All that a record batch holds. */
  readonly whole: Tally = { nodes: 0, buffers: 0, views: 0 };
  private readonly version: number;
  private readonly fail: Fail;
  private fieldCount = 0;
  private textBytes = 0;

  constructor(schema: Table, version: number, fail: Fail) {
    this.version = version;
    this.fail = fail;
    if (schema.integer(SCHEMA.endianness, 2) !== 0)
      fail('the data is big-endian, which is not supported', 'UNSUPPORTED');
    this.columns = Array.from(schema.tables(SCHEMA.fields), (table) => {
      const stored = this.field(table, 0);
      const before = { ...this.whole };
      this.pass(stored, this.whole);
      return { name: stored.name, type: typeOrRefusal(stored), stored, before };
    });
    if (this.columns.length === 0) fail('the schema has no columns');
  }

  /** What the native scan needs to read these columns, of which none is refused. */
  select(columns: readonly (StoredColumn | undefined)[], truncatesNanoseconds: boolean) {
    const dictionaries: (PlacedField & { readonly id: bigint })[] = [];
    const places = new Map<bigint, number>();
    const dictionaryOf = (stored: StoredField, id: bigint, type: ColumnType, column: string): number => {
      const known = places.get(id);
      if (known !== undefined) {
        if (sameFormat(dictionaries[known].field, type.field)) return known;
        this.fail(`the Arrow data is malformed: dictionary ${id} has two types`);
      }
      const entries = { ...stored, type: stored.type.dictionary, dictionaryId: undefined };
      const placement = place(entries, type, { nodes: 0, buffers: 0, views: 0 }, column);
      if (places.has(id)) this.fail(`the Arrow data is malformed: dictionary ${id} holds itself`);
      places.set(id, dictionaries.length);
      return dictionaries.push({ id, field: { ...type.field, name: column }, placement, truncatesNanoseconds }) - 1;
    };
    const place = (stored: StoredField, type: ColumnType, next: Tally, column: string): Placement => {
      const { layout } = type;
      const before = { ...next };
      this.count(stored, next);
      return {
        kind: layout.kind,
        width: 'width' in layout ? layout.width : 'size' in layout ? layout.size : 0,
        before,
        dictionary: type.dictionary && dictionaryOf(stored, stored.dictionaryId as bigint, type.dictionary, column),
        children: type.children.map((child, index) => place(stored.children[index], child, next, column)),
      };
    };
    const placed = columns.map((column): PlacedField | null => {
      if (!column) return null;
      const type = column.type as ColumnType;
      return {
        field: type.field,
        placement: place(column.stored, type, { ...column.before }, column.name),
        truncatesNanoseconds,
      };
    });
    return { columns: placed, dictionaries };
  }

  private field(table: Table, depth: number): StoredField {
    if (depth > DEEPEST_NESTING) this.fail(`a type is nested more than the limit of ${DEEPEST_NESTING} deep`, 'LIMIT');
    if (++this.fieldCount > MOST_FIELDS) this.fail(`there are more than the limit of ${MOST_FIELDS} fields`, 'LIMIT');
    const nameBytes = table.vector(FIELD.name);
    this.textBytes += nameBytes.length;
    if (this.textBytes > MOST_TEXT_BYTES) this.fail('the names are longer than the limit of 64 MB', 'LIMIT');
    const name = nameBytes.toString();
    const typeId = table.integer(FIELD.typeId, 1);
    if (typeId <= 0) this.fail(`the Arrow data is malformed: the field "${name}" has no type`);
    if (typeId >= TYPE_NAMES.length) {
      // Without its count of buffers, no later column could be found.
      this.fail(`the field "${name}" has the Arrow type number ${typeId}, which is not supported`, 'UNSUPPORTED');
    }
    const parameters = table.table(FIELD.type);
    const children = Array.from(table.tables(FIELD.children), (child) => this.field(child, depth + 1));
    const type = { typeId, children, ...(parameters && PARAMETERS[TYPE_NAMES[typeId]]?.(parameters)) } as ForeignType;
    const encoding = table.table(FIELD.dictionary);
    if (!encoding) return { name, type, children, dictionaryId: undefined };
    const indexType = encoding.table(ENCODING.indexType);
    const indices = {
      typeId: TYPE_NAMES.indexOf('Int'),
      ...(indexType ? integerType(indexType) : { bitWidth: 32, isSigned: true }),
    };
    const encoded = { typeId: DICTIONARY_ID, indices, dictionary: type } as ForeignType;
    return { name, type: encoded, children, dictionaryId: encoding.long(ENCODING.id) };
  }

  /** Counts the field's own array. */
  private count({ type }: StoredField, tally: Tally): void {
    const name = TYPE_NAMES[type.typeId];
    tally.nodes++;
    tally.buffers += name === 'Union' ? (type.mode ? 2 : 1) + (this.version < V5 ? 1 : 0) : (BUFFER_COUNTS[name] ?? 2);
    if (name === 'BinaryView' || name === 'Utf8View') tally.views++;
  }

  /** Counts all the arrays that the field has in a record batch. */
  private pass(field: StoredField, tally: Tally): void {
    this.count(field, tally);
    if (field.dictionaryId === undefined) for (const child of field.children) this.pass(child, tally);
  }
}

function typeOrRefusal({ name, type }: StoredField): ColumnType | MorselError {
  try {
    return columnType(name, type);
  } catch (error) {
    if (error instanceof MorselError) return error;
    throw error;
  }
}
