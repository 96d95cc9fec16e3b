import type { Builder } from '../bytecode/builder.ts';
import type { StateRef } from '../bytecode/graph.ts';
import type { ProgramBuilder } from '../bytecode/program-builder.ts';
import { type Handle, native } from '../native.ts';
import type { Field } from '../types/sql-type.ts';
import { isNullable, type Value } from '../types/value.ts';
import { DEFAULT_POLICY, type StoragePolicy } from './memory-table/policy.ts';
import { SteadySummaries } from './memory-table/steady.ts';
import { StoredTable } from './memory-table/stored-table.ts';
import { TableVersion } from './memory-table/version.ts';

export type LoadMode = 'append' | 'replace';

/** The writing end of a program. It holds nothing of any one run, so it can be cached with its program. */
export interface TableLoad {
  /** Ends a pipeline, given one value of each column's type. Rows keep the order of their input. */
  sink(b: Builder, values: readonly Value[]): void;
  /** Takes the rows that a run wrote, once it has ended well and before it is released. */
  stage(run: { state(state: StateRef): Handle }): StagedTable;
}

/** A table as it will be after a load. Call one of `commit` and `discard`; a `discard` after either does nothing. */
export interface StagedTable extends StoredTable {
  readonly mode: LoadMode;
  readonly loadedRows: number;
  /** Only the rows of the load, until it is committed or discarded. */
  readonly loaded: StoredTable;
  /** Where another load has been committed meanwhile, an append goes after its rows. */
  commit(): void;
  discard(): void;
}

export interface MemoryTableOptions {
  /** What EXPLAIN and errors call the table. */
  readonly name?: string | undefined;
  readonly policy?: StoragePolicy | undefined;
  /** For a table whose rows are often exchanged: its programs assume less, and last longer. */
  readonly isSteady?: boolean | undefined;
}

/** Encoded columns in memory. Each run reads the version that was current as it started. */
export class MemoryTable extends StoredTable {
  readonly steady: SteadySummaries | undefined;
  /** How many materialized views read it, and so need to hear how its rows change. */
  followers = 0;
  private readonly policy: StoragePolicy;
  private readonly budget: Handle;
  private twin: MemoryTable | undefined;

  /** Everything that the table holds counts against `budget`. */
  constructor(columns: readonly Field[], budget: Handle, options: MemoryTableOptions = {}) {
    const { name = 'memory table', policy = DEFAULT_POLICY } = options;
    super(name, columns, TableVersion.empty(columns, budget, policy));
    this.policy = policy;
    this.budget = budget;
    this.steady = options.isSteady ? new SteadySummaries() : undefined;
  }

  /** A table with the same columns that stays empty, on which rows are staged to be read apart from these. */
  get blank(): MemoryTable {
    this.twin ??= new MemoryTable(this.columns, this.budget, { name: this.description, policy: this.policy });
    return this.twin;
  }

  override drop(): void {
    super.drop();
    this.twin?.drop();
  }

  /** Call it before the pipelines that use its sink are generated. */
  beginLoad(program: ProgramBuilder, mode: LoadMode): TableLoad {
    const target = program.resource(this.description, () => this.version.handle);
    const state = program.state('table.load', { replaces: mode === 'replace' });
    program.relyOn(() => !this.isDropped);
    return {
      sink: (b, values) => {
        // A segment cannot span two morsels unless one task happens to get both.
        b.minimumMorselRows = Math.max(b.minimumMorselRows, this.policy.segmentRows / 2);
        b.compact();
        const inputs = [...values.map(({ data }) => data), ...values.filter(isNullable).map(({ valid }) => valid)];
        b.effect('table.write', { state, inputs, options: { target: target.index, nullable: values.map(isNullable) } });
      },
      stage: (run) => {
        const load = run.state(state);
        try {
          return new Staged(this, load, mode, (version) => this.advance(version, mode === 'append'));
        } catch (error) {
          native().release(load);
          throw error;
        }
      },
    };
  }
}

class Staged extends StoredTable implements StagedTable {
  readonly mode: LoadMode;
  readonly loadedRows: number;
  private alone: StoredTable | undefined;
  private readonly table: MemoryTable;
  private readonly base: TableVersion;
  private readonly load: Handle;
  private readonly publish: (version: TableVersion) => void;

  constructor(table: MemoryTable, load: Handle, mode: LoadMode, publish: (version: TableVersion) => void) {
    super(table.description, table.columns, table.version.after(load));
    this.loadedRows = this.rowCount - (mode === 'append' ? table.rowCount : 0);
    this.mode = mode;
    this.table = table;
    this.base = table.version;
    this.load = load;
    this.publish = publish;
  }

  get loaded(): StoredTable {
    this.alone ??= new StoredTable(this.description, this.columns, this.table.blank.version.after(this.load));
    return this.alone;
  }

  commit(): void {
    try {
      const current = this.table.version;
      if (!this.isDropped && current !== this.base) this.advance(current.after(this.load), false);
      this.publish(this.version.commit());
    } finally {
      this.discard();
    }
  }

  discard(): void {
    if (this.isDropped) return;
    this.drop();
    this.alone?.drop();
    native().release(this.load);
  }
}
