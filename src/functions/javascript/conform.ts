import { types } from 'node:util';
import { show } from '../../api/options.ts';
import { LARGEST_EXACT_INTEGER, narrowInteger, type ValueOptions } from '../../types/js-value.ts';
import { isList, isRecord, UnfitValue } from '../../types/js-value-shape.ts';
import * as sql from '../../types/sql-type.ts';

/** How the values that a function gives for a declared type get into the engine. */
export interface Conformer {
  /** The type that JavaScript writes them as. Bytecode casts that to the declared one, so a DATE comes as text. */
  readonly carrier: sql.SqlType;
  /** A value of the carrier type or null, which shares nothing with the given one. Throws `UnfitValue`. */
  readonly conform: (value: unknown) => unknown;
  /** Source text of a quick test that passes most numbers in `value` that `conform` would give back as they are. */
  readonly passes?: string;
}

/** Whether the engine reads values of this carrier type from a `Float64Array`. */
export const travelsAsNumber = ({ id }: sql.SqlType): boolean => id === 'DOUBLE' || id === 'BIGINT';

export function conformAll(values: ArrayLike<unknown>, { conform }: Conformer): unknown[] {
  const conformed = new Array<unknown>(values.length);
  for (let index = 0; index < conformed.length; index++) conformed[index] = conform(values[index]);
  return conformed;
}

const isInstant = (value: unknown): value is Date => types.isDate(value) && !Number.isNaN(value.getTime());

/** What every conformer ends with. */
type Otherwise = (value: unknown, takes: string) => null;

function integers(type: sql.SqlType, { bigints }: ValueOptions, otherwise: Otherwise): Conformer {
  const { min, max } = sql.rangeOf(type);
  const [least, most] = [Math.max(Number(min), -LARGEST_EXACT_INTEGER), Math.min(Number(max), LARGEST_EXACT_INTEGER)];
  const takes = `a whole number from ${min} to ${max}${max > most ? ', as a bigint beyond 2^53' : ''}`;
  const wide = (given: unknown) => {
    const value = bigints === 'string' && typeof given === 'string' && /^-?\d+$/.test(given) ? BigInt(given) : given;
    return typeof value === 'bigint' && value >= min && value <= max ? narrowInteger(value) : otherwise(given, takes);
  };
  return {
    carrier: max > sql.rangeOf(sql.BIGINT).max ? sql.HUGEINT : sql.BIGINT,
    passes: `(value | 0) === value && value >= ${Math.max(least, -(2 ** 31))} && value <= ${Math.min(most, 2 ** 31 - 1)}`,
    conform: (value) =>
      Number.isInteger(value) && (value as number) >= least && (value as number) <= most ? value : wide(value),
  };
}

/** `toText` gives the text of a value that is no string, if it has one. */
function texts(takes: string, otherwise: Otherwise, toText?: (value: unknown) => string | false): Conformer {
  return {
    carrier: sql.VARCHAR,
    conform(value) {
      if (typeof value !== 'string') return toText?.(value) || otherwise(value, takes);
      return value.isWellFormed() ? value : otherwise(value, 'text without half of a surrogate pair');
    },
  };
}

function maps(keys: Conformer, values: Conformer, otherwise: Otherwise): Conformer {
  return {
    carrier: sql.mapOf(keys.carrier, values.carrier),
    conform(value) {
      if (!types.isMap(value)) return otherwise(value, 'a Map');
      const map = new Map(Array.from(value, ([key, item]) => [keys.conform(key), values.conform(item)]));
      return map.size === value.size && !map.has(null) ? map : otherwise(value, 'distinct keys that are not null');
    },
  };
}

/** For objects with these fields, of which any may be missing. */
export function recordConformer(fields: readonly sql.Field[], options: ValueOptions, path = '') {
  const parts = fields.map(({ name, type }) => conformerOf(type, options, path ? `${path}.${name}` : name));
  const places = new Map(fields.map(({ name }, place) => [name, place]));
  return {
    fields: fields.map(({ name }, place): sql.Field => ({ name, type: parts[place].carrier })),
    conform(record: Record<string, unknown>): Record<string, unknown> {
      const conformed = Object.create(null);
      for (const name in record) {
        const place = places.get(name);
        if (place === undefined) throw new UnfitValue(path, `the property "${name}" was not declared`);
        conformed[name] = parts[place].conform(record[name]);
      }
      return conformed;
    },
  };
}

export function conformerOf(type: sql.SqlType, options: ValueOptions, path = ''): Conformer {
  const otherwise: Otherwise = (value, takes) => {
    if (value === null || value === undefined) return null;
    throw new UnfitValue(path, `${sql.typeName(type)} takes ${takes}, and not ${show(value)}`);
  };
  if (sql.isIntegral(type)) return integers(type, options, otherwise);
  switch (type.id) {
    case 'BOOLEAN':
      return {
        carrier: type,
        conform: (value) => (typeof value === 'boolean' ? value : otherwise(value, 'a boolean')),
      };
    case 'FLOAT':
    case 'DOUBLE':
      return {
        carrier: sql.DOUBLE,
        passes: 'true',
        conform: (value) => (typeof value === 'number' ? value : otherwise(value, 'a number')),
      };
    case 'DECIMAL':
      return texts(
        'a string or a number',
        otherwise,
        (value) => (typeof value === 'number' || typeof value === 'bigint') && String(value),
      );
    case 'BLOB':
      return {
        carrier: type,
        conform: (value) => (types.isUint8Array(value) ? new Uint8Array(value) : otherwise(value, 'a Uint8Array')),
      };
    case 'TIMESTAMP':
    case 'TIMESTAMPTZ':
    case 'DATE':
      if (type.id === 'DATE' || options.timestamps === 'string')
        return texts('a string or a valid Date', otherwise, (value) => isInstant(value) && value.toISOString());
      return {
        carrier: sql.TIMESTAMP,
        conform: (value) => (isInstant(value) ? new Date(value) : otherwise(value, 'a valid Date')),
      };
    case 'LIST': {
      const element = conformerOf(type.element, options, `${path}[]`);
      return {
        carrier: sql.listOf(element.carrier),
        conform: (value) => (isList(value) ? conformAll(value, element) : otherwise(value, 'an array')),
      };
    }
    case 'MAP':
      return maps(conformerOf(type.key, options, path), conformerOf(type.value, options, path), otherwise);
    case 'STRUCT': {
      const { fields, conform } = recordConformer(type.fields, options, path);
      return {
        carrier: sql.structOf(fields),
        conform: (value) => (isRecord(value) ? conform(value) : otherwise(value, 'an object')),
      };
    }
    case 'NULL':
      return { carrier: type, conform: (value) => otherwise(value, 'null') };
    default:
      return texts('a string', otherwise);
  }
}
