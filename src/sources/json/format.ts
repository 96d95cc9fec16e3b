import type { Spec } from '../../bytecode/program.ts';
import type { MorselError } from '../../errors.ts';
import { type Handle, native } from '../../native.ts';
import type { SqlType } from '../../types/sql-type.ts';
import type { FileColumn, FileFormat, FileRead, FileTable } from '../files/format.ts';
import { reportRepairs } from '../files/repairs.ts';
import { scanText } from '../files/text.ts';
import type { ColumnEstimates } from '../table-source.ts';
import { type Layout, layoutOf, layoutWith } from './layout.ts';
import { type Settings, settingsOf } from './options.ts';
import { decodingOf } from './plan.ts';
import { scalarReading } from './readings.ts';
import { rulesOf, type Sample, sampleOf, surveySettingsOf } from './sample.ts';
import { merge, type Shape } from './shape.ts';

/** How the scan works, which never changes what it finds. */
export interface JsonTuning {
  /** A morsel's text is read at once, and should stay in the core's own cache until its last vector. */
  readonly largestMorsel: number;
  /** The bytes that are surveyed at least after a wrong guess. */
  readonly leastReview: number;
}

interface Parts {
  readonly path: string;
  readonly settings: Settings;
  readonly tuning: JsonTuning;
  readonly sample: Sample;
  /** All that has been seen in this file. */
  readonly shape: Shape;
  /** It may follow from other files too. */
  readonly layout: Layout;
}

const addon = native<{ createJsonFile(spec: Spec): Handle }>();

const FORMAT_NAMES = { sequence: 'unstructured', lines: 'newline_delimited', array: 'array' };

class JsonTable implements FileTable {
  readonly parts: Parts;

  constructor(parts: Parts) {
    this.parts = parts;
  }

  get columns(): readonly FileColumn[] {
    return this.parts.layout.columns;
  }

  get hasNoRecords(): boolean {
    const { hasRecords, members } = this.parts.layout;
    return !hasRecords && members[0].reading.kind === 'blank';
  }

  with(changes: Partial<Parts>): JsonTable {
    return new JsonTable({ ...this.parts, ...changes });
  }

  retype(types: ReadonlyMap<number, SqlType>): JsonTable {
    const { layout, settings } = this.parts;
    const members = layout.members.map((member, column) => {
      const type = types.get(column);
      return type ? { ...member, reading: scalarReading(type, settings) } : member;
    });
    return this.with({ layout: layoutWith(members, layout) });
  }

  /** The scan has surveyed the file well past the value that did not fit. */
  widen({ detail }: MorselError): JsonTable | undefined {
    if (detail.shape === undefined) return undefined;
    const shape = merge([this.parts.shape, JSON.parse(detail.shape)]);
    if (factsOf(shape) === factsOf(this.parts.shape)) return undefined;
    return this.with({ shape, layout: layoutOf(shape, this.parts.settings) });
  }

  estimateRows(): number {
    return this.parts.sample.estimatedRecords;
  }

  estimateColumn(column: number): ColumnEstimates {
    const { layout, sample } = this.parts;
    const { key, reading } = layout.members[column];
    const seen = layout.hasRecords ? sample.shape.members.find(([other]) => other === key)?.[1] : undefined;
    return {
      nullFraction: seen && Math.max(0, 1 - seen.count / sample.shape.count),
      distinct: reading.kind === 'boolean' ? 2 : undefined,
    };
  }

  createState(read: FileRead): Handle {
    const { path, settings, tuning, layout } = this.parts;
    const { format, framing, firstByte } = this.parts.sample;
    const state = addon.createJsonFile({
      ...{ origin: read.origin, format, firstByte, ...tuning },
      rules: rulesOf(path, framing, settings),
      decoding: decodingOf(layout, read, settings),
      survey: surveySettingsOf(settings),
    });
    if (read.run && settings.skipsBrokenRecords) reportRepairs(read.run, state, path);
    return state;
  }

  describe(): [string, string][] {
    const { format, framing } = this.parts.sample;
    return [
      ['compression', format.compression],
      ['encoding', format.encoding || 'UTF-8'],
      ['layout', FORMAT_NAMES[framing]],
      ['records', String(this.parts.layout.hasRecords)],
    ];
  }

  describeColumn(column: number): string[] {
    const { key, name, reading } = this.parts.layout.members[column];
    return [
      ...(key === name ? [] : [`key ${JSON.stringify(key)}`]),
      ...(reading.kind === 'json' ? ['JSON text'] : reading.kind === 'blank' ? ['only nulls seen'] : []),
    ];
  }
}

const factsOf = (shape: Shape): string => JSON.stringify(shape, (key, value) => (key === 'count' ? undefined : value));

/** docs/json.md describes the options. */
export function jsonFormat(given: Partial<JsonTuning> = {}): FileFormat {
  const tuning: JsonTuning = { largestMorsel: 384 << 10, leastReview: 32 << 20, ...given };
  return {
    name: 'JSON',
    guessesTypes: true,
    streams: true,
    omitsColumns: true,

    async open(file, options, sibling) {
      const settings = settingsOf(options);
      const sample = await sampleOf(file, settings, sibling !== undefined);
      const { shape } = sample;
      return new JsonTable({ path: file.path, settings, tuning, sample, shape, layout: layoutOf(shape, settings) });
    },

    unite(tables) {
      const known = new Set(tables as readonly JsonTable[]);
      const { settings } = (tables[0] as JsonTable).parts;
      const shape = merge(Array.from(known, ({ parts }) => parts.shape));
      const layout = layoutOf(shape, settings);
      return (other) => {
        const table = other as JsonTable;
        return table.with({
          layout: known.has(table) ? layout : layoutOf(merge([shape, table.parts.shape]), settings),
        });
      };
    },

    scan: (b, scan, example) => scanText(b, scan, 'json.scan', (example as JsonTable).parts.sample.bytesPerRecord),
  };
}
