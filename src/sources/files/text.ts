// What the formats that are text have in common.
import type { Builder } from '../../bytecode/builder.ts';
import type { Machine } from '../../bytecode/machine.ts';
import { native } from '../../native.ts';
import { isIntegral, machineType, rangeOf } from '../../types/sql-type.ts';
import type { Value } from '../../types/value.ts';
import type { FileScan } from './format.ts';
import { oneOf, type SettingsOf, text } from './settings.ts';

export const TEXT_OPTIONS = {
  dateFormat: [text, 'dateformat', 'date_format'],
  timestampFormat: [text, 'timestampformat', 'timestamp_format'],
  encoding: [text, 'encoding'],
  compression: [oneOf('auto', 'none', 'gzip', 'zstd'), 'compression'],
} as const;

type Settings = SettingsOf<typeof TEXT_OPTIONS>;

/** How text is stored. */
export type InputFormat = {
  /** For messages. */
  readonly path: string;
  readonly compression: 'none' | 'gzip' | 'zstd';
  /** A name that iconv knows. Empty for UTF-8. */
  readonly encoding: string;
};

/** The start of a file, as UTF-8. */
export interface HeadText {
  readonly format: InputFormat;
  /** The stored bytes themselves, where they need no decoding. */
  readonly text: Buffer;
  readonly isWhole: boolean;
  /** Roughly how many bytes of text one stored byte makes. */
  readonly expansion: number;
}

const addon = native<{
  /** Up to `limit` bytes of the text that `head` begins. */
  decodeHead(head: Uint8Array, format: InputFormat, limit: number, isWhole: boolean): Buffer;
}>();

const USUAL_COMPRESSION_RATIO = 4;
const ICONV_NAMES: Readonly<Record<string, string>> = { 'utf-8': '', utf8: '', 'latin-1': 'latin1' };

/** A pipe's length is taken to be this. */
const UNKNOWN_SIZE = 256 << 20;

export const likelySize = (size: number): number => (Number.isFinite(size) ? size : UNKNOWN_SIZE);

function compressionOf(head: Buffer, { compression = 'auto' }: Settings): InputFormat['compression'] {
  if (compression !== 'auto') return compression;
  const magic = head.toString('hex', 0, 4);
  return magic.startsWith('1f8b') ? 'gzip' : magic === '28b52ffd' ? 'zstd' : 'none';
}

export function decodeText(
  path: string,
  head: Buffer,
  isWhole: boolean,
  settings: Settings,
  headBytes: number,
): HeadText {
  const stored: InputFormat = { path, compression: compressionOf(head, settings), encoding: '' };
  const start = stored.compression === 'none' ? head : addon.decodeHead(head, stored, 2, isWhole);
  const named =
    settings.encoding?.toLowerCase() ?? (/^(fffe|feff)$/.test(start.toString('hex', 0, 2)) ? 'utf-16' : 'utf-8');
  const format = { ...stored, encoding: Object.hasOwn(ICONV_NAMES, named) ? ICONV_NAMES[named] : named };
  if (format.compression === 'none' && format.encoding === '') return { format, text: head, isWhole, expansion: 1 };
  // With no probes to go by, the head is longer.
  const limit = Math.max(headBytes * USUAL_COMPRESSION_RATIO, head.length + 1);
  const decoded = addon.decodeHead(head, format, limit, isWhole);
  const expansion = format.compression === 'none' ? 1 : USUAL_COMPRESSION_RATIO;
  return { format, text: decoded, isWhole: isWhole && decoded.length < limit, expansion };
}

/** The code for a routine whose units are bytes, and whose outputs are each column's values and their validity. */
export function scanText(b: Builder, { columns, source }: FileScan, routine: string, bytesPerRow: number): Value[] {
  const { outputs } = source(routine, {
    outputs: columns.flatMap(({ type }): Machine[] => [machineType(type), 'bool']),
    unitsPerRow: bytesPerRow,
  });
  return columns.map(({ type }, position): Value => {
    const data = outputs[2 * position];
    const isBounded = isIntegral(type) || type.id === 'DECIMAL';
    return { type, data: isBounded ? b.assume(data, rangeOf(type)) : data, valid: outputs[2 * position + 1] };
  });
}
