import type { Spec } from '../../bytecode/program.ts';
import { MorselError } from '../../errors.ts';
import type { Handle } from '../../native.ts';
import type { FileRead, FileTable } from '../files/format.ts';
import { sharedSpec } from '../files/shared-spec.ts';
import type { ColumnEstimates, TableSource } from '../table-source.ts';
import { addon, type Footer, type LeafSummary } from './addon.ts';
import { Compression, PhysicalType } from './constants.ts';
import { type DistinctCount, estimatesOf } from './estimates.ts';
import { nameOf } from './leaf-types.ts';
import { sampleOf } from './sample.ts';
import type { Leaf, ParquetColumn } from './schema.ts';

export interface Parts {
  readonly path: string;
  readonly localOrigin: Spec;
  readonly footer: Footer;
  readonly columns: readonly ParquetColumn[];
  /** Set once the pages have contradicted the footer. */
  readonly isFooterDoubted?: boolean;
}

/** Equal to `File::kPieceUnits` in native/formats/parquet/file.h. */
const PIECE_ROWS = 1 << 17;

export class ParquetTable implements FileTable {
  readonly columns: readonly ParquetColumn[];
  readonly parts: Parts;
  private readonly rows: number;
  private readonly summaries: LeafSummary[] = [];
  private readonly hasNoNulls: boolean[] = [];
  private readonly estimates: ColumnEstimates[] = [];

  constructor(parts: Parts) {
    this.parts = parts;
    this.columns = parts.columns;
    this.rows = parts.footer.groupRows.reduce((sum, rows) => sum + rows, 0);
  }

  /** Of the scan's units. */
  get unitsPerRow(): number {
    const pieces = this.parts.footer.groupRows.reduce((sum, rows) => sum + Math.ceil(rows / PIECE_ROWS), 0);
    return this.rows > 0 ? (pieces * PIECE_ROWS) / this.rows : PIECE_ROWS;
  }

  /** Undefined for a column that is nested or cannot be read. */
  leafOf(column: number): Leaf | undefined {
    const { field, lacking } = this.columns[column];
    return field.kind === 'leaf' && !lacking ? field : undefined;
  }

  summaryOf(column: number): LeafSummary | undefined {
    const leaf = this.leafOf(column);
    if (leaf)
      this.summaries[column] ??= addon.summarizeParquetLeaf(
        this.parts.footer.handle,
        sharedSpec(leaf, '', () => leaf),
      );
    return this.summaries[column];
  }

  /** The scan checks it. */
  promisesNoNulls(column: number): boolean {
    const { footer, isFooterDoubted } = this.parts;
    const leaf = this.leafOf(column);
    if (!leaf) return false;
    this.hasNoNulls[column] ??=
      leaf.definition === 0 || (!isFooterDoubted && addon.parquetPromisesNoNulls(footer.handle, leaf.index));
    return this.hasNoNulls[column];
  }

  /** The scan checks this too. */
  promisesDictionaries(column: number): boolean {
    const { localOrigin, isFooterDoubted } = this.parts;
    const isReadable = localOrigin !== undefined && this.leafOf(column)?.physical === PhysicalType.byteArray;
    return isReadable && !isFooterDoubted && this.summaryOf(column)?.isAllDictionary === true;
  }

  widen({ detail }: MorselError): ParquetTable | undefined {
    const isNews = detail.promise === 'broken' && !this.parts.isFooterDoubted;
    return isNews ? new ParquetTable({ ...this.parts, isFooterDoubted: true }) : undefined;
  }

  leastRows(): number {
    return this.rows;
  }

  estimateRows(): number {
    return this.rows;
  }

  estimateColumn(column: number): ColumnEstimates {
    const [leaf, summary] = [this.leafOf(column), this.summaryOf(column)];
    if (!leaf || !summary) return {};
    this.estimates[column] ??= estimatesOf(leaf, summary, this.rows, this.countDistinct(leaf));
    return this.estimates[column];
  }

  sample(columns: readonly number[]): TableSource | undefined {
    const standsForAll = columns.every((column) => this.summaryOf(column)?.isClustered === false);
    return standsForAll && this.parts.localOrigin ? sampleOf(this) : undefined;
  }

  createState({ origin, positions, part = { from: 0, to: 1 } }: Omit<FileRead, 'parameters'>, sample?: Spec): Handle {
    const { footer, localOrigin } = this.parts;
    const columns = sharedSpec(this.columns, `${positions.length} ${positions}`, () =>
      positions.map((position) => {
        const column = position === undefined ? undefined : this.columns[position];
        return column && !column.lacking ? { name: column.name, field: column.field } : null;
      }),
    );
    const [firstGroup, endGroup] = [part.from, part.to].map((at) => Math.round(at * footer.groupRows.length));
    const spec = { origin, columns, sample, firstGroup, endGroup, isRemote: !localOrigin };
    return addon.createParquetFile(footer.handle, spec);
  }

  describe(): [string, string][] {
    const { schema, groupRows } = this.parts.footer;
    return [
      ['created by', schema.createdBy],
      ['rows', String(this.rows)],
      ['row groups', String(groupRows.length)],
    ];
  }

  describeColumn(column: number): string[] {
    const [{ lacking }, leaf, summary] = [this.columns[column], this.leafOf(column), this.summaryOf(column)];
    if (lacking) return [`${lacking}, which cannot be read`];
    if (!leaf || !summary) return [];
    const compression = nameOf(Compression, summary.compression).toLowerCase();
    return [nameOf(PhysicalType, leaf.physical), `compression ${compression}`];
  }

  /** The largest row group, where a dictionary says the most. */
  get largestGroup(): number {
    const { groupRows } = this.parts.footer;
    return groupRows.reduce((best, rows, group) => (rows > groupRows[best] ? group : best), 0);
  }

  private countDistinct(field: Leaf): DistinctCount | undefined {
    const { footer, localOrigin: origin } = this.parts;
    if (!origin || this.rows === 0) return undefined;
    try {
      return addon.countParquetDistinct(footer.handle, { origin, field, group: this.largestGroup });
    } catch (error) {
      // The scan reports the fault, if it reads that far.
      if (error instanceof MorselError) return undefined;
      throw error;
    }
  }
}
