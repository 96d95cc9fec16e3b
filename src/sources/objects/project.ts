import { foldName } from '../../catalog/names.ts';
import { MorselError } from '../../errors.ts';
import type { FunctionSettings } from '../../functions/binding.ts';
import { suggestion } from '../../suggestion.ts';
import { LosslessCast } from '../../types/cast-lossless.ts';
import { BOOLEAN, type Field } from '../../types/sql-type.ts';
import { constantValue } from '../../types/value.ts';
import type { TableSource } from '../table-source.ts';

/** The table that rows are meant for. */
export interface Destination {
  readonly columns: readonly Field[];
  /** The names of the columns that have a default, for which a missing value differs from NULL. */
  readonly defaulted: readonly string[];
  readonly settings: FunctionSettings;
}

/** The name of the BOOLEAN column that is true in the rows that give a value, or NULL, for a column. */
export const givenMark = (column: string): string => `\u0001${foldName(column)}`;

/** For each of the names, the index of the source's column, or -1. */
function originsOf(source: TableSource, names: readonly string[], columnCount: number): number[] {
  const targets = new Map(names.map((name, index) => [foldName(name), index]));
  const origins = names.map(() => -1);
  for (const [origin, { name }] of source.columns.entries()) {
    const target = targets.get(foldName(name));
    if (target === undefined) {
      const message = `The table has no column "${name}".${suggestion(name, names.slice(0, columnCount))}`;
      throw new MorselError('INPUT', message, { detail: { column: name } });
    }
    origins[target] = origin;
  }
  return origins;
}

/**
 * The source with the destination's columns, and then a `givenMark` for each that has a default. A column that it lacks
 * is NULL, and a value that its column's type would change is an error. With `areInstants`, a TIMESTAMP came from a Date,
 * so no time zone may shift it on its way to a TIMESTAMPTZ.
 */
export function project(source: TableSource, destination: Destination, areInstants = false): TableSource {
  const { columns: own, defaulted, settings } = destination;
  const columns = [...own, ...defaulted.map((name) => ({ name: givenMark(name), type: BOOLEAN }))];
  const names = columns.map(({ name }) => name);
  const origins = originsOf(source, names, own.length);
  /** A source with no marks of its own gives a column in all of its rows or in none. */
  const valueOfMissing = (target: number) =>
    target >= own.length && origins[names.indexOf(defaulted[target - own.length])] >= 0 ? true : null;
  return {
    description: source.description,
    columns,
    estimateRows: () => source.estimateRows(),
    estimateColumn: () => ({}),
    scan(b, request) {
      const present = request.columns.filter((target) => origins[target] >= 0);
      const { values, mostRows } = source.scan(b, { columns: present.map((target) => origins[target]), bounds: [] });
      const projected = request.columns.map((target) =>
        origins[target] < 0
          ? constantValue(b, columns[target].type, valueOfMissing(target))
          : new LosslessCast(columns[target], settings, areInstants).lower(b, values[present.indexOf(target)]),
      );
      return { values: projected, mostRows };
    },
  };
}
