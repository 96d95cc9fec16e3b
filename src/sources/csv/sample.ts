import type { FileHandle } from '../files/format.ts';
import { decodeText, type InputFormat } from '../files/text.ts';
import type { Settings } from './options.ts';

/** Stored bytes from a few places of a file. */
export interface RawSample {
  readonly head: Buffer;
  /** Whether `head` is all that there is. */
  readonly isWhole: boolean;
  readonly probes: readonly Buffer[];
}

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

const PROBE_COUNT = 4;
const PROBE_BYTES = 2 << 10;
/** A pipe cannot be read again with wider types, so it gets a longer look. */
const PIPE_HEAD_BYTES = 1 << 20;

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

export function decodeSample(path: string, raw: RawSample, settings: Settings, headBytes: number): Sample {
  const { text, ...head } = decodeText(path, raw.head, raw.isWhole, settings, headBytes);
  const probes = text === raw.head ? raw.probes.map((probe) => probe.toString('latin1')) : [];
  return { ...head, head: text.toString('latin1'), probes };
}

export function sameSample(a: RawSample, b: RawSample): boolean {
  return (
    a.isWhole === b.isWhole && a.head.equals(b.head) && a.probes.every((probe, index) => probe.equals(b.probes[index]))
  );
}

/** The text that some bytes of a sample spell. */
export const decodeBytes = (bytes: string): string => Buffer.from(bytes, 'latin1').toString();
export const encodeBytes = (text: string): string => Buffer.from(text).toString('latin1');
