import { loadArrow } from '../results/arrow-library.ts';
import { toSchema } from '../results/record-batch.ts';
import { arrowField, batchField } from '../types/arrow.ts';
import { columnar } from './columnar.ts';
import { compressionOf, type FormatRequest, type OutputFormat, UNCOMPRESSED } from './format.ts';

/** Where a Message's table of fields tells the place of its header. */
const HEADER_ENTRY = 8;

/** The place of the schema in its flatbuffer. */
function schemaTableOf(message: Uint8Array): number {
  const view = new DataView(message.buffer, message.byteOffset, message.length);
  const root = view.getUint32(0, true);
  const header = root + view.getUint16(root - view.getInt32(root, true) + HEADER_ENTRY, true);
  return header + view.getUint32(header, true);
}

/** A file is a stream with a footer, through which a reader can go to any batch. */
export function arrowFormat(request: FormatRequest, isFile: boolean): OutputFormat {
  const { fields, options } = request;
  const compression = compressionOf(options, { ...UNCOMPRESSED, zstd: 'zstd', lz4: 'lz4Frame' }, 'none');
  return {
    ...columnar(request),
    extension: isFile ? 'arrow' : 'arrows',
    async spec() {
      const arrow = await loadArrow();
      const schemaMessage = arrow.Message.encode(arrow.Message.from(toSchema(arrow, fields)));
      const field = batchField(fields.map(arrowField));
      return { kind: 'arrow', ...compression, field, isFile, schemaMessage, schemaTable: schemaTableOf(schemaMessage) };
    },
  };
}
