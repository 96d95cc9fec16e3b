import type { Datum } from '../bytecode/program.ts';
import { exert } from '../effort.ts';
import type { Span } from '../errors.ts';
import type { FunctionSettings, ScalarBinding } from '../functions/binding.ts';
import { BOOLEAN, type SqlType, typeName } from '../types/sql-type.ts';
import type { Plan } from './logical.ts';

/** A column of some plan node. Its id is unique in the query, and one node defines it. */
export interface Column {
  readonly id: number;
  /** For EXPLAIN only. */
  readonly name: string;
  readonly type: SqlType;
}

/** `is` and `is not` treat NULL as a value, and are never NULL themselves. */
export type Comparison = '=' | '<>' | '<' | '<=' | '>' | '>=' | 'is' | 'is not';

type Variant =
  | { readonly kind: 'column'; readonly column: Column }
  | { readonly kind: 'constant'; readonly value: Datum }
  /** The run's parameter `index`, which is never NULL. `example` is its value as the query is planned. */
  | { readonly kind: 'parameter'; readonly index: number; readonly example: Datum }
  /** A `lambda` sees only the values that its function gives it: the column with the id `-1 - n` is value `n`. */
  | { readonly kind: 'call'; readonly binding: ScalarBinding; readonly lambda?: Expression }
  | { readonly kind: 'cast'; readonly orNull: boolean; readonly settings: FunctionSettings }
  /** Both arguments have one type. */
  | { readonly kind: 'compare'; readonly operator: Comparison }
  /** Whether the first argument equals one of the others, with NULLs as in `=` and OR. All have one type. */
  | { readonly kind: 'in' }
  /** Any number of arguments. */
  | { readonly kind: 'and' | 'or' | 'coalesce' }
  | { readonly kind: 'not' | 'isNull' }
  /** Pairs of a condition and its result, and last the result otherwise. */
  | { readonly kind: 'case' }
  /**
   * Its plan may use the columns of enclosing queries. `scalar` gives the first of `outputs`; `any` compares `args`
   * with `outputs`, pair by pair and joined by AND. None is left once subqueries are unnested.
   */
  | {
      readonly kind: 'subquery';
      readonly form: 'scalar' | 'exists' | 'any';
      readonly plan: Plan;
      readonly outputs: readonly Column[];
      readonly operator?: Comparison;
    };

/** A bound expression. Every cast is explicit, and every child is in `args`. */
export type Expression = Variant & {
  readonly type: SqlType;
  readonly args: readonly Expression[];
  readonly span?: Span | undefined;
};

export type ExpressionOf<Kind extends Expression['kind']> = Expression & { readonly kind: Kind };

export const reference = (column: Column): Expression => ({ kind: 'column', column, type: column.type, args: [] });
export const constant = (type: SqlType, value: Datum): Expression => ({ kind: 'constant', value, type, args: [] });
export const TRUE = constant(BOOLEAN, true);
export const FALSE = constant(BOOLEAN, false);
export const not = (operand: Expression): Expression => ({ kind: 'not', type: BOOLEAN, args: [operand] });
export const isNull = (operand: Expression): Expression => ({ kind: 'isNull', type: BOOLEAN, args: [operand] });

export function compare(operator: Comparison, left: Expression, right: Expression): Expression {
  return { kind: 'compare', operator, type: BOOLEAN, args: [left, right] };
}

/** The operator that gives the same result with its arguments swapped. */
export const MIRRORED: Readonly<Record<Comparison, Comparison>> = {
  '=': '=',
  '<>': '<>',
  '<': '>',
  '<=': '>=',
  '>': '<',
  '>=': '<=',
  is: 'is',
  'is not': 'is not',
};

export const isTrue = (expression: Expression): boolean => expression.kind === 'constant' && expression.value === true;

export function conjuncts(expression: Expression): readonly Expression[] {
  if (expression.kind === 'and') return expression.args.flatMap(conjuncts);
  return isTrue(expression) ? [] : [expression];
}

export function and(operands: readonly Expression[]): Expression {
  const args = operands.flatMap(conjuncts);
  return args.length > 1 ? { kind: 'and', type: BOOLEAN, args } : (args[0] ?? TRUE);
}

export function or(operands: readonly Expression[]): Expression {
  const args = operands.flatMap((operand) => (operand.kind === 'or' ? operand.args : [operand]));
  return args.length > 1 ? { kind: 'or', type: BOOLEAN, args } : (args[0] ?? FALSE);
}

/** Whether the expression or anything in it passes the test. It does not look into the plans of subqueries. */
export function someExpression(expression: Expression, test: (part: Expression) => boolean): boolean {
  exert(1);
  return test(expression) || expression.args.some((argument) => someExpression(argument, test));
}

/** The same expression with `change` applied to each child, or the same object if none changed. */
export function mapArguments(expression: Expression, change: (argument: Expression) => Expression): Expression {
  if (expression.args.length === 0) return expression;
  exert(expression.args.length);
  const args = expression.args.map((argument) => change(argument));
  return args.every((argument, index) => argument === expression.args[index]) ? expression : { ...expression, args };
}

const columnSets = new WeakMap<Expression, ReadonlySet<number>>();

function addColumns(expression: Expression, ids: Set<number>): void {
  exert(1);
  if (expression.kind === 'column') ids.add(expression.column.id);
  for (const argument of expression.args) addColumns(argument, ids);
}

/** The ids of the columns that an expression uses, outside the plans of its subqueries. */
export function columnsIn(expression: Expression): ReadonlySet<number> {
  let ids = columnSets.get(expression);
  if (!ids) {
    const found = new Set<number>();
    addColumns(expression, found);
    ids = found;
    columnSets.set(expression, ids);
  }
  return ids;
}

export const isVolatile = (expression: Expression): boolean =>
  someExpression(expression, (part) => part.kind === 'call' && part.binding.varies === 'row');

export type CallTest = (binding: ScalarBinding, lambda: Expression | undefined) => boolean;

/** Whether it calls a function that passes the test, also in a lambda. */
export const someCall = (expression: Expression, test: CallTest): boolean =>
  someExpression(
    expression,
    (part) =>
      part.kind === 'call' &&
      (test(part.binding, part.lambda) || (part.lambda !== undefined && someCall(part.lambda, test))),
  );

export const isExternal = (expression: Expression): boolean =>
  someCall(expression, ({ external }) => external !== undefined);

/** Whether it must run on the rows that reach it alone: not while planning, on a dictionary or ahead of its pipeline. */
export const staysInPlace = (expression: Expression): boolean =>
  someCall(expression, ({ varies, external }) => varies === 'row' || external !== undefined);

const keys = new WeakMap<Expression, string>();
let uniqueKeys = 0;

const settingsKey = (settings: FunctionSettings | undefined): string =>
  settings
    ? `@${settings.timeZone} ${settings.integerDivision} ${settings.defaultOrder} ${settings.defaultNullOrder}`
    : '';

function headOf(expression: Expression): string {
  switch (expression.kind) {
    case 'column':
      return `#${expression.column.id}`;
    case 'constant': {
      const { value, type } = expression;
      return `${typeName(type)}:${typeof value === 'string' ? JSON.stringify(value) : Object.is(value, -0) ? '-0' : value}`;
    }
    case 'parameter':
      return `$${expression.index}:${typeName(expression.type)}`;
    case 'call':
      return expression.binding.varies === 'row'
        ? `?${uniqueKeys++}`
        : `${expression.binding.name}:${typeName(expression.type)}${settingsKey(expression.binding.settings)}${expression.lambda ? `{${expressionKey(expression.lambda)}}` : ''}`;
    case 'cast':
      return `${expression.orNull ? 'try' : 'cast'}:${typeName(expression.type)}${settingsKey(expression.settings)}`;
    case 'compare':
      return expression.operator;
    case 'subquery':
      return `?${uniqueKeys++}`;
    default:
      return expression.kind;
  }
}

/** Expressions with one key have one value. */
export function expressionKey(expression: Expression): string {
  // A weak entry costs more than such a key does.
  if (expression.kind === 'column') return headOf(expression);
  let key = keys.get(expression);
  if (key === undefined) {
    key =
      expression.args.length > 0 ? `${headOf(expression)}(${expression.args.map(expressionKey)})` : headOf(expression);
    keys.set(expression, key);
  }
  return key;
}
