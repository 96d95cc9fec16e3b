import { foldName } from '../../catalog/names.ts';
import { MorselError } from '../../errors.ts';
import { suggestion } from '../../suggestion.ts';
import { type Field, isFloating, isIntegral, typeName } from '../../types/sql-type.ts';
import { constantValue } from '../../types/value.ts';
import type { TableSource } from '../table-source.ts';

export interface Chunk extends TableSource {
  /** The columns that the data did not mention. */
  readonly lacking?: readonly number[];
}

/**
 * The source with the given columns' names, in their order. One that it lacks is NULL. The others keep their types, for
 * the caller to cast, and a fraction that the cast would round away is an error. With `areInstants`, a TIMESTAMP
 * came from a Date, so it must not be shifted by the time zone on its way to a TIMESTAMPTZ.
 */
export function project(source: TableSource, columns: readonly Field[], areInstants: boolean): Chunk {
  const names = columns.map(({ name }) => name);
  const targets = new Map(names.map((name, index) => [foldName(name), index]));
  const origins = new Map<number, number>();
  for (const [origin, { name, type }] of source.columns.entries()) {
    const target = targets.get(foldName(name));
    if (target === undefined) {
      const message = `The table has no column "${name}".${suggestion(name, names)}`;
      throw new MorselError('INPUT', message, { detail: { column: name } });
    }
    if (columns[target].type.id === 'NULL' && type.id !== 'NULL') {
      const problem = `Column "${name}" had only NULLs when its table was made, so it has no type to hold a value`;
      const message = `${problem}. Declare the table with CREATE TABLE, and append to that.`;
      throw new MorselError('INPUT', message, { detail: { column: name } });
    }
    origins.set(target, origin);
  }
  const originOf = (target: number) => origins.get(target) ?? -1;
  const projectedColumns = columns.map(({ name, type }, target) => {
    const own = source.columns[originOf(target)]?.type ?? type;
    return { name, type: areInstants && own.id === 'TIMESTAMP' && type.id === 'TIMESTAMPTZ' ? type : own };
  });
  return {
    description: source.description,
    columns: projectedColumns,
    lacking: [...columns.keys()].filter((target) => !origins.has(target)),
    estimateRows: () => source.estimateRows(),
    estimateColumn: (target) => (origins.has(target) ? source.estimateColumn(originOf(target)) : { nullFraction: 1 }),
    scan(b, request) {
      const present = request.columns.filter((target) => origins.has(target));
      const { values, mostRows } = source.scan(b, { columns: present.map(originOf), bounds: [] });
      const projected = request.columns.map((target) => {
        const { name, type } = columns[target];
        if (!origins.has(target)) return constantValue(b, type, null);
        const value = values[present.indexOf(target)];
        if (isFloating(value.type) && isIntegral(type)) {
          const hasFraction = b.and(value.valid, b.notEqual(b.unary('truncate', value.data), value.data));
          const message = `Column "${name}" is ${typeName(type)}, but a value for it has a fraction. Round it first.`;
          b.fail(hasFraction, 'CONVERSION', message);
        }
        return { ...value, type: projectedColumns[target].type };
      });
      return { values: projected, mostRows };
    },
  };
}
