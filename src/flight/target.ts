// A Flight server as the target of COPY.
import { PassThrough } from 'node:stream';
import type { Destination } from '../sinks/destinations/destination.ts';
import { toStream } from '../sinks/destinations/stream.ts';
import type { IngestMode, WriteTarget } from '../sinks/target.ts';
import type { RemoteOptions } from '../sources/files/remote/options.ts';
import { fromIpc } from './ipc.ts';
import { type Descriptor, DescriptorType } from './protocol.ts';
import { connectTo, pathIn } from './remote.ts';
import { IfMissing, IfPresent, pack } from './sql-protocol.ts';

const DEFINITIONS: Readonly<Record<IngestMode, { ifMissing: number; ifPresent: number }>> = {
  create: { ifMissing: IfMissing.create, ifPresent: IfPresent.fail },
  append: { ifMissing: IfMissing.fail, ifPresent: IfPresent.append },
  replace: { ifMissing: IfMissing.create, ifPresent: IfPresent.replace },
  create_append: { ifMissing: IfMissing.create, ifPresent: IfPresent.append },
};

function descriptorOf({ path: url, mode }: WriteTarget): Descriptor {
  const path = pathIn(url);
  if (path.length === 0 || (mode && path.length > 3)) throw new Error('its path must name a table.');
  if (!mode) return { type: DescriptorType.path, path };
  const [table, schema, catalog] = path.toReversed();
  const command = pack('CommandStatementIngest', { table, schema, catalog, definition: DEFINITIONS[mode] });
  return { type: DescriptorType.command, command };
}

/** One DoPut. It is ended by `commit` alone, and cancelled otherwise, so the server can tell a part from the whole. */
export function toFlight(target: WriteTarget, options: RemoteOptions, signal: AbortSignal): Destination {
  let descriptor: Descriptor | undefined = descriptorOf(target);
  const client = connectTo(target.path, options);
  const closing = new AbortController();
  const pipe = new PassThrough();
  let isSent = false;
  async function* messages() {
    for await (const message of fromIpc(pipe.iterator({ destroyOnReturn: false }))) {
      yield { ...message, descriptor };
      descriptor = undefined;
    }
    isSent = true;
  }
  async function upload() {
    for await (const _ of client.call('DoPut', messages(), AbortSignal.any([signal, closing.signal])));
    if (!isSent) throw new Error('the server ended the call before it had all the rows.');
  }
  const done = upload();
  // A call that has failed reads no more, so a write would wait for ever.
  const failed = done.then(() => new Promise<never>(() => undefined));
  failed.catch(() => undefined);
  const destination = toStream(pipe, (written) => Promise.race([failed, written]));
  return Object.assign(destination, {
    commit() {
      pipe.end();
      return done;
    },
    async close() {
      closing.abort();
      pipe.destroy();
      client[Symbol.dispose]();
    },
  });
}
