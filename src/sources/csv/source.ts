import type { Builder } from '../../bytecode/builder.ts';
import type { Machine } from '../../bytecode/machine.ts';
import type { Spec } from '../../bytecode/program.ts';
import { MorselError } from '../../errors.ts';
import { type Handle, native } from '../../native.ts';
import { type Field, isIntegral, machineType, rangeOf, typeName } from '../../types/sql-type.ts';
import type { Value } from '../../types/value.ts';
import type { ColumnEstimates, Scan, ScanRequest, TableSource } from '../table-source.ts';
import { DEFAULT_LONGEST_ROW, examine, type Finding, investigate } from './detection.ts';
import { type Input, openInput } from './input.ts';
import type { Layout } from './layout.ts';
import { type CsvOptions, type Settings, settingsOf } from './options.ts';
import { type Reading, readingSpec, widerReading } from './readings.ts';

export type { CsvOptions };

export interface CsvSource extends TableSource {
  /** What was detected, before any widening. */
  readonly layout: Layout;
  /** Whether a query can start again. Standard input and pipes can be read only once, unless they are short. */
  readonly repeatable: boolean;
  /** Whether the file still has the dialect and columns that this source found. If not, open it again. */
  isCurrent(): boolean;
  /**
   * Widens the column that `error` is about, if it is this source's CONVERSION error on a type that was guessed. After
   * `true`, `columns` has changed: plan the query again with this same source.
   */
  widen(error: unknown): boolean;
}

/** How the scan works, which never changes what it finds. */
export interface CsvTuning {
  /** A morsel's text is read at once, and should stay in the core's own cache until its last vector. */
  readonly largestMorsel: number;
  /** The widest instructions to use, where the CPU has them. */
  readonly instructions: 'portable' | 'avx2' | 'avx512';
}

const DEFAULT_TUNING: CsvTuning = { largestMorsel: 384 << 10, instructions: 'avx512' };

const addon = native<{ createCsvFile(spec: Spec): Handle }>();

let sourceCount = 0;

class CsvFile implements CsvSource {
  readonly description: string;
  columns: readonly Field[];
  /** Tells this source's errors from those of another on the same file. */
  private readonly id = String(++sourceCount);
  private readonly input: Input;
  private readonly settings: Settings;
  private readonly tuning: CsvTuning;
  private finding: Finding;
  private readings: readonly Reading[];
  /** The version of the input that called for wider types. */
  private widenedFor: string | undefined;

  constructor(input: Input, settings: Settings, tuning: CsvTuning, finding: Finding) {
    this.description = `CSV '${finding.layout.format.path}'`;
    this.input = input;
    this.settings = settings;
    this.tuning = tuning;
    this.finding = finding;
    this.readings = finding.layout.readings;
    this.columns = this.fields();
  }

  get layout(): Layout {
    return this.finding.layout;
  }

  get repeatable(): boolean {
    return this.input.repeatable;
  }

  isCurrent(): boolean {
    return this.keepsLayout() && (this.widenedFor ?? this.input.version) === this.input.version;
  }

  widen(error: unknown): boolean {
    if (!(error instanceof MorselError) || error.code !== 'CONVERSION' || error.detail.source !== this.id) return false;
    const column = this.layout.names.indexOf(error.detail.column);
    const reading = this.readings[column];
    if (!reading.isGuessed || !this.repeatable) return false;
    // Another query may have widened it in the meantime.
    if (typeName(reading.type) !== error.detail.type) return true;
    const wider = widerReading(reading, error.detail.value, this.settings, this.layout.dialect.delimiter);
    this.readings = this.readings.with(column, wider);
    this.columns = this.fields();
    this.widenedFor = this.input.version;
    return true;
  }

  estimateRows(): number {
    const { bytesPerRow, expansion, raw, sampledRows } = this.finding;
    return raw.isWhole && expansion === 1 ? sampledRows : Math.ceil((this.input.size * expansion) / bytesPerRow);
  }

  estimateColumn(column: number): ColumnEstimates {
    const { values, sampledRows } = this.finding;
    if (sampledRows === 0) return {};
    const nullFraction = 1 - values[column].length / sampledRows;
    return { nullFraction, distinct: estimateDistinct(values[column], this.estimateRows() * (1 - nullFraction)) };
  }

  scan(b: Builder, request: ScanRequest): Scan {
    const { columns, readings } = this;
    b.program.relyOn(() => this.columns === columns && this.isCurrent());
    const { outputs } = b.source('csv.scan', {
      state: b.program.resource(this.description, () => this.open()),
      options: { columns: request.columns.map((index) => ({ index, ...readingSpec(readings[index]) })) },
      outputs: request.columns.flatMap((index): Machine[] => [machineType(columns[index].type), 'bool']),
      unitsPerRow: this.finding.bytesPerRow,
    });
    const values = request.columns.map((index, position): Value => {
      const { type } = columns[index];
      const data = outputs[2 * position];
      const isBounded = isIntegral(type) || type.id === 'DECIMAL';
      return { type, data: isBounded ? b.assume(data, rangeOf(type)) : data, valid: outputs[2 * position + 1] };
    });
    return { values };
  }

  private fields(): Field[] {
    return this.layout.names.map((name, column) => ({ name, type: this.readings[column].type }));
  }

  private keepsLayout(): boolean {
    const { finding } = this;
    let latest: Finding | undefined;
    try {
      latest = examine(this.layout.format.path, this.input, this.settings, finding.headBytes, finding);
    } catch (error) {
      if (!(error instanceof MorselError)) throw error;
    }
    if (!latest || (latest !== finding && JSON.stringify(latest.layout) !== JSON.stringify(finding.layout)))
      return false;
    this.finding = latest;
    return true;
  }

  private open(): Handle {
    const { format, dialect, allowsQuotedNulls, firstByte, firstLine, names } = this.layout;
    if (!this.keepsLayout()) {
      const message = `'${format.path}' changed while the query was being planned. Run it again`;
      throw new MorselError('IO', message, { detail: { file: format.path } });
    }
    const { padsShortRows, skipsBrokenRows, keepsEmptyRows, nullTexts = [] } = this.settings;
    const { longestRow = DEFAULT_LONGEST_ROW } = this.settings;
    const rules = { padsShortRows, skipsBrokenRows, keepsEmptyRows, nullTexts, longestRow, allowsQuotedNulls };
    return this.input.lend((origin) =>
      addon.createCsvFile({
        ...{ source: this.id, origin, format, firstByte, firstLine, names, ...this.tuning },
        dialect: { ...dialect, ...rules, columnCount: names.length },
      }),
    );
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

/** Detects the dialect and columns of a file, a pipe or '/dev/stdin'. docs/files.md describes the options. */
export async function openCsv(path: string, options: CsvOptions = {}, tuning?: Partial<CsvTuning>): Promise<CsvSource> {
  const settings = settingsOf(options);
  const input = openInput(path);
  return new CsvFile(input, settings, { ...DEFAULT_TUNING, ...tuning }, await investigate(path, input, settings));
}
