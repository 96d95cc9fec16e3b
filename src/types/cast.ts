import type { Builder } from '../bytecode/builder.ts';
import { MorselError } from '../errors.ts';
import type { FunctionSettings } from '../functions/binding.ts';
import type { Lowered } from '../functions/define.ts';
import { castNested } from './cast-nested.ts';
import { castNumber } from './cast-number.ts';
import { castText } from './cast-text.ts';
import { castTime } from './cast-time.ts';
import { canCast } from './coercion.ts';
import { isNested, type SqlType, sameType, typeName } from './sql-type.ts';
import { constantValue, type Value } from './value.ts';

export interface CastOptions {
  /** TRY_CAST: a value that does not convert becomes NULL. */
  readonly orNull: boolean;
  readonly settings: FunctionSettings;
  /** Casts the parts of a nested value, in the place of `lowerCast`. */
  readonly castPart?: ((b: Builder, part: Value, to: SqlType) => Value) | undefined;
}

/** One family's casts. The types differ, `canCast` allows them, and `b.guard` leaves out the NULLs. */
export type CastFamily = (b: Builder, value: Value, to: SqlType, options: CastOptions) => Lowered;

const isTime = ({ id }: SqlType): boolean => id === 'DATE' || id === 'INTERVAL' || id.startsWith('TIME');
const isBytes = ({ id }: SqlType): boolean => id === 'VARCHAR' || id === 'BLOB';

function familyOf(types: readonly SqlType[]): CastFamily {
  if (types.some(isNested)) return castNested;
  if (types.some(isTime)) return castTime;
  return types.some(isBytes) ? castText : castNumber;
}

export function lowerCast(b: Builder, value: Value, to: SqlType, options: CastOptions): Value {
  if (sameType(value.type, to)) return value;
  if (value.type.id === 'NULL' || value.valid.constant === 0n) return constantValue(b, to, null);
  if (!canCast(value.type, to, 'explicit')) {
    if (options.orNull) return constantValue(b, to, null);
    throw new MorselError('CONVERSION', `There is no cast from ${typeName(value.type)} to ${typeName(to)}`, {
      span: b.span,
    });
  }
  const result = b.under(value.valid, () => familyOf([value.type, to])(b, value, to, options));
  if (!('data' in result)) return { type: to, data: result, valid: value.valid };
  return { type: to, data: result.data, valid: b.and(value.valid, result.valid) };
}
