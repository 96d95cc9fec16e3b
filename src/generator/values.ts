import type { Register } from '../bytecode/graph.ts';
import { hasRange, hull, type Range } from '../bytecode/machine.ts';
import { ARGUMENT_SLOT, ARGUMENT_WIDTH, type ArgumentDeclaration } from '../bytecode/program.ts';
import type { Expression } from '../plan/expression.ts';
import type { PhysicalOf } from '../plan/physical.ts';
import { machineType, rangeOf, type SqlType } from '../types/sql-type.ts';
import { constantValue, type Value } from '../types/value.ts';
import { computeIntoArguments, lowerAll } from './lower.ts';
import { type Generation, Stream } from './stream.ts';

function valueOfCell(cell: Expression): ArgumentDeclaration['value'] {
  if (cell.kind === 'parameter') return (parameters) => parameters[cell.index];
  return () => (cell.kind === 'constant' ? cell.value : null);
}

const mayBeNull = (cell: Expression) => (cell.kind === 'constant' ? cell.value === null : cell.kind !== 'parameter');

function rangeOfCell(cell: Expression): Range {
  if (cell.kind !== 'constant' || !hasRange(machineType(cell.type))) return rangeOf(cell.type);
  const value = typeof cell.value === 'bigint' || typeof cell.value === 'boolean' ? BigInt(cell.value) : 0n;
  return { min: value, max: value };
}

/** Lays a column's cells out as arguments of the run, each followed by its validity if any can be NULL. */
function loadColumn(stream: Stream, type: SqlType, cells: readonly Expression[], row: Register): Value {
  const { b, generation } = stream;
  const machine = machineType(type);
  const nullable = cells.some(mayBeNull);
  const places = cells.map((cell) => {
    const argument = b.program.argument({ type: machine, value: valueOfCell(cell) });
    if (nullable) b.program.argument({ type: 'bool', value: () => !mayBeNull(cell) });
    return argument;
  });
  // Only now, because working a cell out may add arguments of its own.
  for (const [index, cell] of cells.entries()) {
    if (cell.kind !== 'constant' && cell.kind !== 'parameter')
      computeIntoArguments(generation, cell, places[index], nullable);
  }
  const [first] = places;
  const address = b.address(b.base(ARGUMENT_SLOT), row, ARGUMENT_WIDTH * (nullable ? 2 : 1));
  const data = b.load(address, first * ARGUMENT_WIDTH, machine, { range: cells.map(rangeOfCell).reduce(hull) });
  return { type, data, valid: nullable ? b.load(address, (first + 1) * ARGUMENT_WIDTH, 'bool') : b.true };
}

export function streamOfValues(
  generation: Generation,
  types: readonly SqlType[],
  rows: readonly (readonly Expression[])[],
): [Stream, Value[]] {
  const [stream, row] = Stream.ofRows(generation, 'values', rows.length);
  if (rows.length === 0) return [stream, types.map((type) => constantValue(stream.b, type, null))];
  if (rows.length === 1) return [stream, lowerAll(stream, rows[0])];
  return [
    stream,
    types.map((type, index) =>
      loadColumn(
        stream,
        type,
        rows.map((cells) => cells[index]),
        row,
      ),
    ),
  ];
}

export function produceValues(generation: Generation, { columns, rows }: PhysicalOf<'values'>): Stream {
  const [stream, values] = streamOfValues(
    generation,
    columns.map(({ type }) => type),
    rows,
  );
  stream.setAll(columns, values);
  return stream;
}
