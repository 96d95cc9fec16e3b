import type { Datum } from '../bytecode/program.ts';
import { isNested, type SqlType, typeName } from '../types/sql-type.ts';
import { type Column, type Expression, isTrue } from './expression.ts';
import {
  type AggregateCall,
  type Assignment,
  childrenOf,
  type FrameBound,
  type Plan,
  type PlanOf,
  type SortKey,
  type WindowCall,
} from './logical.ts';
import { expressionsOf, subqueriesIn } from './transform.ts';

const MILLISECONDS_PER_DAY = 86_400_000;
const LONGEST_LIST = 12;

function printDecimal(value: bigint, scale: number): string {
  const digits = (value < 0n ? -value : value).toString().padStart(scale + 1, '0');
  const point = digits.length - scale;
  return `${value < 0n ? '-' : ''}${digits.slice(0, point)}${scale > 0 ? '.' : ''}${digits.slice(point)}`;
}

function printInteger(type: SqlType, value: bigint): string {
  const instant = (milliseconds: number) => new Date(milliseconds).toJSON()?.replace(/(\.000)?Z$/, '') ?? `${value}`;
  switch (type.id) {
    case 'DECIMAL':
      return printDecimal(value, type.scale);
    case 'DATE':
      return `DATE '${instant(Number(value) * MILLISECONDS_PER_DAY).split('T')[0]}'`;
    case 'TIME':
      return `TIME '${instant(Number(value / 1000n)).split('T')[1]}'`;
    case 'TIMESTAMP':
    case 'TIMESTAMPTZ':
      return `${type.id} '${instant(Number(value / 1000n)).replace('T', ' ')}'`;
    case 'INTERVAL':
      return `INTERVAL '${BigInt.asIntN(32, value)} months ${BigInt.asIntN(32, value >> 32n)} days ${value >> 64n} us'`;
    default:
      return `${value}`;
  }
}

function printConstant(type: SqlType, value: Datum): string {
  if (value === null) return 'NULL';
  if (isNested(type) || value instanceof Uint8Array) return `<${typeName(type)}>`;
  if (typeof value === 'string') return `'${value.replaceAll("'", "''")}'`;
  return typeof value === 'bigint' ? printInteger(type, value) : `${value}`;
}

function printList(expressions: readonly Expression[]): string {
  const shown = expressions.slice(0, LONGEST_LIST).map(printExpression).join(', ');
  return expressions.length > LONGEST_LIST ? `${shown} and ${expressions.length - LONGEST_LIST} more` : shown;
}

const isOperator = (expression: Expression): boolean =>
  expression.kind === 'call' && /^[^\w$]/.test(expression.binding.name) && expression.args.length <= 2;

function printOperand(expression: Expression): string {
  const bare = ['column', 'constant', 'parameter', 'call', 'cast', 'coalesce', 'case'].includes(expression.kind);
  return bare && !isOperator(expression) ? printExpression(expression) : `(${printExpression(expression)})`;
}

const SPELLINGS: Readonly<Record<string, string>> = { is: 'IS NOT DISTINCT FROM', 'is not': 'IS DISTINCT FROM' };

export function printExpression(expression: Expression): string {
  const { args } = expression;
  switch (expression.kind) {
    case 'column':
      return expression.column.name;
    case 'constant':
      return printConstant(expression.type, expression.value);
    case 'parameter':
      return `$${expression.index + 1}`;
    case 'call': {
      const { name } = expression.binding;
      if (!isOperator(expression)) return `${name}(${printList(args)})`;
      return args.length === 1 ? `${name}${printOperand(args[0])}` : args.map(printOperand).join(` ${name} `);
    }
    case 'cast':
      return `${expression.orNull ? 'TRY_CAST' : 'CAST'}(${printExpression(args[0])} AS ${typeName(expression.type)})`;
    case 'compare':
      return args.map(printOperand).join(` ${SPELLINGS[expression.operator] ?? expression.operator} `);
    case 'in':
      return `${printOperand(args[0])} IN (${printList(args.slice(1))})`;
    case 'and':
    case 'or':
      return args
        .map((part) => (part.kind === 'and' || part.kind === 'or' ? printOperand(part) : printExpression(part)))
        .join(` ${expression.kind.toUpperCase()} `);
    case 'coalesce':
      return `coalesce(${printList(args)})`;
    case 'not':
      return args[0].kind === 'isNull'
        ? `${printOperand(args[0].args[0])} IS NOT NULL`
        : `NOT ${printOperand(args[0])}`;
    case 'isNull':
      return `${printOperand(args[0])} IS NULL`;
    case 'case': {
      const word = (index: number) => (index === args.length - 1 ? 'ELSE' : index % 2 === 0 ? 'WHEN' : 'THEN');
      return `CASE ${args.map((part, index) => `${word(index)} ${printExpression(part)}`).join(' ')} END`;
    }
    case 'subquery':
      if (expression.form === 'any') return `(${printList(args)}) ${expression.operator} ANY (subquery)`;
      return expression.form === 'exists' ? 'EXISTS (subquery)' : '(subquery)';
  }
}

const words = (...parts: readonly (string | false | undefined)[]): string => parts.filter(Boolean).join(' ');
const printColumns = (columns: readonly Column[]): string => columns.map(({ name }) => name).join(', ');

function named(column: Column, text: string): string {
  return column.name === text ? text : `${text} AS ${column.name}`;
}

const printAssignments = (assignments: readonly Assignment[]): string =>
  assignments.map(({ column, expression }) => named(column, printExpression(expression))).join(', ');

const printSortKeys = (keys: readonly SortKey[]): string =>
  keys
    .map((key) => words(printExpression(key.expression), key.descending && 'DESC', key.nullsFirst && 'NULLS FIRST'))
    .join(', ');

function printAggregate({ column, binding, args, distinct, orderBy, ordinal, filter }: AggregateCall): string {
  const order = ordinal ? printExpression(ordinal) : printSortKeys(orderBy ?? []);
  const call = `${binding.name}(${words(distinct && 'DISTINCT', printList(args), order && `ORDER BY ${order}`)})`;
  return named(column, words(call, filter && `FILTER (${printExpression(filter)})`));
}

function printBound(bound: FrameBound): string {
  return words('value' in bound && printExpression(bound.value), bound.kind.toUpperCase());
}

function printWindowCall(call: WindowCall): string {
  const { unit, start, end, exclude } = call.frame;
  const name = typeof call.function === 'string' ? call.function : call.function.name;
  const isDefault = unit === 'range' && start.kind === 'unbounded' && end.kind === 'current';
  const text = words(
    `${name}(${words(call.distinct && 'DISTINCT', printList(call.args), call.ignoreNulls && 'IGNORE NULLS')})`,
    call.filter && `FILTER (${printExpression(call.filter)})`,
    !isDefault && `${unit.toUpperCase()} ${printBound(start)} TO ${printBound(end)}`,
    exclude !== 'none' && `EXCLUDE ${exclude.toUpperCase()}`,
  );
  return named(call.column, text);
}

function describeJoin({ type, lateral, condition, nearest, mark }: PlanOf<'join'>): string {
  return words(
    lateral && 'lateral',
    type === 'inner' && isTrue(condition) && !nearest ? 'cross' : type.replace(/[A-Z]/, (c) => ` ${c.toLowerCase()}`),
    !isTrue(condition) && `on ${printExpression(condition)}`,
    nearest && `nearest ${printExpression(nearest)}`,
    mark && `AS ${mark.name}`,
  );
}

/** What follows the name of a node's operator. */
export function describePlan(plan: Plan): string {
  switch (plan.kind) {
    case 'scan':
      return `${plan.source.description} (${printColumns(plan.columns)})`;
    case 'values':
      return `${plan.rows.length} ${plan.rows.length === 1 ? 'row' : 'rows'} (${printColumns(plan.columns)})`;
    case 'filter':
      return printExpression(plan.predicate);
    case 'project':
      return printAssignments(plan.outputs);
    case 'aggregate':
      return words(
        plan.aggregates.map(printAggregate).join(', '),
        plan.keys.length > 0 && `by ${printAssignments(plan.keys)}`,
        plan.groupingSets && `in sets ${plan.groupingSets.sets.map((set) => `(${set.join(', ')})`).join(', ')}`,
      );
    case 'join':
      return describeJoin(plan);
    case 'sort':
      return printSortKeys(plan.keys);
    case 'limit':
      return words(`${plan.count ?? 'all'}`, plan.offset > 0 && `offset ${plan.offset}`);
    case 'union':
      return `(${printColumns(plan.columns)})`;
    case 'window':
      return words(
        plan.calls.map(printWindowCall).join(', '),
        plan.partitionBy.length > 0 && `partition by ${printList(plan.partitionBy)}`,
        plan.orderBy.length > 0 && `order by ${printSortKeys(plan.orderBy)}`,
      );
    case 'unnest':
      return printAssignments(plan.lists);
    case 'share':
      return `#${plan.id} (${printColumns(plan.definition.sources)})`;
    case 'sharedScan':
      return `#${plan.id} (${printColumns(plan.columns)})`;
    case 'recursive':
      return words(`#${plan.id}`, plan.distinct && 'distinct', `(${printColumns(plan.columns)})`);
  }
}

export const operatorName = ({ kind }: Plan): string => kind[0].toUpperCase() + kind.slice(1);

/** One line for each node, above its inputs. The second input of a join is the one that is built. */
export function printPlan(plan: Plan): string {
  const lines: string[] = [];
  const print = (node: Plan, indent: string): void => {
    const estimate = node.estimatedRows !== undefined && `[~${Math.round(node.estimatedRows)} rows]`;
    lines.push(indent + words(operatorName(node), describePlan(node), estimate));
    for (const child of childrenOf(node)) print(child, `${indent}  `);
    for (const subquery of expressionsOf(node).flatMap(subqueriesIn)) {
      lines.push(`${indent}  Subquery`);
      print(subquery.plan, `${indent}    `);
    }
  };
  print(plan, '');
  return lines.join('\n');
}
