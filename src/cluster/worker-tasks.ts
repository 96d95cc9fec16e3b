import { hash } from 'node:crypto';
import { Activity } from '../api/activity.ts';
import type { Engine } from '../api/engine.ts';
import { asMorselError } from '../api/failure.ts';
import { MorselError } from '../errors.ts';
import type { FileCollection } from '../sources/files/collection.ts';
import type { RemoteOptions } from '../sources/files/remote/options.ts';
import { FileSource } from '../sources/files/source.ts';
import type { TableSource } from '../sources/table-source.ts';
import { sameFields } from '../types/sql-type.ts';
import type { Warning } from '../warnings.ts';
import { allOrFirstFailure, Connections, WorkerLost } from './connections.ts';
import { ExchangeSource } from './exchange/scan.ts';
import type { Store } from './exchange/store.ts';
import { unpackPlan } from './plan/codec.ts';
import type { Outcome, TaskRequest } from './protocol.ts';
import { type Listing, listedCollection, partOf } from './shared-files.ts';
import { runTask } from './task.ts';

const MOST_COLLECTIONS = 256;

const keyOf = (...parts: unknown[]): string =>
  hash(
    'sha256',
    JSON.stringify(parts, (_, value) => (typeof value === 'bigint' ? `${value}` : value)),
  );

/** Runs the tasks that come to a worker, and keeps what they learn of files and of other workers. */
export class WorkerTasks {
  private readonly engine: Engine;
  private readonly token: string;
  /** In order of last use. */
  private readonly collections = new Map<string, FileCollection>();
  private readonly connections = new Map<string | undefined, Connections>();
  /** Each has an S3 client of its own, so they are kept while they stay the same. */
  private remote: { readonly key: string; readonly options: RemoteOptions } | undefined;

  constructor(engine: Engine, token: string) {
    this.engine = engine;
    this.token = token;
  }

  async run(request: TaskRequest, store: Store, signal: AbortSignal): Promise<Outcome> {
    const activity = new Activity(this.engine);
    const warnings: Warning[] = [];
    try {
      activity.begin({ signal, onWarning: (warning) => warnings.push(warning) });
      const outcome = await this.attempt(activity, request, store, warnings);
      // A run tells its warnings as it is released.
      await activity.releaseRun();
      return outcome;
    } catch (error) {
      if (error instanceof WorkerLost) return { kind: 'lost', hold: error.hold, reason: error.message };
      const { code, message, span, detail } = asMorselError(error);
      return { kind: 'failed', code, message, span, detail };
    } finally {
      activity.end();
    }
  }

  close(): void {
    for (const connections of this.connections.values()) connections.close();
  }

  private async attempt(activity: Activity, request: TaskRequest, store: Store, warnings: Warning[]): Promise<Outcome> {
    const { hold, ca, remote, sources, output } = request;
    const connections = this.connections.getOrInsertComputed(ca, () => new Connections(this.token, ca));
    const paths = await allOrFirstFailure(
      sources.map((source) =>
        connections.fetch(source.kind === 'exchange' ? source.locations : [], store, hold, activity.signal),
      ),
    );
    for (;;) {
      const files = new Map<number, { source: FileSource; key: string }>();
      const tables: TableSource[] = [];
      const unlike = (source: number): Outcome => {
        this.collections.delete(files.get(source)?.key ?? '');
        return { kind: 'unlike', source };
      };
      for (const [at, given] of sources.entries()) {
        if (given.kind === 'exchange') {
          tables.push(new ExchangeSource(given.shape, () => paths[at]));
          continue;
        }
        const { listing, task } = given;
        const opened = await this.open(listing, remote, activity);
        const { source } = opened;
        files.set(at, opened);
        if (!sameFields(source.columns, listing.columns)) return unlike(at);
        tables.push(task === undefined ? source : partOf(source, listing, task, output.partitions));
      }
      try {
        const result = await runTask(activity, unpackPlan(request.plan, tables), request, store, true);
        return { kind: 'done', ...result, warnings };
      } catch (error) {
        const [at] =
          files.entries().find(([, { source }]) => source.searchCalledForBy(error) || source.mendsItself(error)) ?? [];
        if (at === undefined) throw error;
        // A value that does not fit a guess changes how the files are read, and other tasks would not know of that.
        if (error instanceof MorselError && error.code === 'CONVERSION') return unlike(at);
      }
    }
  }

  private async open(listing: Listing, remote: RemoteOptions, activity: Activity) {
    const remoteKey = keyOf(remote);
    if (this.remote?.key !== remoteKey)
      this.remote = { key: remoteKey, options: { ...remote, tempDirectory: this.engine.tempDirectory } };
    const key = keyOf(listing.request, listing.files, remoteKey);
    const collection = this.collections.get(key) ?? listedCollection(listing, this.remote.options);
    this.collections.delete(key);
    this.collections.set(key, collection);
    if (this.collections.size > MOST_COLLECTIONS)
      this.collections.delete(this.collections.keys().next().value as string);
    const source = await FileSource.open(collection, activity.signal);
    source.wantsEveryColumn = listing.wantsEveryColumn;
    source.mayRestart = () => true;
    return { source, key };
  }
}
