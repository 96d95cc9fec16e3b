import { FULL_RANGE, type Machine, type Range } from '../bytecode/machine.ts';

/**
 * Each type without parameters, and its machine form. DATE counts days and TIMESTAMP microseconds from 1970 (UTC for
 * TIMESTAMPTZ), and TIME microseconds from midnight. INTERVAL holds months in bits 0 to 31, days in 32 to 63 and
 * microseconds in 64 to 127, each signed. UUID is its 128 bits with the top one flipped, so that it sorts as signed.
 */
const SIMPLE_TYPES = {
  NULL: 'i32',
  BOOLEAN: 'bool',
  TINYINT: 'i32',
  SMALLINT: 'i32',
  INTEGER: 'i32',
  BIGINT: 'i64',
  HUGEINT: 'i128',
  UTINYINT: 'i32',
  USMALLINT: 'i32',
  UINTEGER: 'i64',
  UBIGINT: 'i128',
  FLOAT: 'f32',
  DOUBLE: 'f64',
  VARCHAR: 'str',
  BLOB: 'str',
  DATE: 'i32',
  TIME: 'i64',
  TIMESTAMP: 'i64',
  TIMESTAMPTZ: 'i64',
  INTERVAL: 'i128',
  UUID: 'i128',
} as const satisfies Record<string, Machine>;

export type SimpleTypeId = keyof typeof SIMPLE_TYPES;

/** An integer, scaled by 10 to the power of `scale`. */
export interface DecimalType {
  readonly id: 'DECIMAL';
  readonly precision: number;
  readonly scale: number;
}

export interface Field {
  readonly name: string;
  readonly type: SqlType;
}

/** Lists, structs and maps are `str` values in the packed form of native/runtime/packed.h. */
export type NestedType =
  | { readonly id: 'LIST'; readonly element: SqlType }
  | { readonly id: 'STRUCT'; readonly fields: readonly Field[] }
  | { readonly id: 'MAP'; readonly key: SqlType; readonly value: SqlType };

export type SqlType = { readonly id: SimpleTypeId } | DecimalType | NestedType;

/** The type of an untyped NULL. */
export const NULL: SqlType = { id: 'NULL' };
export const BOOLEAN: SqlType = { id: 'BOOLEAN' };
export const TINYINT: SqlType = { id: 'TINYINT' };
export const SMALLINT: SqlType = { id: 'SMALLINT' };
export const INTEGER: SqlType = { id: 'INTEGER' };
export const BIGINT: SqlType = { id: 'BIGINT' };
export const HUGEINT: SqlType = { id: 'HUGEINT' };
export const UTINYINT: SqlType = { id: 'UTINYINT' };
export const USMALLINT: SqlType = { id: 'USMALLINT' };
export const UINTEGER: SqlType = { id: 'UINTEGER' };
export const UBIGINT: SqlType = { id: 'UBIGINT' };
export const FLOAT: SqlType = { id: 'FLOAT' };
export const DOUBLE: SqlType = { id: 'DOUBLE' };
export const VARCHAR: SqlType = { id: 'VARCHAR' };
export const BLOB: SqlType = { id: 'BLOB' };
export const DATE: SqlType = { id: 'DATE' };
export const TIME: SqlType = { id: 'TIME' };
export const TIMESTAMP: SqlType = { id: 'TIMESTAMP' };
export const TIMESTAMPTZ: SqlType = { id: 'TIMESTAMPTZ' };
export const INTERVAL: SqlType = { id: 'INTERVAL' };
export const UUID: SqlType = { id: 'UUID' };

export const MAX_DECIMAL_PRECISION = 38;
export const decimal = (precision: number, scale: number): DecimalType => ({ id: 'DECIMAL', precision, scale });
export const listOf = (element: SqlType): SqlType => ({ id: 'LIST', element });
export const structOf = (fields: readonly Field[]): SqlType => ({ id: 'STRUCT', fields });
export const mapOf = (key: SqlType, value: SqlType): SqlType => ({ id: 'MAP', key, value });

/** A map is stored as a list of these. */
export const entryOf = ({ key, value }: { readonly key: SqlType; readonly value: SqlType }): SqlType =>
  structOf([
    { name: 'key', type: key },
    { name: 'value', type: value },
  ]);

const unsigned = (bits: bigint): Range => ({ min: 0n, max: (1n << bits) - 1n });

const INTEGER_RANGES: Partial<Record<SqlType['id'], Range>> = {
  TINYINT: FULL_RANGE.i8,
  SMALLINT: FULL_RANGE.i16,
  INTEGER: FULL_RANGE.i32,
  BIGINT: FULL_RANGE.i64,
  HUGEINT: FULL_RANGE.i128,
  UTINYINT: unsigned(8n),
  USMALLINT: unsigned(16n),
  UINTEGER: unsigned(32n),
  UBIGINT: unsigned(64n),
};

export const isIntegral = (type: SqlType): boolean => type.id in INTEGER_RANGES;
export const isFloating = (type: SqlType): boolean => type.id === 'FLOAT' || type.id === 'DOUBLE';
export const isNumeric = (type: SqlType): boolean => isIntegral(type) || isFloating(type) || type.id === 'DECIMAL';
export const isNested = (type: SqlType): type is NestedType =>
  type.id === 'LIST' || type.id === 'STRUCT' || type.id === 'MAP';

export function machineType(type: SqlType): Machine {
  if (type.id === 'DECIMAL') return type.precision <= 18 ? 'i64' : 'i128';
  return isNested(type) ? 'str' : SIMPLE_TYPES[type.id];
}

/** The machine values that a type allows. */
export function rangeOf(type: SqlType): Range {
  if (type.id !== 'DECIMAL') return INTEGER_RANGES[type.id] ?? FULL_RANGE[machineType(type)];
  const max = 10n ** BigInt(type.precision) - 1n;
  return { min: -max, max };
}

/** The type as SQL writes it. */
export function typeName(type: SqlType): string {
  switch (type.id) {
    case 'DECIMAL':
      return `DECIMAL(${type.precision},${type.scale})`;
    case 'LIST':
      return `${typeName(type.element)}[]`;
    case 'STRUCT':
      return `STRUCT(${type.fields.map(fieldName).join(', ')})`;
    case 'MAP':
      return `MAP(${typeName(type.key)}, ${typeName(type.value)})`;
    case 'TIMESTAMPTZ':
      return 'TIMESTAMP WITH TIME ZONE';
    default:
      return type.id;
  }
}

function fieldName({ name, type }: Field): string {
  if (name === '') return typeName(type);
  return `${/^[a-z_]\w*$/i.test(name) ? name : `"${name.replaceAll('"', '""')}"`} ${typeName(type)}`;
}

export const sameType = (a: SqlType, b: SqlType): boolean => a === b || (a.id === b.id && typeName(a) === typeName(b));

export const sameFields = (a: readonly Field[], b: readonly Field[]): boolean =>
  a.length === b.length && a.every(({ name, type }, index) => name === b[index].name && sameType(type, b[index].type));
