import type * as Arrow from 'apache-arrow';
import { MorselError } from '../../errors.ts';
import type { ArrowField } from '../../types/arrow.ts';
import { DEEPEST_NESTING } from '../../types/js-value-shape.ts';
import * as sql from '../../types/sql-type.ts';

/** The properties of apache-arrow's DataType classes. Callers have their own copy of those, so we go by shape. */
export interface ForeignType {
  readonly typeId: number;
  readonly bitWidth: number;
  readonly isSigned: boolean;
  readonly precision: number;
  readonly scale: number;
  readonly unit: number;
  readonly timezone?: string | null;
  readonly mode: number;
  readonly byteWidth: number;
  readonly listSize: number;
  readonly children?: readonly { readonly name: string; readonly type: ForeignType }[] | null;
  readonly indices: ForeignType;
  readonly dictionary: ForeignType;
}

export const foreignType = (type: Arrow.DataType): ForeignType => type as unknown as ForeignType;

/** How the buffers of an array are arranged. A width is that of a value, or of an offset, in bytes. */
export type Layout =
  | { readonly kind: 'null' | 'bits' | 'views' | 'struct' | 'runs' }
  | { readonly kind: 'fixed' | 'bytes' | 'list' | 'listViews'; readonly width: number }
  | { readonly kind: 'fixedList'; readonly size: number };

/** All that the engine makes of an Arrow type. */
export interface ColumnType {
  readonly sqlType: sql.SqlType;
  readonly field: ArrowField;
  readonly layout: Layout;
  readonly children: readonly ColumnType[];
  readonly dictionary?: ColumnType | undefined;
}

/** apache-arrow's `Type`, which follows the numbering of the IPC format. */
export const TYPE_NAMES = `None Null Int Float Binary Utf8 Bool Decimal Date Time Timestamp Interval List Struct Union
  FixedSizeBinary FixedSizeList Map Duration LargeBinary LargeUtf8 LargeList RunEndEncoded BinaryView Utf8View ListView
  LargeListView`.split(/\s+/);
export const DICTIONARY_ID = -1;
const TIME_UNITS = 'smun';

type Form = readonly [format: string, type: sql.SqlType, layout: Layout];

const fixed = (format: string, type: sql.SqlType, width: number): Form => [format, type, { kind: 'fixed', width }];

const INTEGERS: Readonly<Record<number, readonly [signed: Form, unsigned: Form]>> = {
  8: [fixed('c', sql.TINYINT, 1), fixed('C', sql.UTINYINT, 1)],
  16: [fixed('s', sql.SMALLINT, 2), fixed('S', sql.USMALLINT, 2)],
  32: [fixed('i', sql.INTEGER, 4), fixed('I', sql.UINTEGER, 4)],
  64: [fixed('l', sql.BIGINT, 8), fixed('L', sql.UBIGINT, 8)],
};
const FLOATS = [fixed('e', sql.FLOAT, 2), fixed('f', sql.FLOAT, 4), fixed('g', sql.DOUBLE, 8)];
const DATES = [fixed('tdD', sql.DATE, 4), fixed('tdm', sql.DATE, 8)];
const TIMES = [...TIME_UNITS].map((unit, index) => fixed(`tt${unit}`, sql.TIME, index < 2 ? 4 : 8));
const DURATIONS = [...TIME_UNITS].map((unit) => fixed(`tD${unit}`, sql.INTERVAL, 8));
const INTERVALS = [fixed('tiM', sql.INTERVAL, 4), fixed('tiD', sql.INTERVAL, 8), fixed('tin', sql.INTERVAL, 16)];
const PLAIN: Readonly<Record<string, Form>> = {
  Null: ['n', sql.NULL, { kind: 'null' }],
  Bool: ['b', sql.BOOLEAN, { kind: 'bits' }],
  Utf8: ['u', sql.VARCHAR, { kind: 'bytes', width: 4 }],
  LargeUtf8: ['U', sql.VARCHAR, { kind: 'bytes', width: 8 }],
  Utf8View: ['vu', sql.VARCHAR, { kind: 'views' }],
  Binary: ['z', sql.BLOB, { kind: 'bytes', width: 4 }],
  LargeBinary: ['Z', sql.BLOB, { kind: 'bytes', width: 8 }],
  BinaryView: ['vz', sql.BLOB, { kind: 'views' }],
};

export const isCount = (value: number, most = 2 ** 31 - 1): boolean =>
  Number.isInteger(value) && value >= 0 && value <= most;

function decimalForm({ precision, scale, bitWidth = 128 }: ForeignType): Form | undefined {
  const fits = precision > 0 && isCount(precision, sql.MAX_DECIMAL_PRECISION) && isCount(scale, precision);
  if (!fits || ![32, 64, 128, 256].includes(bitWidth)) return undefined;
  return fixed(`d:${precision},${scale},${bitWidth}`, sql.decimal(precision, scale), bitWidth / 8);
}

function formOf(type: ForeignType, children: readonly ColumnType[]): Form | undefined {
  const name = TYPE_NAMES[type.typeId];
  const only = children.length === 1 ? children[0].sqlType : undefined;
  switch (name) {
    case 'Int':
      return INTEGERS[type.bitWidth]?.[type.isSigned ? 0 : 1];
    case 'Float':
      return FLOATS[type.precision];
    case 'Decimal':
      return decimalForm(type);
    case 'Date':
      return DATES[type.unit];
    case 'Time':
      return type.bitWidth === (type.unit < 2 ? 32 : 64) ? TIMES[type.unit] : undefined;
    case 'Timestamp': {
      const unit: string | undefined = TIME_UNITS[type.unit];
      if (!unit) return undefined;
      return fixed(`ts${unit}:${type.timezone ?? ''}`, type.timezone ? sql.TIMESTAMPTZ : sql.TIMESTAMP, 8);
    }
    case 'Duration':
      return DURATIONS[type.unit];
    case 'Interval':
      return INTERVALS[type.unit];
    case 'FixedSizeBinary':
      return isCount(type.byteWidth) ? fixed(`w:${type.byteWidth}`, sql.BLOB, type.byteWidth) : undefined;
    case 'List':
      return only && ['+l', sql.listOf(only), { kind: 'list', width: 4 }];
    case 'LargeList':
      return only && ['+L', sql.listOf(only), { kind: 'list', width: 8 }];
    case 'ListView':
      return only && ['+vl', sql.listOf(only), { kind: 'listViews', width: 4 }];
    case 'LargeListView':
      return only && ['+vL', sql.listOf(only), { kind: 'listViews', width: 8 }];
    case 'RunEndEncoded':
      if (children.length !== 2 || children[0].dictionary || !/^[sil]$/.test(children[0].field.format))
        return undefined;
      return ['+r', children[1].sqlType, { kind: 'runs' }];
    case 'FixedSizeList':
      if (!only || !isCount(type.listSize)) return undefined;
      return [`+w:${type.listSize}`, sql.listOf(only), { kind: 'fixedList', size: type.listSize }];
    case 'Struct': {
      const fields = children.map(({ field, sqlType }) => ({ name: field.name, type: sqlType }));
      return ['+s', sql.structOf(fields), { kind: 'struct' }];
    }
    case 'Map':
      if (only?.id !== 'STRUCT' || only.fields.length !== 2) return undefined;
      return ['+m', sql.mapOf(only.fields[0].type, only.fields[1].type), { kind: 'list', width: 4 }];
    default:
      return PLAIN[name];
  }
}

function refuse(column: string, type: ForeignType): never {
  const name = TYPE_NAMES[type.typeId] ?? `number ${type.typeId}`;
  const shown = name === 'Decimal' ? `Decimal(${type.precision}, ${type.scale})` : name;
  const message = `Column "${column}" has the Arrow type ${shown}, which is not supported. Convert it, or leave it out.`;
  throw new MorselError('UNSUPPORTED', message, { detail: { column } });
}

export function columnType(name: string, type: ForeignType, column = name, depth = 0): ColumnType {
  if (depth > DEEPEST_NESTING) {
    throw new MorselError('LIMIT', `The type of column "${column}" is nested more than ${DEEPEST_NESTING} deep.`);
  }
  if (type.typeId === DICTIONARY_ID) {
    const dictionary = columnType(name, type.dictionary, column, depth + 1);
    const { field, layout, sqlType } = columnType(name, type.indices, column, depth + 1);
    if (!sql.isIntegral(sqlType)) refuse(column, type.indices);
    const indexes = { ...field, type: dictionary.field.type, dictionary: dictionary.field };
    return { sqlType: dictionary.sqlType, field: indexes, layout, children: [], dictionary };
  }
  const children = (type.children ?? []).map((child) => columnType(child.name ?? '', child.type, column, depth + 1));
  const [format, sqlType, layout] = formOf(type, children) ?? refuse(column, type);
  const fields = children.map(({ field }) => field);
  const field = { format, name, nullable: true, type: sql.machineType(sqlType), children: fields };
  return { sqlType, field, layout, children };
}

/** Whether arrays of the two types are laid out alike and mean the same. */
export function sameFormat(a: ArrowField | undefined, b: ArrowField | undefined): boolean {
  if (!a || !b) return a === b;
  if (a.format !== b.format || a.children.length !== b.children.length) return false;
  return (
    a.children.every((child, index) => sameFormat(child, b.children[index])) && sameFormat(a.dictionary, b.dictionary)
  );
}
