import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { FILE_FORMATS, type FileRequest, type OptionValue, type Relation } from '../catalog/relation.ts';
import { MorselError } from '../errors.ts';
import { reference } from '../plan/expression.ts';
import { isUrl } from '../sources/files/urls.ts';
import { PASSING_POLICY } from '../sources/memory-table/policy.ts';
import { MemoryTable } from '../sources/memory-table.ts';
import { type Destination, project } from '../sources/objects/project.ts';
import type { Chunk } from '../sources/objects/sources.ts';
import type { TableSource } from '../sources/table-source.ts';
import { Activity } from './activity.ts';
import { Connector } from './connector.ts';
import type { RegisterOptions, Source } from './database.ts';
import type { Engine } from './engine.ts';
import { asMorselError } from './failure.ts';
import { mendFiles } from './files.ts';
import { checkOptions, FLAG, type QueryOptions, show } from './options.ts';
import { Planning } from './plan-context.ts';
import { prepareWrite } from './prepare.ts';
import { executeWrite } from './write.ts';

/** Dots divide a name, but for those in double quotes. */
export function nameParts(name: string): string[] {
  const parts = typeof name === 'string' ? (name.match(/"(?:[^"]|"")+"|[^."]+/g) ?? []) : [];
  if (parts.length === 0 || parts.length > 3 || parts.join('.') !== name) {
    throw new MorselError(
      'INPUT',
      `${show(name)} cannot name a table. Write table, schema.table or catalog.schema.table.`,
    );
  }
  return parts.map((part) => (part[0] === '"' ? part.slice(1, -1).replaceAll('""', '"') : part));
}

export const isFile = (source: Source): source is string | URL => typeof source === 'string' || source instanceof URL;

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
  const format = FILE_FORMATS.find((known) => known === named);
  if (format !== named) {
    throw new MorselError(
      'INPUT',
      `The option format cannot be ${show(named)}. It takes one of ${FILE_FORMATS.join(', ')}.`,
    );
  }
  return engine.files.trust({ format, paths: [path], options: options as Record<string, OptionValue> });
}

export async function perform<T>(
  engine: Engine,
  work: (activity: Activity) => Promise<T>,
  options?: QueryOptions,
): Promise<T> {
  const activity = new Activity(engine);
  try {
    activity.begin(options);
    return await work(activity);
  } catch (error) {
    throw asMorselError(error);
  } finally {
    activity.end();
  }
}

/** Adds the rows of a source to a table that nobody else can see, casting each column to the type in its place. */
export async function copyInto(activity: Activity, table: MemoryTable, source: TableSource): Promise<void> {
  const { settings, budget } = activity.engine;
  const planning = new Planning(settings.values, budget);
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
export function blameInput(error: unknown): never {
  if (error instanceof MorselError) throw error;
  const message = error instanceof Error ? error.message : show(error);
  throw new MorselError('INPUT', `The data could not be read: ${message}`, { cause: error });
}

/**
 * Copies data of any form into a new table. Other writers go on meanwhile, however slowly the data comes. Rows for a
 * destination that are all in one chunk are a copy already, and come as that chunk, whose source the caller releases.
 */
export function gather(activity: Activity, name: string, data: Source): Promise<MemoryTable>;
export function gather(activity: Activity, name: string, data: Source, to: Destination): Promise<MemoryTable | Chunk>;
export async function gather(activity: Activity, name: string, data: Source, destination?: Destination) {
  const { budget } = activity.engine;
  const { toSources } = await import('../sources/objects/sources.ts');
  const chunks = toSources(data, { budget, destination });
  const nextChunk = async () => (await activity.until(chunks.next().catch(blameInput))).value;
  let table: MemoryTable | undefined;
  let first: Chunk | undefined;
  const copy = ({ source, areInstants }: Chunk) => {
    const rows = destination ? project(source, destination, areInstants) : source;
    table ??= new MemoryTable(rows.columns, budget, { name, policy: destination && PASSING_POLICY });
    return copyInto(activity, table, rows);
  };
  try {
    for (let chunk = await nextChunk(); chunk; chunk = await nextChunk()) {
      if (destination && !table && !first) {
        first = chunk;
        first.source.retain();
        continue;
      }
      if (first) await copy(first);
      first?.source.release();
      first = undefined;
      await copy(chunk);
    }
    return first ?? table;
  } catch (error) {
    first?.source.release();
    table?.drop();
    // The caller's iterator may never answer again, so nothing waits for it to close.
    chunks.return(undefined).catch(() => undefined);
    throw error;
  }
}

/** Opens a file for `use`, and does so again while that fails in a way that another attempt may mend. */
export async function withFile<T>(activity: Activity, request: FileRequest, use: (file: TableSource) => Promise<T>) {
  for (;;) {
    const file = await activity.until(activity.engine.files.open(request, activity.signal));
    file.mayRestart = () => file.isRepeatable;
    try {
      return await use(file);
    } catch (error) {
      if (!(await mendFiles(activity, error, [file]))) throw error;
    }
  }
}

/** Lends `use` a request for the file whose contents are `data`. */
export async function withContents<T>(
  activity: Activity,
  data: Source,
  options: RegisterOptions,
  use: (request: FileRequest) => Promise<T>,
) {
  const request = fileRequest(activity.engine, '', options);
  const { withSpooled } = await import('./spool.ts');
  return withSpooled(activity, data, (path) => use(activity.engine.files.trust({ ...request, paths: [path] })));
}

/** Copies a file into a new table, which is not in the catalog. */
export function loadFile(activity: Activity, name: string, request: FileRequest): Promise<MemoryTable> {
  return withFile(activity, request, async (file) => {
    const table = new MemoryTable(file.columns, activity.engine.budget, { name });
    await copyInto(activity, table, file).catch((error) => {
      table.drop();
      throw error;
    });
    return table;
  });
}

async function load(activity: Activity, name: string, data: Source, options: RegisterOptions) {
  if (options?.format !== undefined) {
    return withContents(activity, data, options, (request) => loadFile(activity, name, request));
  }
  checkOptions('register()', options, { borrow: FLAG });
  return options.borrow ? borrow(activity.engine, data) : gather(activity, name, data);
}

async function borrow(engine: Engine, data: Source): Promise<TableSource & { release(): void }> {
  const { arrowSource, isArrow } = await import('../sources/arrow/source.ts');
  if (!isArrow(data)) throw new MorselError('INPUT', 'Only an Arrow table or batch can be borrowed. Leave out borrow.');
  return arrowSource(data, { budget: engine.budget, borrow: true });
}

export async function connectorSource({ definition }: Connector, name: string): Promise<TableSource> {
  const { ConnectorSource } = await import('../sources/connector/source.ts');
  return new ConnectorSource(definition, name);
}

export function register(engine: Engine, qualified: string, data: Source, options: RegisterOptions): Promise<void> {
  return perform(engine, async (activity) => {
    const parts = nameParts(qualified);
    const name = parts[parts.length - 1];
    const schema = () => engine.catalog.schema(parts.slice(0, -1));
    const define = (relation: Relation) => activity.exclusively(() => engine.catalog.define(schema(), relation));
    schema();
    if (isFile(data)) return define({ kind: 'file', name, file: fileRequest(engine, data, options) });
    if (data instanceof Connector) {
      checkOptions('register()', options, {});
      return define({ kind: 'table', name, source: await connectorSource(data, name) });
    }
    const source = await load(activity, name, data, options);
    await define({ kind: 'table', name, source }).catch((error) => {
      if (source instanceof MemoryTable) source.drop();
      else source.release();
      throw error;
    });
  });
}
