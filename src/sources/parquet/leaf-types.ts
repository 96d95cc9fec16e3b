import { FULL_RANGE, type Range } from '../../bytecode/machine.ts';
import * as sql from '../../types/sql-type.ts';
import { ConvertedType, LogicalType, PhysicalType, TimeUnit } from './constants.ts';
import type { Element } from './footer.ts';

/** In the order of `Conversion` in native/formats/parquet/leaf.h. */
export const CONVERSIONS = [
  ...(['same', 'unsigned', 'millis', 'nanos', 'int96', 'float16'] as const),
  ...(['bigEndian', 'uuid', 'interval', 'bytes', 'text', 'nothing'] as const),
];

export interface LeafType {
  readonly type: sql.SqlType;
  readonly conversion: (typeof CONVERSIONS)[number];
  /** Set where statistics mean nothing to us. */
  readonly isUnordered?: boolean;
}

/** A type that the engine lacks, by name. */
export interface Lacking {
  readonly lacking: string;
}

export interface TypeSettings {
  readonly binaryAsString: boolean;
  readonly createdBy: string;
}

type Annotation = Pick<Element, 'logical'> & Partial<Element>;

const MICROS_PER_DAY = 86_400_000_000n;

const integer = (bitWidth: number, flag: boolean): Annotation => ({ logical: LogicalType.integer, bitWidth, flag });

/** Old timestamps do not say whether they are instants. They read as plain ones, as in other engines. */
const OLD_ANNOTATIONS: Readonly<Record<number, Annotation>> = {
  [ConvertedType.utf8]: { logical: LogicalType.string },
  [ConvertedType.enum]: { logical: LogicalType.enum },
  [ConvertedType.json]: { logical: LogicalType.json },
  [ConvertedType.decimal]: { logical: LogicalType.decimal },
  [ConvertedType.date]: { logical: LogicalType.date },
  [ConvertedType.timeMillis]: { logical: LogicalType.time, unit: TimeUnit.millis },
  [ConvertedType.timeMicros]: { logical: LogicalType.time, unit: TimeUnit.micros },
  [ConvertedType.timestampMillis]: { logical: LogicalType.timestamp, unit: TimeUnit.millis, flag: false },
  [ConvertedType.timestampMicros]: { logical: LogicalType.timestamp, unit: TimeUnit.micros, flag: false },
  ...Object.fromEntries(
    [8, 16, 32, 64].flatMap((bits, step) => [
      [ConvertedType.uint8 + step, integer(bits, false)],
      [ConvertedType.int8 + step, integer(bits, true)],
    ]),
  ),
};

const INTEGERS: Readonly<Record<number, readonly [sql.SqlType, sql.SqlType]>> = {
  8: [sql.UTINYINT, sql.TINYINT],
  16: [sql.USMALLINT, sql.SMALLINT],
  32: [sql.UINTEGER, sql.INTEGER],
  64: [sql.UBIGINT, sql.BIGINT],
};

const UNITS: Readonly<Record<number, LeafType['conversion']>> = {
  [TimeUnit.millis]: 'millis',
  [TimeUnit.micros]: 'same',
  [TimeUnit.nanos]: 'nanos',
};

const KNOWN_ANNOTATIONS = new Set<number>(Object.values(LogicalType));
const PLAIN_TYPES = [sql.BOOLEAN, sql.INTEGER, sql.BIGINT, sql.TIMESTAMP, sql.FLOAT, sql.DOUBLE];

const isBytes = ({ physical }: Element) => physical >= PhysicalType.byteArray;
const isFixed = ({ physical, typeLength }: Element, length: number) =>
  physical === PhysicalType.fixedByteArray && typeLength === length;
const isInteger = ({ physical }: Element) => physical === PhysicalType.int32 || physical === PhysicalType.int64;

export const nameOf = (constants: Readonly<Record<string, number>>, value: number): string =>
  Object.keys(constants)
    .find((name) => constants[name] === value)
    ?.replace(/[A-Z]/g, '_$&')
    .toUpperCase() ?? String(value);

function plainType(element: Element, { binaryAsString }: TypeSettings): LeafType {
  if (element.converted === ConvertedType.interval && isFixed(element, 12))
    return { type: sql.INTERVAL, conversion: 'interval', isUnordered: true };
  if (element.physical === PhysicalType.int96) return { type: sql.TIMESTAMP, conversion: 'int96', isUnordered: true };
  const isUnordered = element.logical >= 0;
  if (!isBytes(element)) return { type: PLAIN_TYPES[element.physical], conversion: 'same', isUnordered };
  const isText = binaryAsString && element.logical < 0;
  return { type: isText ? sql.VARCHAR : sql.BLOB, conversion: isText ? 'text' : 'bytes', isUnordered };
}

function decimalType(element: Element, { createdBy }: TypeSettings): LeafType | Lacking | undefined {
  const [precision, scale] = [element.precision, Math.max(element.scale, 0)];
  if (precision < 1 || precision > sql.MAX_DECIMAL_PRECISION || scale > precision)
    return { lacking: `DECIMAL(${precision},${scale})` };
  const type = sql.decimal(precision, scale);
  if (isInteger(element)) return { type, conversion: 'same' };
  // Before it was renamed parquet-cpp-arrow, this writer ordered such decimals wrongly.
  const isUnordered = createdBy.startsWith('parquet-cpp version');
  return isBytes(element) ? { type, conversion: 'bigEndian', isUnordered } : undefined;
}

/** Undefined where the physical type cannot carry the annotation. */
function annotatedType(element: Element, settings: TypeSettings): LeafType | Lacking | undefined {
  const { physical, logical, bitWidth, flag, unit } = element;
  const when = (holds: boolean, type: sql.SqlType | undefined, conversion: LeafType['conversion'] | undefined) =>
    holds && type && conversion ? { type, conversion } : undefined;
  switch (logical) {
    case LogicalType.string:
    case LogicalType.enum:
    case LogicalType.json:
      return when(isBytes(element), sql.VARCHAR, 'text');
    case LogicalType.decimal:
      return decimalType(element, settings);
    case LogicalType.date:
      return when(physical === PhysicalType.int32, sql.DATE, 'same');
    case LogicalType.time:
      return when(
        unit === TimeUnit.nanos ? physical === PhysicalType.int64 : isInteger(element),
        sql.TIME,
        UNITS[unit],
      );
    case LogicalType.timestamp:
      return when(physical === PhysicalType.int64, flag ? sql.TIMESTAMPTZ : sql.TIMESTAMP, UNITS[unit]);
    case LogicalType.integer: {
      const fits = physical === (bitWidth === 64 ? PhysicalType.int64 : PhysicalType.int32);
      return when(fits, INTEGERS[bitWidth]?.[Number(flag)], flag ? 'same' : 'unsigned');
    }
    case LogicalType.unknown:
      return { type: sql.NULL, conversion: 'nothing', isUnordered: true };
    case LogicalType.uuid:
      return when(isFixed(element, 16), sql.UUID, 'uuid');
    case LogicalType.float16:
      return when(isFixed(element, 2), sql.FLOAT, 'float16');
    default:
      return plainType(element, settings);
  }
}

export function leafType(stored: Element, settings: TypeSettings): LeafType | Lacking {
  if (stored.physical > PhysicalType.fixedByteArray) return { lacking: `number ${stored.physical}` };
  const element = KNOWN_ANNOTATIONS.has(stored.logical) ? stored : { ...stored, ...OLD_ANNOTATIONS[stored.converted] };
  return (
    annotatedType(element, settings) ?? {
      lacking: `${nameOf(LogicalType, element.logical)} stored as ${nameOf(PhysicalType, element.physical)}`,
    }
  );
}

/** The values that a type allows, where the file could hold others. */
export function rangeToCheck(type: sql.SqlType): Range | undefined {
  if (type.id === 'TIME') return { min: 0n, max: MICROS_PER_DAY };
  const range = sql.rangeOf(type);
  const isNarrow = sql.isIntegral(type) && range.max < FULL_RANGE.i32.max;
  return isNarrow || type.id === 'DECIMAL' ? range : undefined;
}
