import { native } from '../../native.ts';
import type { FileHandle } from '../files/format.ts';
import type { Settings } from './options.ts';

/** Stored bytes from a few places of a file. */
export interface RawSample {
  readonly head: Buffer;
  /** Whether `head` is all that there is. */
  readonly isWhole: boolean;
  readonly probes: readonly Buffer[];
}

/** How text is stored. */
export type InputFormat = {
  /** For messages. */
  readonly path: string;
  readonly compression: 'none' | 'gzip' | 'zstd';
  /** A name that iconv knows. Empty for UTF-8. */
  readonly encoding: string;
};

/** UTF-8 from a few places of a file, with one character for each byte, so that positions are offsets. */
export interface Sample {
  readonly format: InputFormat;
  readonly head: string;
  readonly isWhole: boolean;
  /** Each begins and ends in the middle of a line. */
  readonly probes: readonly string[];
  /** Roughly how many bytes of text one stored byte makes. */
  readonly expansion: number;
}

const addon = native<{
  /** Up to `limit` bytes of the text that `head` begins. */
  decodeHead(head: Uint8Array, format: InputFormat, limit: number, isWhole: boolean): Buffer;
}>();

const PROBE_COUNT = 4;
const PROBE_BYTES = 2 << 10;
/** A pipe cannot be read again with wider types, so it gets a longer look. */
const PIPE_HEAD_BYTES = 1 << 20;
const USUAL_COMPRESSION_RATIO = 4;
const ICONV_NAMES: Readonly<Record<string, string>> = { 'utf-8': '', utf8: '', 'latin-1': 'latin1' };

export async function readSample(file: FileHandle, headBytes: number): Promise<RawSample> {
  const rest = file.size - headBytes;
  if (rest <= PROBE_COUNT * PROBE_BYTES) return { head: await file.read(0, file.size), isWhole: true, probes: [] };
  if (!Number.isFinite(rest)) {
    const head = await file.read(0, Math.max(headBytes, PIPE_HEAD_BYTES));
    return { head, isWhole: head.length === file.size, probes: [] };
  }
  const [head, ...probes] = await Promise.all([
    file.read(0, headBytes),
    ...Array.from({ length: PROBE_COUNT }, (_, index) =>
      file.read(headBytes + Math.floor((rest * (index + 1)) / PROBE_COUNT) - PROBE_BYTES, PROBE_BYTES),
    ),
  ]);
  return { head, isWhole: false, probes };
}

function compressionOf(head: Buffer, { compression = 'auto' }: Settings): InputFormat['compression'] {
  if (compression !== 'auto') return compression;
  const magic = head.toString('hex', 0, 4);
  return magic.startsWith('1f8b') ? 'gzip' : magic === '28b52ffd' ? 'zstd' : 'none';
}

export function decodeSample(path: string, raw: RawSample, settings: Settings, headBytes: number): Sample {
  const stored: InputFormat = { path, compression: compressionOf(raw.head, settings), encoding: '' };
  const start = addon.decodeHead(raw.head, stored, 2, raw.isWhole).toString('hex');
  const named = settings.encoding?.toLowerCase() ?? (start === 'fffe' || start === 'feff' ? 'utf-16' : 'utf-8');
  const format = { ...stored, encoding: Object.hasOwn(ICONV_NAMES, named) ? ICONV_NAMES[named] : named };
  if (format.compression === 'none' && format.encoding === '') {
    const probes = raw.probes.map((probe) => probe.toString('latin1'));
    return { format, head: raw.head.toString('latin1'), isWhole: raw.isWhole, probes, expansion: 1 };
  }
  // With no probes to go by, the head is longer.
  const limit = Math.max(headBytes * USUAL_COMPRESSION_RATIO, raw.head.length + 1);
  const text = addon.decodeHead(raw.head, format, limit, raw.isWhole);
  const isWhole = raw.isWhole && text.length < limit;
  const expansion = format.compression === 'none' ? 1 : USUAL_COMPRESSION_RATIO;
  return { format, head: text.toString('latin1'), isWhole, probes: [], expansion };
}

export function sameSample(a: RawSample, b: RawSample): boolean {
  return (
    a.isWhole === b.isWhole && a.head.equals(b.head) && a.probes.every((probe, index) => probe.equals(b.probes[index]))
  );
}

/** The text that some bytes of a sample spell. */
export const decodeBytes = (bytes: string): string => Buffer.from(bytes, 'latin1').toString();
export const encodeBytes = (text: string): string => Buffer.from(text).toString('latin1');
