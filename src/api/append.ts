import type { FileRequest, Table } from '../catalog/relation.ts';
import { MorselError } from '../errors.ts';
import { textColumnsOf } from '../plan/bind/files.ts';
import { bindAppend } from '../plan/bind/statement.ts';
import { ArrowSlot } from '../sources/arrow/slot.ts';
import { MemoryTable } from '../sources/memory-table.ts';
import { type Destination, project } from '../sources/objects/project.ts';
import type { Chunk } from '../sources/objects/sources.ts';
import type { TableSource } from '../sources/table-source.ts';
import { sameFields } from '../types/sql-type.ts';
import { isUntyped, typedFields } from '../types/untyped.ts';
import type { Activity } from './activity.ts';
import { Binding } from './binding.ts';
import { Connector } from './connector.ts';
import type { AppendOptions, Source } from './database.ts';
import type { Engine } from './engine.ts';
import { KeptWrite } from './kept-write.ts';
import { checkOptions, type OptionRule } from './options.ts';
import { Parameters } from './parameters.ts';
import { type PreparedWrite, prepareWrite } from './prepare.ts';
import { inSlices } from './slices.ts';
import {
  connectorSource,
  copyInto,
  fileRequest,
  gather,
  isFile,
  nameParts,
  perform,
  withContents,
  withFile,
} from './tables.ts';
import { executeWrite } from './write.ts';

/** The INSERT of each table's last small append, which holds for one version of the definitions and settings. */
const keptInserts = new WeakMap<MemoryTable, { key: string; slot: ArrowSlot; write: KeptWrite }>();

const INTERVAL: OptionRule = {
  takes: 'a number of milliseconds from 0 to 3600000',
  accepts: (value) => typeof value === 'number' && value >= 0 && value <= 3_600_000,
};

/** `register` gives no type to what held only NULLs, and no columns to a table of no rows. */
const lacksTypes = ({ columns }: MemoryTable): boolean =>
  columns.length === 0 || columns.some(({ type }) => isUntyped(type));

/** One call of `append`. Its rows go in as one INSERT, so that constraints see all of them together. */
export class Appending {
  private readonly activity: Activity;
  private readonly engine: Engine;
  private readonly parts: readonly string[];

  constructor(activity: Activity, parts: readonly string[]) {
    this.activity = activity;
    this.engine = activity.engine;
    this.parts = parts;
  }

  async addData(data: Source): Promise<void> {
    const { activity } = this;
    if (lacksTypes(this.table().source)) {
      const rows = await gather(activity, 'new rows', data);
      return activity.exclusively(() => this.insertAny(rows, true)).finally(() => rows.drop());
    }
    const destination = this.destination();
    const rows = await gather(activity, 'new rows', data, destination);
    const free = () => (rows instanceof MemoryTable ? rows.drop() : rows.source.release());
    await activity.exclusively(() => this.insertConverted(rows, destination)).finally(free);
  }

  /** The rows are gathered first, so that a slow connector keeps no other writer waiting. */
  async addConnector(connector: Connector): Promise<void> {
    const source = await connectorSource(connector, this.table().name);
    const rows = new MemoryTable(source.columns, this.engine.budget, { name: 'new rows' });
    try {
      await copyInto(this.activity, rows, source);
      await this.activity.exclusively(() => this.insertAny(rows, false));
    } finally {
      rows.drop();
    }
  }

  async addFile(given: FileRequest): Promise<void> {
    const request = this.engine.files.trust({ ...given, textColumns: textColumnsOf(this.table().source.columns) });
    await withFile(this.activity, request, (file) => this.activity.exclusively(() => this.insertAny(file, false)));
  }

  table(): Table & { readonly source: MemoryTable } {
    const { relation } = this.engine.catalog.require(this.parts);
    if (relation.kind === 'table' && relation.source instanceof MemoryTable) {
      return { ...relation, source: relation.source };
    }
    const problem = `"${relation.name}" is a view, a file, a connector or borrowed data, which cannot change`;
    throw new MorselError('BIND', `${problem}. Copy it into a table with CREATE TABLE AS first.`);
  }

  private destination(): Destination {
    const { source, rules } = this.table();
    const defaulted = Array.from(rules?.defaults.keys() ?? [], (index) => source.columns[index].name);
    return { columns: source.columns, defaulted, settings: this.engine.settings.values };
  }

  private prepareInsert(rows: TableSource): PreparedWrite {
    const binding = new Binding(this.activity, new Parameters([]), new Set());
    return this.activity.plan(() => prepareWrite(bindAppend(this.parts, rows, binding), binding.plan));
  }

  private async insert(rows: TableSource): Promise<void> {
    const prepared = this.prepareInsert(rows);
    await executeWrite(this.activity, this.activity.startOnlyRun(prepared.program, []), prepared);
  }

  /** Planning would cost more than a few rows do, so the table keeps its program for the next ones. */
  private async insertChunk({ source: rows, areInstants }: Chunk): Promise<void> {
    const kept = keptInserts.getOrInsertComputed(this.table().source, () => ({
      key: '',
      slot: new ArrowSlot(),
      write: new KeptWrite(),
    }));
    const key = `${this.engine.version} ${areInstants}`;
    if (kept.key !== key) kept.write.forget();
    kept.key = key;
    kept.slot.shown = rows;
    const prepared = kept.write.current(() => this.prepareInsert(project(kept.slot, this.destination(), areInstants)));
    await executeWrite(this.activity, this.activity.startRun(prepared.program, []), prepared);
  }

  private insertConverted(rows: MemoryTable | Chunk, { columns, defaulted }: Destination): Promise<void> {
    const now = this.destination();
    if (sameFields(now.columns, columns) && now.defaulted.join() === defaulted.join()) {
      return rows instanceof MemoryTable ? this.insert(rows) : this.insertChunk(rows);
    }
    const message = `"${this.table().name}" was replaced while its new rows were being read. Append them again.`;
    throw new MorselError('BIND', message);
  }

  /** Where the rows bring types that the table lacked, a copy with those types takes its place. */
  private async insertAny(source: TableSource, areInstants: boolean): Promise<void> {
    const { activity, engine } = this;
    const table = this.table();
    const destination = this.destination();
    const columns = destination.columns.length > 0 ? typedFields(destination.columns, source.columns) : source.columns;
    const rows = project(source, { ...destination, columns }, areInstants);
    if (sameFields(columns, destination.columns)) return this.insert(rows);

    engine.catalog.refuseIfRead(engine.catalog.require(this.parts).relation);
    const [copy, converted] = [columns, rows.columns].map(
      (fields) => new MemoryTable(fields, engine.budget, { name: table.name }),
    );
    try {
      await copyInto(activity, converted, rows);
      await copyInto(activity, copy, project(table.source, { ...destination, columns, defaulted: [] }));
    } catch (error) {
      for (const unused of [copy, converted]) unused.drop();
      throw error;
    }
    engine.catalog.define(engine.catalog.require(this.parts).schema, { ...table, source: copy });
    await this.insert(converted).finally(() => converted.drop());
  }
}

export function append(engine: Engine, qualified: string, data: Source, options: AppendOptions): Promise<void> {
  return perform(engine, async (activity) => {
    const appending = new Appending(activity, nameParts(qualified));
    if (isFile(data)) return appending.addFile(fileRequest(engine, data, options));
    if (options?.format !== undefined) return withContents(activity, data, options, (file) => appending.addFile(file));
    checkOptions('append()', options, { commitEvery: INTERVAL });
    if (options.commitEvery !== undefined) {
      appending.table();
      return inSlices(activity, data, options.commitEvery, (slice) => {
        activity.renewModelBudget();
        return appending.addData(slice);
      });
    }
    await (data instanceof Connector ? appending.addConnector(data) : appending.addData(data));
  });
}
