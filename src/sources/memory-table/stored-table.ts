import type { Builder } from '../../bytecode/builder.ts';
import { VECTOR_SIZE } from '../../bytecode/machine.ts';
import { MorselError } from '../../errors.ts';
import type { Field } from '../../types/sql-type.ts';
import type { ColumnEstimates, Scan, ScanRequest, TableSource } from '../table-source.ts';
import { estimateColumn } from './estimates.ts';
import { TableReader } from './reader.ts';
import type { ColumnSurvey, TableVersion } from './version.ts';

const SAMPLE_ROWS = VECTOR_SIZE;
const SURVEY_ROWS = 2 ** 14;
/** The sample and the surveys are kept until appends have grown the table by this factor. */
const TOLERATED_GROWTH = 1.125;

/** The reading side of a memory table. It owns one reference to its current version. */
export class StoredTable implements TableSource {
  readonly description: string;
  readonly columns: readonly Field[];
  private current: TableVersion | undefined;
  private sampled: StoredTable | undefined;
  private surveys: ColumnSurvey[] = [];
  private rowsWhenSampled: number;

  constructor(description: string, columns: readonly Field[], version: TableVersion) {
    this.description = description;
    this.columns = columns;
    this.current = version;
    this.rowsWhenSampled = version.rowCount;
  }

  get isDropped(): boolean {
    return this.current === undefined;
  }

  get version(): TableVersion {
    if (!this.current) throw new MorselError('BIND', `The table ${this.description} has been dropped`);
    return this.current;
  }

  get rowCount(): number {
    return this.version.rowCount;
  }

  estimateRows(): number {
    return this.rowCount;
  }

  estimateColumn(column: number): ColumnEstimates {
    return estimateColumn(this.rowCount, this.version.summary(column), () => {
      this.surveys[column] ??= this.version.survey(column, SURVEY_ROWS);
      return this.surveys[column];
    });
  }

  /** It lasts until the table next changes. */
  sample(): TableSource {
    if (this.rowCount <= SAMPLE_ROWS) return this;
    this.sampled ??= new StoredTable(`sample of ${this.description}`, this.columns, this.version.sample(SAMPLE_ROWS));
    return this.sampled;
  }

  scan(b: Builder, request: ScanRequest): Scan {
    return b.program.once(this, () => new TableReader(this, b.program)).scan(b, request);
  }

  /** Frees the rows, at once or when the last run that reads them is released. */
  drop(): void {
    this.forgetSamples();
    this.current?.release();
    this.current = undefined;
  }

  protected advance(version: TableVersion, keepsRows: boolean): void {
    this.version.release();
    this.current = version;
    if (keepsRows && version.rowCount <= this.rowsWhenSampled * TOLERATED_GROWTH) return;
    this.forgetSamples();
    this.rowsWhenSampled = version.rowCount;
  }

  private forgetSamples(): void {
    this.sampled?.drop();
    this.sampled = undefined;
    this.surveys = [];
  }
}
