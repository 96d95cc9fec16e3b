import type { Builder } from '../../bytecode/builder.ts';
import { bindError } from '../../catalog/names.ts';
import { machineType } from '../../types/sql-type.ts';
import type { FileFormat, FileScan, FormatOptions, ScannedFile } from '../files/format.ts';
import { flag } from '../files/options.ts';
import type { ScanTest } from '../table-source.ts';
import { Codes, capacityFor, MOST_CODES } from './codes.ts';
import { elementsOf, readFooter, refusal } from './footer.ts';
import { readColumn, startScan } from './scan.ts';
import { columnsOf, type ParquetColumn } from './schema.ts';
import { ParquetTable } from './table.ts';

/** How much more room codes get each time that they have run out. */
const CODES_GROWTH = 16;

function settingsOf({ binary_as_string, truncate_nanoseconds, ...others }: FormatOptions) {
  const [unknown] = Object.keys(others);
  if (unknown !== undefined)
    throw bindError(`Parquet has no option ${unknown}. It has binary_as_string and truncate_nanoseconds`);
  return {
    binaryAsString: flag(binary_as_string, 'binary_as_string') ?? false,
    truncatesNanoseconds: flag(truncate_nanoseconds, 'truncate_nanoseconds') ?? false,
  };
}

function testsOf({ bounds, tests = [] }: FileScan): ScanTest[] {
  const fromBounds = bounds.map(({ column, side, argument }): ScanTest => {
    return { column, operator: side === 'min' ? '>=' : '<=', values: [{ argument, type: 'i128' }] };
  });
  return [...tests, ...fromBounds];
}

/** The files that have the scan's column, and its place in each. */
function filesWith(files: readonly ScannedFile[], column: number) {
  return files.flatMap(({ table, positions }) => {
    const position = positions[column];
    return position === undefined ? [] : [{ table: table as ParquetTable, position }];
  });
}

/** What the code may assume of a column, going by one file. Each run first holds all its files to that. */
function assume(b: Builder, scan: FileScan, index: number, example: ParquetTable) {
  const { name, type } = scan.columns[index];
  const position = example.columns.indexOf(scan.columns[index] as ParquetColumn);
  if (position < 0) return {};
  const { lessons } = scan;
  const [nullsLesson, codesLesson] = [`nulls in ${name}`, `codes for ${name}`];

  const hasNoNulls = !lessons.has(nullsLesson) && example.promisesNoNulls(position);
  if (hasNoNulls) {
    scan.beforeRun((files) => {
      const holds = filesWith(files, index).every(({ table, position }) => table.promisesNoNulls(position));
      if (!holds) lessons.set(nullsLesson, 1);
      return holds;
    });
  }

  const guess = machineType(type) === 'str' ? capacityFor(example, position) : undefined;
  const capacity = guess && Math.max(guess, lessons.get(codesLesson) ?? 0);
  if (!capacity || capacity > MOST_CODES) return { hasNoNulls };
  const codes = new Codes(b.program, name, capacity);
  scan.beforeRun(async (all, run) => {
    const files = filesWith(all, index);
    const isPromised = files.every(({ table, position }) => table.promisesDictionaries(position));
    if (isPromised && (await codes.gather(run, files))) return true;
    lessons.set(codesLesson, isPromised && !lessons.has(codesLesson) ? capacity * CODES_GROWTH : Infinity);
    return false;
  });
  return { hasNoNulls, codes };
}

/** docs/parquet.md describes the options. */
export const parquet: FileFormat = {
  name: 'Parquet',
  streams: false,
  divides: true,

  async open(file, options, sibling) {
    const { path, localOrigin } = file;
    const settings = settingsOf(options);
    const other = (sibling as ParquetTable | undefined)?.parts;
    const footer = await readFooter(file, other?.footer);
    const { schema } = footer;
    const columns =
      schema === other?.footer.schema
        ? other.columns
        : columnsOf(elementsOf(schema), path, { ...settings, createdBy: schema.createdBy });
    return new ParquetTable({ path, localOrigin, footer, columns });
  },

  scan(b, scan, table) {
    const example = table as ParquetTable;
    for (const { name, lacking } of scan.columns as readonly ParquetColumn[]) {
      if (!lacking) continue;
      const problem = `it has the type ${lacking}, which is not supported. Leave the column out`;
      throw refusal('UNSUPPORTED', example.parts.path, `column "${name}"`, problem, { column: name });
    }
    const rows = startScan(b, scan.source, testsOf(scan), example.unitsPerRow);
    return scan.columns.map(({ type }, index) => readColumn(b, rows, index, type, assume(b, scan, index, example)));
  },
};
