// What Parquet and Arrow share.
import { bindError } from '../catalog/names.ts';
import { parseByteSize } from '../catalog/settings.ts';
import { isNullable } from '../types/value.ts';
import { type FormatRequest, inputsOf, NO_LIMIT, type OutputFormat } from './format.ts';

const GROUP_ROWS = 122_880;
const MOST_GROUP_ROWS = 2 ** 30;

export function columnar({
  options,
  impliedCodec,
}: FormatRequest): Pick<OutputFormat, 'groupRows' | 'groupBytes' | 'lower'> {
  if (impliedCodec !== 'none') {
    throw bindError('This format compresses within the file. Leave .gz or .zst out of the path, and give COMPRESSION.');
  }
  const groupBytes = options.take('row_group_size_bytes', "a size such as '64MB'", (value) =>
    typeof value === 'number' && value >= 1 ? Math.min(value, NO_LIMIT) : parseByteSize(String(value)),
  );
  // Each pipeline may have dictionaries of its own.
  let coding = 0;
  return {
    groupRows: options.integer('row_group_size chunk_size', 1, MOST_GROUP_ROWS) ?? GROUP_ROWS,
    groupBytes: groupBytes ?? NO_LIMIT,
    lower(b, values) {
      coding++;
      const columns = values.map((value) => {
        const { coded } = value;
        const capacity = coded?.coding.kind === 'dictionary' ? coded.coding.capacity : 0;
        // A row group outlives its pipeline, so it copies every text that a table's dictionary does not keep for it.
        const transient = capacity === 0 || value.data.transient;
        const inputs = [...inputsOf(value), ...(coded && capacity > 0 ? [b.convert(coded.code, 'i32')] : [])];
        return { inputs, spec: { nullable: isNullable(value), transient, coding, capacity } };
      });
      return {
        routine: 'writer.columns',
        inputs: columns.flatMap(({ inputs }) => inputs),
        options: { columns: columns.map(({ spec }) => spec) },
      };
    },
  };
}
