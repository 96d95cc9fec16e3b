import type { Argument } from '../functions/binding.ts';
import { bindAggregate, bindScalar } from '../functions/registry.ts';
import { BIGINT, type SqlType, sameType } from '../types/sql-type.ts';
import { and, type Column, conjuncts, constant, type Expression, reference, TRUE } from './expression.ts';
import {
  type AggregateCall,
  type Assignment,
  type Branch,
  type JoinType,
  outputColumns,
  type Plan,
  type PlanContext,
  type PlanOf,
  type SortKey,
} from './logical.ts';

/** One row with no columns. */
export const singleRow = (): Plan => ({ kind: 'values', columns: [], rows: [[]] });
export const isSingleRow = (plan: Plan): boolean =>
  plan.kind === 'values' && plan.rows.length === 1 && plan.columns.length === 0;

export const noRows = (columns: readonly Column[]): Plan => ({ kind: 'values', columns, rows: [] });
export const hasNoRows = (plan: Plan): boolean => plan.kind === 'values' && plan.rows.length === 0;

export const passThrough = (column: Column): Assignment => ({ column, expression: reference(column) });
export const isPassThrough = ({ column, expression }: Assignment): boolean =>
  expression.kind === 'column' && expression.column.id === column.id;

export const freshColumn = ({ name, type }: Column, context: PlanContext): Column => context.newColumn(name, type);

export function assign(expression: Expression, name: string, context: PlanContext): Assignment {
  const column = context.newColumn(expression.kind === 'column' ? expression.column.name : name, expression.type);
  return { column, expression };
}

export const project = (input: Plan, outputs: readonly Assignment[]): Plan => ({ kind: 'project', input, outputs });

/** The columns of `input`, and these. */
export function extend(input: Plan, assignments: readonly Assignment[]): Plan {
  const added = assignments.filter((assignment) => !isPassThrough(assignment));
  return added.length === 0 ? input : project(input, [...outputColumns(input).map(passThrough), ...added]);
}

export function filter(input: Plan, predicates: readonly Expression[]): Plan {
  const parts = predicates.flatMap(conjuncts);
  return parts.length === 0 ? input : { kind: 'filter', input, predicate: and(parts) };
}

export function join(type: JoinType, left: Plan, right: Plan, condition: Expression = TRUE): PlanOf<'join'> {
  return { kind: 'join', type, left, right, condition };
}

export function group(
  input: Plan,
  keys: readonly Assignment[],
  aggregates: readonly AggregateCall[] = [],
): PlanOf<'aggregate'> {
  return { kind: 'aggregate', input, keys, aggregates };
}

/** Adds `column`, which counts the rows from 1 in the order of `orderBy`. */
export function numberRows(input: Plan, orderBy: readonly SortKey[], column: Column): Plan {
  const frame = { unit: 'range', start: { kind: 'unbounded' }, end: { kind: 'current' }, exclude: 'none' } as const;
  const calls = [{ column, function: 'row_number', args: [], frame } as const];
  return { kind: 'window', input, partitionBy: [], orderBy, calls };
}

/** A `share` node that has no input yet. */
export interface Share {
  readonly id: number;
  readonly definition: Branch;
  readonly materialize?: boolean | undefined;
}

export function newShare(plan: Plan, context: PlanContext): Share {
  return { id: context.newId(), definition: { plan, sources: outputColumns(plan) } };
}

/** Reads the columns of a share's definition, in order, as `columns`. */
export function scanShare({ id }: Share, columns: readonly Column[]): PlanOf<'sharedScan'> {
  return { kind: 'sharedScan', id, columns, indexes: [...columns.keys()] };
}

export function scanShareAfresh(share: Share, context: PlanContext): PlanOf<'sharedScan'> {
  const columns = share.definition.sources.map((column) => freshColumn(column, context));
  return scanShare(share, columns);
}

/** Each share may read those before it. */
export function withShares(shares: readonly Share[], plan: Plan): Plan {
  return shares.reduceRight<Plan>(
    (input, { id, definition, materialize }) => ({ kind: 'share', id, definition, materialize, input }),
    plan,
  );
}

export const bigint = (value: number): Expression => constant(BIGINT, BigInt(value));
export const isNullConstant = (expression: Expression): boolean =>
  expression.kind === 'constant' && expression.value === null;

/** `args` are pairs of a condition and its result, and last the result otherwise. */
export const caseOf = (...args: Expression[]): Expression => ({ kind: 'case', type: args[1].type, args });
export const coalesce = (...args: Expression[]): Expression => ({ kind: 'coalesce', type: args[0].type, args });

export function cast(operand: Expression, type: SqlType, { settings }: PlanContext): Expression {
  return sameType(operand.type, type) ? operand : { kind: 'cast', type, args: [operand], orNull: false, settings };
}

const asArgument = ({ type }: Expression): Argument => ({ type, constant: () => undefined });

export function callScalar(name: string, operands: readonly Expression[], context: PlanContext): Expression {
  const binding = bindScalar(name, operands.map(asArgument), context);
  const args = operands.map((operand, index) => cast(operand, binding.parameters[index], context));
  return { kind: 'call', binding, type: binding.returns, args };
}

export function callAggregate(name: string, operands: readonly Expression[], context: PlanContext): AggregateCall {
  const binding = bindAggregate(name, operands.map(asArgument), context);
  const args = operands.map((operand, index) => cast(operand, binding.parameters[index], context));
  return { column: context.newColumn(name, binding.returns), binding, args };
}
