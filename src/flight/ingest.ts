// Bulk ingestion. An upload is spooled to disk and read by the engine's own IPC reader, so it is all or nothing.
import { Appending } from '../api/append.ts';
import type { Engine } from '../api/engine.ts';
import { loadFile, perform, withContents } from '../api/tables.ts';
import { MorselError } from '../errors.ts';
import { isTemporary, SHARED } from './admission.ts';
import { readHeader, toIpc } from './ipc.ts';
import type { FlightData } from './protocol.ts';
import { type Fields, IfMissing, IfPresent } from './sql-protocol.ts';
import { refusal } from './status.ts';

export type Ingestion = Fields<'CommandStatementIngest'>;

/** Gives the number of rows. */
export async function ingest(
  engine: Engine,
  ingestion: Ingestion,
  upload: AsyncIterable<FlightData>,
  signal: AbortSignal,
) {
  const { table: name, catalog, schema: schemaName, definition: { ifMissing, ifPresent } = {}, options } = ingestion;
  const qualifier = catalog ? [catalog, schemaName || 'main'] : schemaName ? [schemaName] : [];
  if (!name) throw new MorselError('INPUT', 'An upload must name its table.');
  if (ingestion.temporary || isTemporary(qualifier)) throw new MorselError('PERMISSION', SHARED);
  if (options?.length) throw new MorselError('INPUT', `Ingestion has no option "${options[0].key}".`);

  /** Asked before the upload, so that it fails early, and again when its table is ready. */
  const appends = (): boolean => {
    if (!engine.catalog.schema(qualifier).relations.get(name)) {
      if (ifMissing === IfMissing.create) return false;
      throw refusal('NOT_FOUND', 'BIND', `Table "${name}" does not exist.`);
    }
    if (ifPresent === IfPresent.append || ifPresent === IfPresent.replace) return ifPresent === IfPresent.append;
    throw refusal('ALREADY_EXISTS', 'BIND', `Table "${name}" already exists.`);
  };
  appends();

  let rows = 0;
  async function* counted() {
    for await (const message of upload) {
      if (message.header?.length) rows += readHeader(message.header).rows;
      yield message;
    }
  }
  await perform(
    engine,
    (activity) =>
      withContents(activity, toIpc(counted()), { format: 'arrow' }, async (file) => {
        if (!appends()) {
          const source = await loadFile(activity, name, file);
          let isDefined = false;
          const define = () => {
            if (appends()) return;
            engine.catalog.define(engine.catalog.schema(qualifier), { kind: 'table', name, source });
            isDefined = true;
          };
          await activity.exclusively(define).finally(() => isDefined || source.drop());
          if (isDefined) return;
        }
        const schema = engine.catalog.schema(qualifier);
        await new Appending(activity, [schema.catalog, schema.name, name]).addFile(file);
      }),
    { signal },
  );
  return rows;
}
