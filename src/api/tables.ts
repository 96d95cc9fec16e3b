import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { FileRequest, OptionValue, Relation } from '../catalog/relation.ts';
import { MorselError } from '../errors.ts';
import { bindAppend } from '../plan/bind/statement.ts';
import { reference } from '../plan/expression.ts';
import { MemoryTable } from '../sources/memory-table.ts';
import type { TableSource } from '../sources/table-source.ts';
import { canCast } from '../types/coercion.ts';
import { type Field, type SqlType, typeName } from '../types/sql-type.ts';
import { Activity } from './activity.ts';
import { Binding } from './binding.ts';
import type { RegisterOptions, Source } from './database.ts';
import type { Engine } from './engine.ts';
import { asMorselError } from './failure.ts';
import { isUrl } from './file-access.ts';
import { widenFor } from './files.ts';
import { checkOptions, FLAG, show } from './options.ts';
import { Parameters } from './parameters.ts';
import { Planning } from './plan-context.ts';
import { prepareWrite } from './prepare.ts';
import { executeWrite } from './write.ts';

const FORMATS = ['csv', 'parquet', 'json', 'arrow'] as const;

/** Dots divide a name, but for those in double quotes. */
function nameParts(name: string): string[] {
  const parts = typeof name === 'string' ? (name.match(/"(?:[^"]|"")+"|[^."]+/g) ?? []) : [];
  if (parts.length === 0 || parts.length > 3 || parts.join('.') !== name) {
    throw new MorselError(
      'INPUT',
      `${show(name)} cannot name a table. Write table, schema.table or catalog.schema.table.`,
    );
  }
  return parts.map((part) => (part[0] === '"' ? part.slice(1, -1).replaceAll('""', '"') : part));
}

const isFile = (source: Source): source is string | URL => typeof source === 'string' || source instanceof URL;

function absolute(location: string): string {
  if (!location.startsWith('file:')) return isUrl(location) ? location : resolve(location);
  try {
    return fileURLToPath(location);
  } catch (error) {
    return blameInput(error);
  }
}

/** The request holds an absolute path, so that it means the same file after the process changes its folder. */
export function fileRequest(engine: Engine, source: string | URL, given: RegisterOptions): FileRequest {
  const path = absolute(String(source));
  const entries = Object.entries(given ?? {}).filter(([, value]) => value !== undefined);
  const { format: named, ...options } = Object.fromEntries(entries.map(([key, value]) => [key.toLowerCase(), value]));
  const format = FORMATS.find((known) => known === named);
  if (format !== named) {
    throw new MorselError(
      'INPUT',
      `The option format cannot be ${show(named)}. It takes one of ${FORMATS.join(', ')}.`,
    );
  }
  return engine.files.trust({ format, paths: [path], options: options as Record<string, OptionValue> });
}

async function perform(engine: Engine, work: (activity: Activity) => Promise<void>): Promise<void> {
  const activity = new Activity(engine);
  try {
    activity.begin();
    await work(activity);
  } catch (error) {
    throw asMorselError(error);
  } finally {
    activity.end();
  }
}

function checkCastable(from: SqlType, { name, type }: Field): void {
  if (canCast(from, type, 'explicit')) return;
  const message = `Column "${name}" is ${typeName(type)}, and cannot take ${typeName(from)} values. Convert them.`;
  throw new MorselError('CONVERSION', message, { detail: { column: name } });
}

/** Adds the rows of a source to a table that nobody else can see, casting each column to the type in its place. */
async function copyInto(activity: Activity, table: MemoryTable, source: TableSource): Promise<void> {
  const { settings, budget } = activity.engine;
  const planning = new Planning(settings.values, budget);
  for (const [index, { type }] of source.columns.entries()) checkCastable(type, table.columns[index]);
  const columns = source.columns.map(({ name, type }) => planning.newColumn(name, type));
  const input = { kind: 'scan', source, columns, indexes: [...columns.keys()] } as const;
  const outputs = table.columns.map(({ name, type }, index) => ({
    column: planning.newColumn(name, type),
    expression: {
      kind: 'cast',
      type,
      args: [reference(columns[index])],
      orNull: false,
      settings: planning.settings,
    } as const,
  }));
  const branch = { plan: { kind: 'project', input, outputs } as const, sources: outputs.map(({ column }) => column) };
  const prepared = prepareWrite({ kind: 'write', table, mode: 'append', branch, counts: 'written' }, planning);
  await executeWrite(activity, activity.startOnlyRun(prepared.program, []), prepared);
  activity.releaseRun();
}

/** What the caller's own iterators and getters throw is a fault of the input, and not of the engine. */
function blameInput(error: unknown): never {
  if (error instanceof MorselError) throw error;
  const message = error instanceof Error ? error.message : show(error);
  throw new MorselError('INPUT', `The data could not be read: ${message}`, { cause: error });
}

/**
 * Copies data of any form into a new table. Other writers go on meanwhile, however slowly the data comes. `given` are
 * the indexes of the columns that the data mentioned.
 */
async function gather(activity: Activity, name: string, data: Source, columns?: readonly Field[]) {
  const { budget } = activity.engine;
  const { toSources } = await import('../sources/objects/sources.ts');
  const chunks = toSources(data, { budget, columns });
  const nextChunk = async () => (await activity.until(chunks.next().catch(blameInput))).value;
  const given = new Set<number>();
  let table: MemoryTable | undefined;
  try {
    for (let chunk = await nextChunk(); chunk; chunk = await nextChunk()) {
      table ??= new MemoryTable(columns ?? chunk.columns, budget, { name });
      for (const index of chunk.columns.keys()) if (!chunk.lacking?.includes(index)) given.add(index);
      await copyInto(activity, table, chunk);
    }
    return { table: table as MemoryTable, given: [...given] };
  } catch (error) {
    table?.drop();
    // The caller's iterator may never answer again, so nothing waits for it to close.
    chunks.return(undefined).catch(() => undefined);
    throw error;
  }
}

function pickColumns(source: TableSource, indexes: readonly number[]): TableSource {
  return {
    description: source.description,
    columns: indexes.map((index) => source.columns[index]),
    estimateRows: () => source.estimateRows(),
    estimateColumn: (column) => source.estimateColumn(indexes[column]),
    scan: (b, { columns }) => source.scan(b, { columns: columns.map((column) => indexes[column]), bounds: [] }),
  };
}

async function borrow(engine: Engine, data: Source): Promise<TableSource & { release(): void }> {
  const { arrowSource, isArrow } = await import('../sources/arrow/source.ts');
  if (!isArrow(data)) throw new MorselError('INPUT', 'Only an Arrow table or batch can be borrowed. Leave out borrow.');
  return arrowSource(data, { budget: engine.budget, borrow: true });
}

export function register(engine: Engine, qualified: string, data: Source, options: RegisterOptions): Promise<void> {
  return perform(engine, async (activity) => {
    const parts = nameParts(qualified);
    const name = parts[parts.length - 1];
    const schema = () => engine.catalog.schema(parts.slice(0, -1));
    const define = (relation: Relation) => activity.exclusively(() => engine.catalog.define(schema(), relation));
    schema();
    if (isFile(data)) return define({ kind: 'file', name, file: fileRequest(engine, data, options) });
    checkOptions('register()', options, { borrow: FLAG });
    const source = options.borrow ? await borrow(engine, data) : (await gather(activity, name, data)).table;
    await define({ kind: 'table', name, source }).catch((error) => {
      if (source instanceof MemoryTable) source.drop();
      else source.release();
      throw error;
    });
  });
}

/** One INSERT, so that constraints see all of the new rows together. */
function insert(activity: Activity, parts: readonly string[], source: TableSource): Promise<unknown> {
  return activity.exclusively(() => {
    const binding = new Binding(activity, new Parameters([]), new Set());
    const prepared = prepareWrite(bindAppend(parts, source, binding), binding.plan);
    return executeWrite(activity, activity.startOnlyRun(prepared.program, []), prepared);
  });
}

async function appendFile(activity: Activity, parts: readonly string[], request: FileRequest): Promise<void> {
  for (;;) {
    const file = await activity.until(activity.engine.files.open(request));
    try {
      await insert(activity, parts, file.source);
      return;
    } catch (error) {
      if (!widenFor(error, [file])) throw error;
    }
  }
}

export function append(engine: Engine, qualified: string, data: Source, options: RegisterOptions): Promise<void> {
  return perform(engine, async (activity) => {
    const parts = nameParts(qualified);
    const { relation } = engine.catalog.require(parts);
    if (relation.kind !== 'table' || !(relation.source instanceof MemoryTable)) {
      const wayOut = 'Copy it into a table with CREATE TABLE AS first.';
      throw new MorselError(
        'BIND',
        `"${qualified}" is a view, a file or borrowed data, which cannot change. ${wayOut}`,
      );
    }
    if (isFile(data)) return appendFile(activity, parts, fileRequest(engine, data, options));
    checkOptions('append()', options, {});
    const { table, given } = await gather(activity, 'new rows', data, relation.source.columns);
    await insert(activity, parts, pickColumns(table, given)).finally(() => table.drop());
  });
}
