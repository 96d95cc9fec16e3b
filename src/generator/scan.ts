import { isInteger } from '../bytecode/machine.ts';
import { type Comparison, type Expression, MIRRORED } from '../plan/expression.ts';
import type { Physical, PhysicalOf } from '../plan/physical.ts';
import type { ScanBound, ScanTest } from '../sources/table-source.ts';
import { machineType } from '../types/sql-type.ts';
import { applyFilters } from './filter.ts';
import type { KeyFilter } from './key-filters.ts';
import { fixedValue, testsOf, withoutWidening } from './scan-tests.ts';
import { type Generation, Stream } from './stream.ts';

const SIDES: Partial<Record<Comparison, readonly ScanBound['side'][]>> = {
  '=': ['min', 'max'],
  '<': ['max'],
  '<=': ['max'],
  '>': ['min'],
  '>=': ['min'],
};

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

const rowsWanted = new WeakMap<Physical, number>();

/** Tells a scan that a LIMIT takes its rows as they come. */
export function limitScan({ input, keys, offset, count }: PhysicalOf<'slice'>): void {
  let below = input;
  while (below.kind === 'project') below = below.input;
  if (below.kind === 'scan' && keys.length === 0 && count !== undefined) rowsWanted.set(below, offset + count);
}

export function produceScan(
  generation: Generation,
  plan: PhysicalOf<'scan'>,
  keyFilters: readonly KeyFilter[],
): Stream {
  const { source, columns, indexes } = plan;
  const stream = new Stream(generation, source.description, source.estimateRows());
  let tests: ScanTest[] | undefined;
  const scan = source.scan(stream.b, {
    columns: indexes,
    filter: plan,
    enough: rowsWanted.get(plan),
    bounds: boundsOf(generation, plan, keyFilters),
    // Tests add arguments to the program, so they are made only for a source that looks.
    get tests() {
      tests ??= testsOf(generation, plan);
      return tests;
    },
  });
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
