// Parameters that come as Arrow rows. They keep their SQL types, and never become JavaScript values.
import type { Engine } from '../api/engine.ts';
import { type ParameterValues, TypedParameter } from '../api/parameters.ts';
import { Planning } from '../api/plan-context.ts';
import { MorselError } from '../errors.ts';
import type { ParameterId } from '../plan/bind/bound.ts';
import type { ArrowSource } from '../sources/arrow/import.ts';
import { arrowChunks } from '../sources/arrow/source.ts';
import { decodeBatches } from './batches.ts';
import type { FlightData } from './protocol.ts';

/** Each is an object in JavaScript's heap, which the memory limit does not cover. */
const MOST_VALUES = 1_000_000;

export function valuesFor(ids: readonly ParameterId[], values: readonly unknown[]): ParameterValues {
  return ids.some((id) => typeof id === 'string') ? Object.fromEntries(ids.map((id, at) => [id, values[at]])) : values;
}

/** Columns go by name where all the names are there, and otherwise by position. */
function rowsOf(engine: Engine, ids: readonly ParameterId[], source: ArrowSource): ParameterValues[] {
  const names = source.columns.map(({ name }) => name);
  const named = ids.map((id) => names.indexOf(id as string));
  const indexes = named.includes(-1) ? [...ids.keys()] : named;
  const planning = new Planning(engine.settings.values, engine.budget);
  const columns = indexes.map((index) => planning.newColumn(names[index], source.columns[index].type));
  return planning.run({ plan: { kind: 'scan', source, columns, indexes }, sources: columns }).map((row) =>
    valuesFor(
      ids,
      row.map((value, at) => new TypedParameter({ type: columns[at].type, value })),
    ),
  );
}

/** One set of values for each row. */
export async function readParameters(engine: Engine, ids: readonly ParameterId[], upload: AsyncIterable<FlightData>) {
  let sets: ParameterValues[] = [];
  for await (const batch of decodeBatches(upload)) {
    if (batch.numCols !== ids.length) {
      throw new MorselError('BIND', `The statement has ${ids.length} parameters, and ${batch.numCols} were bound.`);
    }
    if (ids.length === 0) continue;
    if ((sets.length + batch.numRows) * ids.length > MOST_VALUES) {
      throw new MorselError('LIMIT', 'Over a million values were bound. Load so many rows by bulk ingestion.');
    }
    for (const source of arrowChunks(batch, { budget: engine.budget, rowsBefore: sets.length })) {
      try {
        sets = sets.concat(rowsOf(engine, ids, source));
      } finally {
        source.release();
      }
    }
  }
  return ids.length === 0 ? [[]] : sets;
}
