import { contains } from '../bytecode/machine.ts';
import type { Datum } from '../bytecode/program.ts';
import type { Argument } from '../functions/binding.ts';
import {
  BIGINT,
  type DecimalType,
  DOUBLE,
  decimal,
  type Field,
  FLOAT,
  HUGEINT,
  INTEGER,
  isFloating,
  isIntegral,
  isNested,
  isNumeric,
  listOf,
  MAX_DECIMAL_PRECISION,
  mapOf,
  NULL,
  rangeOf,
  SMALLINT,
  type SqlType,
  sameType,
  structOf,
  TIMESTAMP,
  VARCHAR,
} from './sql-type.ts';

/** Whether values are to be compared with each other, or to become one column, as in CASE and UNION. */
export type Purpose = 'compare' | 'combine';

type TypeId = SqlType['id'];

/** DuckDB's order of preference among the targets of an implicit cast. */
const TARGET_COSTS: Partial<Record<TypeId, number>> = {
  BIGINT: 101,
  INTEGER: 102,
  HUGEINT: 103,
  DOUBLE: 104,
  DECIMAL: 105,
  TIMESTAMP: 120,
  TIMESTAMPTZ: 123,
  VARCHAR: 149,
  LIST: 160,
  STRUCT: 160,
  MAP: 160,
};
const OTHER_TARGET_COST = 110;

/** The casts among times that need no CAST, and those that do. */
const IMPLICIT_TIME_CASTS: Partial<Record<TypeId, readonly TypeId[]>> = {
  DATE: ['TIMESTAMP', 'TIMESTAMPTZ'],
  TIMESTAMP: ['TIMESTAMPTZ'],
};
const EXPLICIT_CASTS: Partial<Record<TypeId, readonly TypeId[]>> = {
  TIMESTAMP: ['DATE', 'TIME'],
  TIMESTAMPTZ: ['DATE', 'TIME', 'TIMESTAMP'],
  UUID: ['BLOB'],
  BLOB: ['UUID'],
};

/** A FLOAT is told from its neighbours by this many digits. */
const FLOAT_DIGITS = 9;

/** The DECIMAL that holds an integer type, or as much of HUGEINT as one can. */
export function asDecimal(type: SqlType): DecimalType {
  if (type.id === 'DECIMAL') return type;
  return decimal(Math.min(String(rangeOf(type).max).length, MAX_DECIMAL_PRECISION), 0);
}

const findField = (fields: readonly Field[], name: string): Field | undefined =>
  fields.find((field) => field.name.toLowerCase() === name.toLowerCase());

/** For each field of `to`, the field of `from` that fills it: by name, or by place where one side has no names. */
export function matchFields(from: readonly Field[], to: readonly Field[]): (Field | undefined)[] | undefined {
  if (from[0]?.name === '' || to[0]?.name === '') return from.length === to.length ? [...from] : undefined;
  const matched = to.map(({ name }) => findField(from, name));
  return matched.some((field) => field !== undefined) ? matched : undefined;
}

export function canCast(from: SqlType, to: SqlType, mode: 'implicit' | 'explicit'): boolean {
  if (from.id === 'NULL' || sameType(from, to)) return true;
  if (from.id === 'LIST' && to.id === 'LIST') return canCast(from.element, to.element, mode);
  if (from.id === 'MAP' && to.id === 'MAP')
    return canCast(from.key, to.key, mode) && canCast(from.value, to.value, mode);
  if (from.id === 'STRUCT' && to.id === 'STRUCT') {
    const sources = matchFields(from.fields, to.fields);
    if (!sources || (mode === 'implicit' && from.fields.some((field) => !sources.includes(field)))) return false;
    return sources.every((source, at) => !source || canCast(source.type, to.fields[at].type, mode));
  }
  if (IMPLICIT_TIME_CASTS[from.id]?.includes(to.id)) return true;
  if (mode === 'implicit') return widensNumber(from, to);
  if (from.id === 'VARCHAR' || to.id === 'VARCHAR') return to.id !== 'NULL';
  const isScalarNumber = (type: SqlType) => isNumeric(type) || type.id === 'BOOLEAN';
  return (isScalarNumber(from) && isScalarNumber(to)) || (EXPLICIT_CASTS[from.id]?.includes(to.id) ?? false);
}

function widensNumber(from: SqlType, to: SqlType): boolean {
  if (!isNumeric(from) || !isNumeric(to)) return false;
  if (isFloating(to)) return from.id !== 'DOUBLE';
  if (isFloating(from)) return false;
  if (to.id === 'DECIMAL') return to.scale >= asDecimal(from).scale;
  return isIntegral(from) && contains(rangeOf(to), rangeOf(from));
}

/** What overload resolution pays for an implicit cast, where there is one. */
export function implicitCost(from: SqlType, to: SqlType): number | undefined {
  if (!canCast(from, to, 'implicit')) return undefined;
  if (from.id === 'LIST' && to.id === 'LIST') return implicitCost(from.element, to.element);
  if (from.id === to.id) return isNested(to) && !sameType(from, to) ? 1 : 0;
  return TARGET_COSTS[to.id] ?? OTHER_TARGET_COST;
}

function literalSatisfies(argument: Argument, test: (value: Datum) => boolean): boolean {
  return argument.satisfies ? argument.satisfies(test) : test(argument.constant() ?? null);
}

/** Whether a literal can take a type unchanged. It asks about the value only where the types leave that open. */
export function literalFits(argument: Argument, type: SqlType): boolean {
  if (argument.literal === 'string') return !isIntegral(type) || widenForText(type, argument) === type;
  if (!argument.literal || !isIntegral(type)) return true;
  const range = rangeOf(type);
  if (contains(range, rangeOf(argument.type))) return true;
  return literalSatisfies(argument, (value) => typeof value === 'bigint' && range.min <= value && value <= range.max);
}

function commonNumber(a: SqlType, b: SqlType, purpose: Purpose): SqlType {
  if (a.id === 'DOUBLE' || b.id === 'DOUBLE') return DOUBLE;
  if (a.id === 'FLOAT' || b.id === 'FLOAT') {
    // A short decimal is taken as a way to write a FLOAT, so that `x = 0.1` can hold. An integer must stay exact.
    const other = a.id === 'FLOAT' ? b : a;
    return purpose === 'combine' || asDecimal(other).precision <= FLOAT_DIGITS ? FLOAT : DOUBLE;
  }
  if (a.id === 'DECIMAL' || b.id === 'DECIMAL') {
    // Past 38 digits it is the whole part that gives way, because that fails loudly where a fraction would be rounded.
    const [left, right] = [asDecimal(a), asDecimal(b)];
    const scale = Math.max(left.scale, right.scale);
    const whole = Math.max(left.precision - left.scale, right.precision - right.scale);
    return decimal(Math.min(whole + scale, MAX_DECIMAL_PRECISION), scale);
  }
  return [a, b, SMALLINT, INTEGER, BIGINT].find((type) => widensNumber(a, type) && widensNumber(b, type)) ?? HUGEINT;
}

function commonStruct(a: readonly Field[], b: readonly Field[], purpose: Purpose): SqlType | undefined {
  if (a[0]?.name === '' && b[0]?.name) return commonStruct(b, a, purpose);
  const partners = matchFields(b, a);
  if (!partners) return undefined;
  const fields: Field[] = [];
  for (const [at, field] of a.entries()) {
    const type = commonOfTwo(field.type, partners[at]?.type ?? NULL, purpose);
    if (!type) return undefined;
    fields.push({ name: field.name, type });
  }
  return structOf([...fields, ...b.filter((field) => !partners.includes(field))]);
}

function commonOfTwo(a: SqlType, b: SqlType, purpose: Purpose): SqlType | undefined {
  if (b.id === 'NULL' || sameType(a, b)) return a;
  if (a.id === 'NULL') return b;
  if (isNumeric(a) && isNumeric(b)) return commonNumber(a, b, purpose);
  if (a.id === 'LIST' && b.id === 'LIST') {
    const element = commonOfTwo(a.element, b.element, purpose);
    return element && listOf(element);
  }
  if (a.id === 'MAP' && b.id === 'MAP') {
    const [key, value] = [commonOfTwo(a.key, b.key, purpose), commonOfTwo(a.value, b.value, purpose)];
    return key && value && mapOf(key, value);
  }
  if (a.id === 'STRUCT' && b.id === 'STRUCT') return commonStruct(a.fields, b.fields, purpose);
  const absorbs = (wide: SqlType, other: SqlType) =>
    canCast(other, wide, 'implicit') ||
    (other.id === 'BOOLEAN' && isIntegral(wide)) ||
    (other.id === 'VARCHAR' && purpose === 'compare');
  return absorbs(a, b) ? a : absorbs(b, a) ? b : undefined;
}

/** Text is read as the type that it meets. This widens that type where reading would round the text. */
function widenForText(type: SqlType, text: Argument): SqlType {
  const matches = (pattern: RegExp) =>
    text.literal === 'string' && literalSatisfies(text, (value) => pattern.test(String(value)));
  if (type.id === 'DATE') return matches(/\d[ T]+\d+:\d/) ? TIMESTAMP : type;
  if (!isNumeric(type) || isFloating(type)) return type;
  const { precision, scale } = asDecimal(type);
  if (text.literal === 'string' && !matches(new RegExp(`\\.\\d{${scale}}0*[1-9]|\\d\\.?e-`, 'i'))) return type;
  return decimal(MAX_DECIMAL_PRECISION, Math.max(scale, Math.min(MAX_DECIMAL_PRECISION - precision + scale, 18)));
}

/** The type to which all the items can be cast, where there is one. Literals adapt to the other items. */
export function commonType(items: readonly Argument[], purpose: Purpose): SqlType | undefined {
  let common: SqlType | undefined = NULL;
  for (const item of items) if (!item.literal) common &&= commonOfTwo(common, item.type, purpose);
  for (const item of items) {
    if (item.literal !== 'integer' || !common) continue;
    // A comparison gains nothing from a narrower type, so it leaves the literal's value alone.
    const adapts: boolean = purpose === 'combine' && isIntegral(common) && literalFits(item, common);
    if (!adapts) common = commonOfTwo(common, item.type, purpose);
  }
  if (common?.id === 'NULL') return items.some((item) => item.literal === 'string') ? VARCHAR : NULL;
  if (!common) return undefined;
  const met = common;
  const widened = items.filter((item) => item.type.id === 'VARCHAR').map((text) => widenForText(met, text));
  return widened.find((type) => type !== met) ?? met;
}
