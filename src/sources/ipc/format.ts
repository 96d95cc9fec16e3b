import type { Spec } from '../../bytecode/program.ts';
import { foldName } from '../../catalog/names.ts';
import { MorselError } from '../../errors.ts';
import { type Handle, native } from '../../native.ts';
import { distinctNames } from '../../types/arrow.ts';
import { BLOB } from '../../types/sql-type.ts';
import { bytesOf } from '../arrow/array-data.ts';
import { outputsOf, valuesOf } from '../arrow/outputs.ts';
import type { FileColumn, FileFormat, FileHandle, FileRead, FileTable } from '../files/format.ts';
import { flag, readSettings } from '../files/settings.ts';
import { likelySize } from '../files/text.ts';
import type { ColumnEstimates } from '../table-source.ts';
import { type Metadata, readMetadata } from './metadata.ts';

const addon = native<{ createIpcFile(spec: Spec): Handle }>();

const OPTIONS = { truncatesNanoseconds: [flag, 'truncate_nanoseconds'] } as const;

/** An Arrow IPC file or stream. */
class IpcFile implements FileTable {
  readonly columns: readonly FileColumn[];
  readonly metadata: Metadata;
  private readonly path: string;
  private readonly size: number;
  private readonly truncatesNanoseconds: boolean;

  constructor({ path, size }: FileHandle, metadata: Metadata, truncatesNanoseconds: boolean) {
    this.truncatesNanoseconds = truncatesNanoseconds;
    this.path = path;
    this.size = likelySize(size);
    this.metadata = metadata;
    const { columns } = metadata.schema;
    const names = distinctNames(
      columns.map(({ name }, index) => name || `column_${index}`),
      '_',
      foldName,
    );
    // A column that cannot be read stands in as a BLOB, about which the planner assumes nothing.
    this.columns = columns.map(({ type }, index) => ({
      name: names[index],
      type: type instanceof MorselError ? BLOB : type.sqlType,
    }));
  }

  estimateRows(): number {
    return Math.ceil(this.size / this.metadata.bytesPerRow);
  }

  estimateColumn(): ColumnEstimates {
    return {};
  }

  createState({ origin, positions }: FileRead): Handle {
    const { schema, blocks, firstByte, endsInFooter } = this.metadata;
    const columns = positions.map((position) => (position === undefined ? undefined : schema.columns[position]));
    for (const column of columns) if (column?.type instanceof MorselError) this.refuse(column.type);
    return addon.createIpcFile({
      ...{ origin, firstByte, endsInFooter, blocks: blocks && bytesOf(blocks), whole: schema.whole },
      ...schema.select(columns, this.truncatesNanoseconds),
      columnNodes: schema.columns.map(({ before }) => before.nodes),
    });
  }

  describe(): [string, string][] {
    const { endsInFooter, compression = 'none' } = this.metadata;
    return [
      ['layout', endsInFooter ? 'file' : 'stream'],
      ['compression', compression],
    ];
  }

  describeColumn(column: number): string[] {
    const { type } = this.metadata.schema.columns[column];
    return type instanceof MorselError ? [type.message] : type.dictionary ? ['dictionary'] : [];
  }

  private refuse({ code, message, detail }: MorselError): never {
    throw new MorselError(code, `Cannot read all of '${this.path}'. ${message}`, {
      detail: { ...detail, file: this.path },
    });
  }
}

export const arrow: FileFormat = {
  name: 'Arrow',
  streams: true,

  async open(file, options) {
    const { truncatesNanoseconds = false } = readSettings('Arrow', OPTIONS, [], options);
    return new IpcFile(file, await readMetadata(file), truncatesNanoseconds);
  },

  scan(b, { columns, source }, example) {
    const unitsPerRow = (example as IpcFile).metadata.bytesPerRow;
    return valuesOf(b, columns, source('ipc.scan', { outputs: outputsOf(columns), unitsPerRow }).outputs);
  },
};
