import type { Range } from '../../bytecode/machine.ts';
import type { Spec } from '../../bytecode/program.ts';
import { type Handle, native } from '../../native.ts';
import { type Field, machineType } from '../../types/sql-type.ts';
import type { StoragePolicy } from './policy.ts';

/** What all the segments of a column have in common. It is exact. */
export interface ColumnSummary extends Range {
  /** `absent` where there is no value, and `plain` where the segments differ. `min` and `max` are then zero. */
  readonly encoding: 'absent' | 'plain' | 'integer' | 'scaled' | 'dictionary';
  /** The largest scale of any segment, at which `min` and `max` are given. */
  readonly scale: number;
  readonly nulls: number;
  /** Not exact: about how many distinct values there are in the segments that keep a sketch of theirs. */
  readonly sketched: number;
}

/** What a random sample of a column holds, NULLs aside. */
export interface ColumnSurvey {
  readonly values: number;
  readonly distinct: number;
  /** How many values were met just once. */
  readonly singletons: number;
  /** How often an integer was less than the one before it. */
  readonly descents: number;
  /** Of the finite floats. Where there are none, `min` is above `max`. */
  readonly min: number;
  readonly max: number;
}

interface StorageExports {
  createTable(budget: Handle, schema: Spec): Handle;
  stageTable(version: Handle, load: Handle): Handle;
  commitTable(version: Handle): Handle;
  sampleTable(version: Handle, rows: number): Handle;
  tableRows(version: Handle): number;
  summarizeColumn(version: Handle, column: number): ColumnSummary;
  surveyColumn(version: Handle, column: number, rows: number): ColumnSurvey;
}

const storage = native<StorageExports>();

/** One reference to an immutable state of a table. */
export class TableVersion {
  readonly handle: Handle;
  readonly rowCount: number;
  private readonly summaries: ColumnSummary[] = [];

  private constructor(handle: Handle) {
    this.handle = handle;
    this.rowCount = storage.tableRows(handle);
  }

  static empty(fields: readonly Field[], budget: Handle, policy: StoragePolicy): TableVersion {
    // Equal lists may differ in their bytes, as with the two zeros, so codes could not stand for them.
    const columns = fields.map(({ type }) => ({
      type: machineType(type),
      dictionary: type.id === 'VARCHAR' || type.id === 'BLOB',
    }));
    return new TableVersion(storage.createTable(budget, { columns, ...policy }));
  }

  /** The version that a finished load makes of this one. */
  after(load: Handle): TableVersion {
    return new TableVersion(storage.stageTable(this.handle, load));
  }

  /** Makes what a load added to the dictionaries last, and gives another reference to this version. */
  commit(): TableVersion {
    return new TableVersion(storage.commitTable(this.handle));
  }

  sample(rows: number): TableVersion {
    return new TableVersion(storage.sampleTable(this.handle, rows));
  }

  summary(column: number): ColumnSummary {
    this.summaries[column] ??= storage.summarizeColumn(this.handle, column);
    return this.summaries[column];
  }

  survey(column: number, rows: number): ColumnSurvey {
    return storage.surveyColumn(this.handle, column, rows);
  }

  release(): void {
    storage.release(this.handle);
  }
}
