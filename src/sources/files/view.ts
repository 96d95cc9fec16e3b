import { bindError, foldName } from '../../catalog/names.ts';
import type { Field } from '../../types/sql-type.ts';
import type { FileCollection, Survey } from './collection.ts';
import { type PathColumn, pathColumns } from './partitions.ts';
import type { ColumnOrigin } from './scan-code.ts';

/** A survey, and the table that it makes. */
export class View {
  readonly survey: Survey;
  pathColumns: readonly PathColumn[];
  readonly fileCount: number;
  readonly columns: readonly (Field & ColumnOrigin)[];

  constructor(survey: Survey, { options }: FileCollection) {
    this.survey = survey;
    this.fileCount = survey.entries.length;
    this.pathColumns = pathColumns(
      survey.entries.map(({ path }) => path),
      options,
    );
    const columns = new Map<string, Field & ColumnOrigin>();
    for (const [index, { name, type }] of survey.schema.columns.entries()) {
      columns.set(foldName(name), { name, type, from: 'file', index });
    }
    for (const [index, { name, type }] of this.pathColumns.entries()) {
      const isTaken = columns.has(foldName(name));
      if (isTaken && name === options.filename) {
        throw bindError(`'${survey.example.path}' has a column "${name}". Give another name, as in filename => 'path'`);
      }
      if (!isTaken || options.hivePartitioning) columns.set(foldName(name), { name, type, from: 'path', index });
    }
    this.columns = [...columns.values()];
  }

  /** A cached program keeps its view, and must not keep thousands of files with it. */
  forgetFiles(): void {
    this.survey.forget();
    this.pathColumns = [];
  }

  get rows(): number {
    return this.survey.example.table.estimateRows() * this.fileCount;
  }

  /** Equal for views that one program serves. */
  get key(): string {
    return JSON.stringify([this.survey.format.name, this.survey.schema.key, this.columns]);
  }
}
