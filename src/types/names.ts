import { MorselError } from '../errors.ts';
import { suggestion } from '../suggestion.ts';
import { decimal, MAX_DECIMAL_PRECISION, type SimpleTypeId, type SqlType } from './sql-type.ts';

const SPELLINGS: Readonly<Record<SimpleTypeId | 'DECIMAL', readonly string[]>> = {
  NULL: ['null'],
  BOOLEAN: ['boolean', 'bool', 'logical'],
  TINYINT: ['tinyint', 'int1'],
  SMALLINT: ['smallint', 'int2', 'int16', 'short'],
  INTEGER: ['integer', 'int', 'int4', 'int32', 'signed', 'integral'],
  BIGINT: ['bigint', 'int8', 'int64', 'long', 'oid'],
  HUGEINT: ['hugeint', 'int128'],
  UTINYINT: ['utinyint', 'uint8'],
  USMALLINT: ['usmallint', 'uint16'],
  UINTEGER: ['uinteger', 'uint32'],
  UBIGINT: ['ubigint', 'uint64'],
  FLOAT: ['float', 'float4', 'real'],
  DOUBLE: ['double', 'float8', 'double precision'],
  DECIMAL: ['decimal', 'dec', 'numeric'],
  VARCHAR: [
    'varchar',
    'text',
    'string',
    'char',
    'bpchar',
    'nvarchar',
    'nchar',
    'character',
    'character varying',
    'char varying',
    'json',
  ],
  BLOB: ['blob', 'bytea', 'binary', 'varbinary'],
  DATE: ['date'],
  TIME: ['time', 'time without time zone'],
  TIMESTAMP: ['timestamp', 'datetime', 'timestamp_us', 'timestamp without time zone'],
  TIMESTAMPTZ: ['timestamptz', 'timestamp with time zone'],
  INTERVAL: ['interval'],
  UUID: ['uuid', 'guid'],
};

/** Types that DuckDB has and we lack. */
const UNSUPPORTED =
  /^(uhugeint|uint128|bit|bitstring|bignum|varint|enum|union|variant|geometry|timetz|time with time zone|time_ns|timestamp_(s|ms|ns))$/;

const MICROSECOND_DIGITS = 6;
const FLOAT_BITS = 24;
const DOUBLE_BITS = 53;

function decimalOf([precision, scale = 0, ...extra]: readonly number[]): SqlType {
  if (precision === undefined) return decimal(18, 3);
  if (extra.length === 0 && precision >= 1 && precision <= MAX_DECIMAL_PRECISION && scale >= 0 && scale <= precision) {
    return decimal(precision, scale);
  }
  throw new MorselError(
    'BIND',
    `DECIMAL takes a precision from 1 to ${MAX_DECIMAL_PRECISION}, and a scale from 0 to that precision`,
  );
}

/** The type that SQL calls `name(modifiers)`, in any letter case. */
export function typeByName(name: string, modifiers: readonly number[] = []): SqlType {
  const spelling = name.toLowerCase();
  const id = (Object.keys(SPELLINGS) as (keyof typeof SPELLINGS)[]).find((key) => SPELLINGS[key].includes(spelling));
  if (id === undefined) {
    if (UNSUPPORTED.test(spelling))
      throw new MorselError('UNSUPPORTED', `The type ${name.toUpperCase()} is not supported`);
    const hint = suggestion(spelling, Object.values(SPELLINGS).flat());
    throw new MorselError('BIND', `There is no type named "${name}".${hint}`);
  }
  if (id === 'DECIMAL') return decimalOf(modifiers);
  if (modifiers.length === 0) return { id };
  if (modifiers.length === 1) {
    const [size] = modifiers;
    // As in DuckDB, the length of a VARCHAR is a remark and not a limit.
    if (id === 'VARCHAR') return { id };
    if (spelling === 'float' && size >= 1 && size <= DOUBLE_BITS)
      return { id: size <= FLOAT_BITS ? 'FLOAT' : 'DOUBLE' };
    if (id.startsWith('TIME')) {
      if (size === MICROSECOND_DIGITS) return { id };
      throw new MorselError('UNSUPPORTED', `${id}(${size}) is not supported: use ${id}, which holds microseconds`);
    }
  }
  throw new MorselError('BIND', `The type ${id} does not take (${modifiers.join(', ')})`);
}
