// A Flight server as a table. Each scan asks it anew, and its rows stream.
import type { Schema } from 'apache-arrow';
import { bindError } from '../catalog/names.ts';
import type { FileRequest } from '../catalog/relation.ts';
import { MorselError } from '../errors.ts';
import type { ConnectorDefinition } from '../sources/connector/definition.ts';
import { ConnectorSource } from '../sources/connector/source.ts';
import type { RemoteOptions } from '../sources/files/remote/options.ts';
import type { Access } from '../sources/files/storage.ts';
import { isFlight, shownPath } from '../sources/files/urls.ts';
import type { TableSource } from '../sources/table-source.ts';
import { decodeBatches, decodeSchema } from './batches.ts';
import { type Descriptor, DescriptorType, type Endpoint } from './protocol.ts';
import { connectTo, pathIn } from './remote.ts';
import { pack } from './sql-protocol.ts';

const SAME_SERVER = 'arrow-flight-reuse-connection:';

/** A command goes only to a URL without a path, so that access to one table does not open the whole server. */
function descriptorOf({ paths, options }: FileRequest): Descriptor {
  // COPY gives the option of partitions to whatever it reads.
  const { query, command, hive_partitioning: _, ...others } = options;
  const [unknown] = Object.keys(others);
  if (unknown) throw bindError(`A Flight server has no option "${unknown}". It takes query or command.`);
  if (paths.length > 1) throw bindError('A Flight server cannot be one of a list of files. Use UNION ALL.');
  const path = pathIn(paths[0]);
  const texts = [query, command].filter((text) => text !== undefined);
  if (texts.length + Math.sign(path.length) !== 1 || !texts.every((text) => typeof text === 'string')) {
    throw bindError("A Flight server takes one of three: a path in its URL, query => 'SQL', or command => 'text'.");
  }
  if (path.length > 0) return { type: DescriptorType.path, path };
  const bytes = query === undefined ? Buffer.from(texts[0]) : pack('CommandStatementQuery', { query: texts[0] });
  return { type: DescriptorType.command, command: bytes };
}

/** GetFlightInfo may start the work, so it is asked only where a server has no GetSchema. */
async function schemaAt(url: string, descriptor: Descriptor, options: RemoteOptions, signal: AbortSignal) {
  using client = connectTo(url, options);
  const { schema } = await client.ask('GetSchema', descriptor, signal).catch((error: MorselError) => {
    if (error.code !== 'UNSUPPORTED') throw error;
    return client.ask('GetFlightInfo', descriptor, signal);
  });
  const refuse = (cause?: unknown) =>
    new MorselError('IO', `'${shownPath(url)}' gave no schema that can be read.`, { cause });
  let decoded: Schema | undefined;
  try {
    decoded = schema && decodeSchema(schema);
  } catch (error) {
    throw refuse(error);
  }
  if (!decoded?.fields.length) throw refuse();
  return decoded;
}

/** A server may send its client elsewhere. That place must be allowed too, and gets only a token of its own. */
function placeOf({ locations = [] }: Endpoint, url: string, access: Access | undefined): string {
  const uris = locations.map(({ uri = '' }) => uri);
  const serverOf = (text: string) =>
    URL.parse(text)
      ?.href.replace(/\+tcp:/, ':')
      .replace(/\/\/(?:.*@)?([^/]*).*/, '$1');
  if (uris.length === 0 || uris.some((uri) => uri.startsWith(SAME_SERVER) || serverOf(uri) === serverOf(url)))
    return url;
  const uri = uris.find(isFlight) ?? uris[0];
  return access?.permit(uri) ?? uri;
}

export async function openFlight(
  request: FileRequest,
  access: Access | undefined,
  options: RemoteOptions,
  signal: AbortSignal,
): Promise<TableSource> {
  const [url] = request.paths;
  access?.permit(url);
  const descriptor = descriptorOf(request);
  const definition: ConnectorDefinition<Endpoint> = {
    schema: await schemaAt(url, descriptor, options, signal),
    async splits(scan) {
      using client = connectTo(url, options);
      return (await client.ask('GetFlightInfo', descriptor, scan.signal)).endpoints ?? [];
    },
    async *read(endpoint, scan) {
      using client = connectTo(placeOf(endpoint, url, access), options);
      yield* decodeBatches(client.call('DoGet', [endpoint.ticket ?? {}], scan.signal));
    },
  };
  return new ConnectorSource(definition, shownPath(url), `Flight server '${shownPath(url)}'`);
}
