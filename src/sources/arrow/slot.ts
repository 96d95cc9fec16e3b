import type { Builder } from '../../bytecode/builder.ts';
import { internal } from '../../errors.ts';
import type { Field } from '../../types/sql-type.ts';
import type { ColumnEstimates, Scan, ScanRequest, TableSource } from '../table-source.ts';
import type { ArrowSource } from './import.ts';

/** A program is planned for this many rows at least, and serves this many times more than it first saw. */
const FEW_ROWS = 4096;
const SLACK = 4;

/** Stands for other batches in each run, so that a program that reads it lasts while their layout stays the same. */
export class ArrowSlot implements TableSource {
  readonly description = 'new rows';
  shown: ArrowSource | undefined;

  get columns(): readonly Field[] {
    return this.rows.columns;
  }

  estimateRows(): number {
    return this.rows.estimateRows();
  }

  estimateColumn(column: number): ColumnEstimates {
    return this.rows.estimateColumn(column);
  }

  scan(b: Builder, request: ScanRequest): Scan {
    const first = this.rows;
    const mostRows = Math.max(first.estimateRows() * SLACK, FEW_ROWS);
    b.program.relyOn(() => this.rows.isLaidOutLike(first) && this.estimateRows() <= mostRows);
    return first.scanAlike(b, request, () => this.rows, mostRows);
  }

  private get rows(): ArrowSource {
    return this.shown ?? internal('New rows were read outside their append');
  }
}
