import type { RunContext, Spec } from '../../bytecode/program.ts';
import type { MorselError } from '../../errors.ts';
import { type Handle, native } from '../../native.ts';
import { type SqlType, typeName } from '../../types/sql-type.ts';
import type { FileColumn, FileFormat, FileHandle, FileRead, FileTable } from '../files/format.ts';
import { reportRepairs } from '../files/repairs.ts';
import { sharedSpec } from '../files/shared-spec.ts';
import { likelySize, scanText } from '../files/text.ts';
import type { ColumnEstimates } from '../table-source.ts';
import { isModel, isWrittenAlike } from './alike.ts';
import { DEFAULT_LONGEST_ROW, FIRST_HEAD_BYTES, type Finding, investigate } from './detection.ts';
import type { Layout } from './layout.ts';
import { type Settings, settingsOf } from './options.ts';
import { BLANK, lateReadings, type Reading, readingSpec, widerReading } from './readings.ts';

/** How the scan works, which never changes what it finds. */
export interface CsvTuning {
  /** A morsel's text is read at once, and should stay in the core's own cache until its last vector. */
  readonly largestMorsel: number;
  /** The widest instructions to use, where the CPU has them. */
  readonly instructions: 'portable' | 'avx2' | 'avx512';
}

interface Parts {
  readonly path: string;
  readonly size: number;
  /** Of this file, or of another with the same header. */
  readonly finding: Finding;
  readonly settings: Settings;
  readonly tuning: CsvTuning;
  readonly readings: readonly Reading[];
  readonly warnings: { isTotalReported: boolean };
  readonly columns?: readonly FileColumn[] | undefined;
}

const addon = native<{ createCsvFile(origin: Spec, description: Spec): Handle }>();

const character = (text: string | undefined) => (text ? JSON.stringify(text) : 'none');

export class CsvTable implements FileTable {
  readonly columns: readonly FileColumn[];
  private readonly parts: Parts;

  constructor(parts: Parts) {
    const { layout } = parts.finding;
    this.parts = parts;
    this.columns =
      parts.columns ??
      parts.readings.map((reading, column) => ({
        name: layout.names[column],
        type: reading.type,
        isGuessed: reading.isGuessed,
        isBlank: reading === BLANK,
      }));
  }

  /** What was detected, before any widening. */
  get layout(): Layout {
    return this.parts.finding.layout;
  }

  get bytesPerRow(): number {
    return this.parts.finding.bytesPerRow;
  }

  get isSampledWhole(): boolean {
    return this.parts.finding.isWhole && this.parts.path === this.layout.format.path;
  }

  /** Spares a file its own detection, if its head shows that it is written as this one is. */
  async forAlike({ path, size, read }: FileHandle): Promise<CsvTable | undefined> {
    const { finding, readings, settings } = this.parts;
    if (!isModel(finding.layout, readings)) return undefined;
    const head = await read(0, Math.min(size, FIRST_HEAD_BYTES));
    if (!isWrittenAlike(finding, settings, head, head.length === size)) return undefined;
    return new CsvTable({ ...this.parts, path, size, columns: this.columns });
  }

  retype(types: ReadonlyMap<number, SqlType>): CsvTable {
    const { readings } = this.parts;
    return this.readAs(
      readings.map((reading, column) => {
        const type = types.get(column);
        return type ? { ...reading, type } : reading;
      }),
    );
  }

  learn(values: ReadonlyMap<number, readonly string[]>): CsvTable {
    const { readings, settings } = this.parts;
    return this.readAs(lateReadings(readings, values, settings, this.layout.dialect.delimiter));
  }

  widen({ detail }: MorselError): CsvTable | undefined {
    const { readings, settings } = this.parts;
    const column = this.layout.names.indexOf(detail.column);
    const reading = readings[column];
    if (!reading?.isGuessed || typeName(reading.type) !== detail.type) return undefined;
    return this.readAs(
      readings.with(column, widerReading(reading, detail.value, settings, this.layout.dialect.delimiter)),
    );
  }

  leastRows(): number {
    const { finding, settings, path } = this.parts;
    if (settings.skipsBrokenRows || path !== this.layout.format.path) return 0;
    const seen = finding.values[0].filter((value) => value.trim() !== '').length;
    // A probe may have begun within quotes, and taken one row for several.
    return finding.raw.probes.length > 0 ? Math.min(seen, 1) : seen;
  }

  estimateRows(): number {
    const { bytesPerRow, expansion, raw, sampledRows } = this.parts.finding;
    const size = likelySize(this.parts.size);
    return raw.head.length === size && expansion === 1 ? sampledRows : Math.ceil((size * expansion) / bytesPerRow);
  }

  estimateColumn(column: number): ColumnEstimates {
    const { values, sampledRows } = this.parts.finding;
    if (sampledRows === 0) return {};
    const nullFraction = 1 - values[column].length / sampledRows;
    return { nullFraction, distinct: estimateDistinct(values[column], this.estimateRows() * (1 - nullFraction)) };
  }

  createState({ origin, positions, run }: FileRead): Handle {
    const { path, settings, tuning, readings } = this.parts;
    const key = `${positions.length} ${positions} ${tuning.largestMorsel} ${tuning.instructions}`;
    const state = addon.createCsvFile(
      origin,
      sharedSpec(readings, key, () => this.describeScan(positions)),
    );
    if (run && (settings.padsShortRows || settings.skipsBrokenRows)) reportRepairs(run, state, path);
    if (run) this.warnOfTotal(run);
    return state;
  }

  /** The row may as well be data, so it is kept. A query that filters it out need not hear of it again and again. */
  private warnOfTotal(run: RunContext): void {
    const { path: file, warnings } = this.parts;
    const { totalLabel } = this.layout;
    if (totalLabel === undefined || warnings.isTotalReported) return;
    warnings.isTotalReported = true;
    const message = `'${file}': the last row, '${totalLabel}', looks like a total, and is read as data. Leave it out with WHERE, or sums count it.`;
    run.onEnd(() => run.warn({ code: 'TOTAL_ROW', message, file, count: 1, rows: [] }));
  }

  private describeScan(positions: FileRead['positions']): Spec {
    const { settings, tuning, readings } = this.parts;
    const { format, dialect, allowsQuotedNulls, firstByte, firstLine, names } = this.layout;
    const {
      padsShortRows,
      skipsBrokenRows,
      keepsEmptyRows,
      nullTexts = [],
      longestRow = DEFAULT_LONGEST_ROW,
    } = settings;
    const rules = { padsShortRows, skipsBrokenRows, keepsEmptyRows, nullTexts, longestRow, allowsQuotedNulls };
    return {
      ...{ format, firstByte, firstLine, names, ...tuning },
      dialect: { ...dialect, ...rules, columnCount: names.length },
      readings: positions.map((index) => (index === undefined ? null : { index, ...readingSpec(readings[index]) })),
    };
  }

  describe(): [string, string][] {
    const { format, dialect, hasHeader, skippedLines, emptyLines, firstLine, totalLabel } = this.layout;
    return [
      ['compression', format.compression],
      ['encoding', format.encoding || 'UTF-8'],
      ['delimiter', character(dialect.delimiter)],
      ['quote', character(dialect.quote)],
      ['escape', character(dialect.escape)],
      ['header', String(hasHeader)],
      ...skippedLines.map((line): [string, string] => ['skipped line', line]),
      ...emptyLines.map((line): [string, string] => ['skipped empty line', String(line)]),
      ['first data line', String(firstLine)],
      ...(totalLabel ? [['last row, perhaps a total', totalLabel] as [string, string]] : []),
    ];
  }

  describeColumn(column: number): string[] {
    const { format, point, grouping } = this.parts.readings[column];
    return [
      ...(this.columns[column].isBlank ? ['no value in the sample'] : []),
      ...(format ? [`format ${character(format)}`] : []),
      ...(point && point !== '.' ? [`decimal separator ${character(point)}`] : []),
      ...(grouping ? [`thousands ${character(grouping)}`] : []),
    ];
  }

  private readAs(readings: readonly Reading[]): CsvTable {
    return new CsvTable({ ...this.parts, readings, columns: undefined });
  }
}

/** The Duj1 estimator of Haas and Stokes, which scales up by the share of values that were seen only once. */
function estimateDistinct(values: readonly string[], total: number): number {
  const counts = new Map<string, number>();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  let singles = 0;
  for (const count of counts.values()) if (count === 1) singles++;
  const sampled = values.length;
  if (sampled === 0) return 1;
  return Math.round((sampled * counts.size) / (sampled - singles + (singles * sampled) / Math.max(total, sampled)));
}

/** docs/csv.md describes the options. */
export function csvFormat(given: Partial<CsvTuning> = {}): FileFormat {
  const tuning: CsvTuning = { largestMorsel: 384 << 10, instructions: 'avx512', ...given };
  return {
    name: 'CSV',
    guessesTypes: true,
    streams: true,

    async open(file, options, sibling) {
      const alike = await (sibling as CsvTable | undefined)?.forAlike(file);
      if (alike) return alike;
      const settings = settingsOf(options);
      const finding = await investigate(file, settings);
      return new CsvTable({
        path: file.path,
        size: file.size,
        finding,
        settings,
        tuning,
        readings: finding.layout.readings,
        warnings: { isTotalReported: false },
      });
    },

    scan: (b, scan, example) => scanText(b, scan, 'csv.scan', (example as CsvTable).bytesPerRow),
  };
}
