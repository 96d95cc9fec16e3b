import { VECTOR_SIZE } from '../../bytecode/machine.ts';
import type { TableSource } from '../table-source.ts';
import { readColumn, startScan } from './scan.ts';
import type { ParquetTable } from './table.ts';

/** Each row group in the sample costs a page of every column that is tried. */
const GROUPS_FOR_ONE_SAMPLED = 32;
const MOST_GROUPS = 4;

/** The first rows of a few row groups of a local file. */
export function sampleOf(table: ParquetTable): TableSource {
  const { path, footer, localOrigin: origin } = table.parts;
  const { groupRows } = footer;
  const count = Math.min(Math.ceil(groupRows.length / GROUPS_FOR_ONE_SAMPLED), MOST_GROUPS);
  const sample = Array.from({ length: count }, (_, index) => {
    const group = Math.floor((index * groupRows.length) / count);
    return { group, rows: Math.min(groupRows[group], VECTOR_SIZE) };
  });
  const description = `sample of '${path}'`;
  return {
    description,
    columns: table.columns,
    estimateRows: () => sample.reduce((sum, { rows }) => sum + rows, 0),
    estimateColumn: (column) => table.estimateColumn(column),
    scan(b, { columns: positions }) {
      const state = b.program.resource(description, () => table.createState({ origin, positions }, sample));
      const rows = startScan(b, (routine, details) => b.source(routine, { ...details, state }), [], table.unitsPerRow);
      return {
        values: positions.map((position, index) => readColumn(b, rows, index, table.columns[position].type, {})),
      };
    },
  };
}
