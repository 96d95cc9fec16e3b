import {
  BIGINT,
  DOUBLE,
  FLOAT,
  HUGEINT,
  INTEGER,
  SMALLINT,
  type SqlType,
  TINYINT,
  UBIGINT,
  UINTEGER,
  USMALLINT,
  UTINYINT,
} from '../../types/sql-type.ts';
import type { FixedOverload, Lowering, Overload, ScalarBody } from '../define.ts';

export interface TypeFamily {
  readonly label: string;
  readonly types: readonly SqlType[];
}

const SIGNED_TYPES = [TINYINT, SMALLINT, INTEGER, BIGINT, HUGEINT];
export const SIGNED: TypeFamily = { label: 'integer', types: SIGNED_TYPES };
export const INTEGERS: TypeFamily = {
  label: 'integer',
  types: [...SIGNED_TYPES, UTINYINT, USMALLINT, UINTEGER, UBIGINT],
};
export const FLOATS: TypeFamily = { label: 'float', types: [FLOAT, DOUBLE] };

/** An overload for each type of a family, in which every parameter has that type, as does the result by default. */
export function forEach(
  family: TypeFamily,
  names: readonly string[],
  lower: Lowering,
  returns?: SqlType,
): FixedOverload<ScalarBody>[] {
  const signature = `(${names.map((name) => `${name} ${family.label}`).join(', ')}) → ${returns?.id ?? family.label}`;
  return family.types.map((type) => ({
    signature,
    takes: Object.fromEntries(names.map((name) => [name, type])),
    returns: returns ?? type,
    lower,
  }));
}

/** An overload from any DECIMAL to the same type. */
export const onDecimal = (lower: Lowering): Overload<ScalarBody> => ({
  signature: '(x DECIMAL) → DECIMAL',
  resolve: ([x, ...rest]) =>
    x?.type.id === 'DECIMAL' && rest.length === 0 ? { parameters: [x.type], returns: x.type, lower } : undefined,
});
