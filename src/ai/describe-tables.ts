import type { Engine } from '../api/engine.ts';
import { Query } from '../api/query.ts';
import type { Located } from '../catalog/catalog.ts';
import { MorselError } from '../errors.ts';
import { quoteName, quoteParts } from '../sql/print/names.ts';
import { quoted } from './quoting.ts';

const LONGEST_VALUE = 100;

/** The shortest name that finds it. */
function nameOf({ catalog }: Engine, { schema, relation }: Located): string {
  const whole = [schema.catalog, schema.name, relation.name];
  return quoteParts(
    [whole.slice(2), whole.slice(1)].find((parts) => catalog.find(parts)?.relation === relation) ?? whole,
  );
}

async function describeTable(engine: Engine, name: string, sampleRows: number, signal: AbortSignal): Promise<string> {
  const query = new Query(engine, { text: `FROM ${name} LIMIT ${sampleRows}`, options: { signal } });
  const columns = (await query.columns()).map((column) => `${quoteName(column.name)} ${column.type}`);
  const rows = sampleRows > 0 ? await query.texts() : [];
  const samples = rows.map((row) => `-- row: ${quoted(row.map((value) => value?.slice(0, LONGEST_VALUE) ?? null))}`);
  return [`CREATE TABLE ${name} (${columns.join(', ')});`, ...samples].join('\n');
}

/** The names and types of every table and view, for a prompt. No path, default or definition is in it. */
export async function describeTables(engine: Engine, sampleRows: number, signal: AbortSignal): Promise<string> {
  const names = engine.catalog.relations().map((located) => nameOf(engine, located));
  if (names.length === 0) throw new MorselError('INPUT', 'There is no table to ask about. Register one first.');
  const outcomes = await Promise.allSettled(names.map((name) => describeTable(engine, name, sampleRows, signal)));
  // A view whose table has gone cannot be bound, and must not stand in the way of questions about others.
  const failures = outcomes.flatMap((outcome) => (outcome.status === 'rejected' ? [outcome.reason] : []));
  const failure = failures.find((error) => error.code !== 'BIND' || failures.length === names.length);
  if (failure) throw failure;
  return outcomes.flatMap((outcome) => (outcome.status === 'fulfilled' ? [outcome.value] : [])).join('\n');
}
