import { isInteger } from '../bytecode/machine.ts';
import type { Datum } from '../bytecode/program.ts';
import { type Comparison, type Expression, MIRRORED } from '../plan/expression.ts';
import type { PhysicalOf } from '../plan/physical.ts';
import type { ScanBound } from '../sources/table-source.ts';
import { isIntegral, machineType } from '../types/sql-type.ts';
import { applyFilters } from './filter.ts';
import type { KeyFilter } from './key-filters.ts';
import { type Generation, Stream } from './stream.ts';

const SIDES: Partial<Record<Comparison, readonly ScanBound['side'][]>> = {
  '=': ['min', 'max'],
  '<': ['max'],
  '<=': ['max'],
  '>': ['min'],
  '>=': ['min'],
};

/** Casts between integer types keep the value, or fail. */
function withoutWidening(expression: Expression): Expression {
  const widens = expression.kind === 'cast' && isIntegral(expression.type) && isIntegral(expression.args[0].type);
  return widens ? withoutWidening(expression.args[0]) : expression;
}

function fixedValue(expression: Expression): ((parameters: readonly Datum[]) => Datum) | undefined {
  if (expression.kind === 'parameter') return (parameters) => parameters[expression.index];
  return expression.kind === 'constant' && expression.value !== null ? () => expression.value : undefined;
}

function boundsOf(generation: Generation, plan: PhysicalOf<'scan'>, keyFilters: readonly KeyFilter[]): ScanBound[] {
  const indexOf = (id: number) => plan.indexes[plan.columns.findIndex((column) => column.id === id)];
  const bounds: ScanBound[] = [];
  const compareWith = (subject: Expression, operator: Comparison, other: Expression) => {
    const value = fixedValue(other);
    if (subject.kind !== 'column' || !value || !isInteger(machineType(subject.type)) || subject.type.id === 'INTERVAL')
      return;
    const argument = generation.program.argument({ type: 'i128', value });
    for (const side of SIDES[operator] ?? []) bounds.push({ column: indexOf(subject.column.id), side, argument });
  };
  for (const predicate of plan.predicates) {
    if (predicate.kind !== 'compare') continue;
    const [left, right] = predicate.args.map(withoutWidening);
    compareWith(left, predicate.operator, right);
    compareWith(right, MIRRORED[predicate.operator], left);
  }
  for (const filter of keyFilters) {
    for (const side of ['min', 'max'] as const) {
      if (filter.bounds) bounds.push({ column: indexOf(filter.columns[0].id), side, argument: filter.bounds[side] });
    }
  }
  return bounds;
}

export function produceScan(
  generation: Generation,
  plan: PhysicalOf<'scan'>,
  keyFilters: readonly KeyFilter[],
): Stream {
  const { source, columns, indexes } = plan;
  const stream = new Stream(generation, source.description, source.estimateRows());
  const scan = source.scan(stream.b, { columns: indexes, bounds: boundsOf(generation, plan, keyFilters) });
  stream.mostRows = scan.mostRows;
  stream.setAll(columns, scan.values);
  applyFilters(stream, plan, keyFilters);
  if (keyFilters.length > 0)
    generation.notes.set(
      plan.id,
      `join keys filter ${keyFilters.map((filter) => filter.columns.map(({ name }) => name).join('+')).join(', ')}`,
    );
  return stream;
}
