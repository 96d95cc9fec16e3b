import { availableParallelism, tmpdir, totalmem } from 'node:os';
import { resolve as resolvePath } from 'node:path';
import { Models } from '../ai/models.ts';
import { Catalog } from '../catalog/catalog.ts';
import type { Relation } from '../catalog/relation.ts';
import { Settings } from '../catalog/settings.ts';
import type { Cluster } from '../cluster/cluster.ts';
import { MorselError } from '../errors.ts';
import { type Handle, native } from '../native.ts';
import type { ArrowLoader } from '../results/arrow-library.ts';
import { MemoryTable } from '../sources/memory-table.ts';
import type { ValueOptions } from '../types/js-value.ts';
import type { Run } from '../vm/run.ts';
import type { TierSetting } from '../vm/tiering.ts';
import { emitWarning, type WarningListener } from '../warnings.ts';
import type { Activity } from './activity.ts';
import { dropView } from './commit.ts';
import { FileAccess } from './file-access.ts';
import { Files } from './files.ts';
import { byteSize, checkOpenOptions, type OpenOptions } from './options.ts';
import { ProgramCache } from './program-cache.ts';
import { WriteQueue } from './write-queue.ts';

const DEFAULT_CACHE_SIZE = 512;
const DEFAULT_MEMORY_SHARE = 0.75;

const allowedMemory = () => Math.min(process.constrainedMemory() || Number.POSITIVE_INFINITY, totalmem());

function freeData(relation: Relation): void {
  if (relation.kind === 'view' && relation.materialized) dropView(relation.materialized);
  if (relation.kind !== 'table') return;
  const { source } = relation;
  if (source instanceof MemoryTable) source.drop();
  else if ('release' in source && typeof source.release === 'function') source.release();
}

export const closedError = () => new MorselError('CANCELLED', 'The database is closed. Open another one.');

/** Everything that the queries of one database share. */
export class Engine {
  readonly catalog = new Catalog(freeData);
  readonly settings: Settings;
  readonly budget: Handle;
  readonly tempDirectory: string;
  readonly tier: TierSetting;
  readonly valueOptions: ValueOptions;
  readonly loadArrow: ArrowLoader;
  readonly onWarning: WarningListener;
  readonly access: FileAccess;
  readonly files: Files;
  readonly cache: ProgramCache;
  /** Set where the option `cluster` is. The first call loads its code. */
  readonly cluster: (() => Promise<Cluster>) | undefined;
  readonly models: Models | undefined;
  readonly writes = new WriteQueue();
  readonly activities = new Set<Activity>();
  /** Runs that have been given up, and hold their memory until a worker is through with its step. */
  readonly stopping = new Set<Run>();
  /** Each hears of the tables that a commit changed, or of none where a definition or a setting did. */
  readonly watchers = new Set<(tables: readonly MemoryTable[]) => void>();
  private loadedCluster: Promise<Cluster> | undefined;
  private closing: Promise<void> | undefined;
  private onIdle: (() => void) | undefined;

  constructor(options: OpenOptions, loadArrow: ArrowLoader) {
    checkOpenOptions(options);
    const { tier = 'adaptive', cacheSize = DEFAULT_CACHE_SIZE, fileAccess = true } = options;
    const memoryLimit = byteSize(options.memoryLimit) ?? Math.floor(allowedMemory() * DEFAULT_MEMORY_SHARE);
    this.settings = new Settings({ threads: options.threads ?? availableParallelism(), memoryLimit });
    this.budget = native().createBudget(memoryLimit);
    this.tempDirectory = resolvePath(options.tempDirectory ?? tmpdir());
    this.tier = tier;
    this.valueOptions = { bigints: options.bigints, decimals: options.decimals, timestamps: options.timestamps };
    this.loadArrow = loadArrow;
    this.onWarning = options.onWarning ?? emitWarning;
    this.access = new FileAccess(fileAccess);
    const { http, s3, flight, tempDirectory } = options;
    this.files = new Files(this.access, { http, s3, flight, tempDirectory });
    this.cache = new ProgramCache(cacheSize, this);
    this.models = options.models && new Models(options.models);
    const { cluster } = options;
    if (cluster === undefined) return;
    const load = async () => new (await import('../cluster/cluster.ts')).Cluster(this, cluster);
    this.cluster = () => (this.loadedCluster ??= load());
  }

  /** Grows with every change of a definition or a setting. */
  get version(): number {
    return this.catalog.version + this.settings.version;
  }

  /** Passes on the settings that native code holds a copy of. */
  applySettings(): void {
    native().setBudgetLimit(this.budget, this.settings.values.memoryLimit);
  }

  announce(tables: readonly MemoryTable[]): void {
    for (const watcher of this.watchers) watcher(tables);
  }

  throwIfClosed(): void {
    if (this.closing) throw closedError();
  }

  admit(activity: Activity): void {
    this.throwIfClosed();
    this.activities.add(activity);
  }

  dismiss(activity: Activity): void {
    this.activities.delete(activity);
    if (this.activities.size === 0) this.onIdle?.();
  }

  /** Cancels whatever is going on, waits until it has stopped, and frees every table and program. */
  close(): Promise<void> {
    this.closing ??= new Promise<void>((resolve) => {
      this.onIdle = resolve;
      for (const activity of this.activities) activity.cancel(closedError());
      if (this.activities.size === 0) resolve();
    }).then(() => {
      this.cache.clear();
      for (const located of this.catalog.relations()) this.catalog.drop(located);
      this.models?.close();
      return this.loadedCluster?.then((cluster) => cluster.close());
    });
    return this.closing;
  }
}
