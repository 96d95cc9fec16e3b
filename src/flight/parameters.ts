// Parameters that come as Arrow rows. They keep their SQL types, and never become JavaScript values.
import * as arrow from 'apache-arrow';
import type { Engine } from '../api/engine.ts';
import { type ParameterValues, TypedParameter } from '../api/parameters.ts';
import { Planning } from '../api/plan-context.ts';
import { MorselError } from '../errors.ts';
import type { ParameterId } from '../plan/bind/bound.ts';
import { toSchema } from '../results/record-batch.ts';
import type { ArrowSource } from '../sources/arrow/import.ts';
import { arrowChunks } from '../sources/arrow/source.ts';
import { BIGINT, isIntegral, NULL, type SqlType, VARCHAR } from '../types/sql-type.ts';
import { decodeBatches } from './batches.ts';
import type { FlightData } from './protocol.ts';

/** Each is an object in JavaScript's heap, which the memory limit does not cover. */
const MOST_VALUES = 1_000_000;

function valuesFor(ids: readonly ParameterId[], values: readonly unknown[]): ParameterValues {
  return ids.some((id) => typeof id === 'string') ? Object.fromEntries(ids.map((id, at) => [id, values[at]])) : values;
}

/** JDBC fills an integer of any width without a check, and a time of any unit with milliseconds. */
function askedFor(name: string, wanted: SqlType): arrow.Field {
  const [field] = toSchema(arrow, [{ name, type: isIntegral(wanted) ? BIGINT : wanted }]).fields;
  if (arrow.DataType.isTime(field.type)) return field.clone({ type: new arrow.TimeMillisecond() });
  if (!arrow.DataType.isTimestamp(field.type)) return field;
  return field.clone({ type: new arrow.TimestampMillisecond(field.type.timezone) });
}

/**
 * NULLs for parameters that have no values yet. Once a statement has been bound with them, `schema` gives each the first
 * type that its place called for, or else text, which is read as a literal would be.
 */
export function standIns(ids: readonly ParameterId[]) {
  const types: SqlType[] = [];
  const standIn = (at: number) =>
    new TypedParameter({ type: NULL, value: null, onCast: (type) => (types[at] ??= type) });
  const fieldOf = (id: ParameterId, at: number) =>
    askedFor(typeof id === 'number' ? `$${id}` : id, types[at] ?? VARCHAR);
  return { values: valuesFor(ids, [...ids.keys()].map(standIn)), schema: () => new arrow.Schema(ids.map(fieldOf)) };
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
