import { MorselError } from '../../errors.ts';
import type { FileHandle } from '../files/format.ts';
import { type Detection, detect } from './layout.ts';
import type { Settings } from './options.ts';
import { decodeSample, type RawSample, readSample, sameSample } from './sample.ts';

/** A detection, with the bytes that it follows from. */
export interface Finding extends Detection {
  readonly raw: RawSample;
  readonly headBytes: number;
  readonly expansion: number;
  readonly isWhole: boolean;
}

export const DEFAULT_LONGEST_ROW = 32 << 20;

export const FIRST_HEAD_BYTES = 16 << 10;
/** How far the head grows for the sake of more rows: by default, and where `sample_size` asks for them. */
const LONGEST_HEAD_BYTES = 1 << 20;
const LONGEST_REQUESTED_HEAD_BYTES = 16 << 20;
const REMEMBERED_FILES = 16;

/** A file that was just written is opened for every query. Where its sample is the same, detection is spared. */
const remembered = new Map<string, Finding>();

/** What the input's first `headBytes` and its probes show now. It is `known` itself if they have not changed. */
function examine(
  path: string,
  raw: RawSample,
  settings: Settings,
  headBytes: number,
  known?: Finding,
): Finding | undefined {
  if (known?.headBytes === headBytes && sameSample(raw, known.raw)) return known;
  const sample = decodeSample(path, raw, settings, headBytes);
  const detection = detect(sample, settings);
  return detection && { ...detection, raw, headBytes, expansion: sample.expansion, isWhole: sample.isWhole };
}

/** Reads as much of the input's head as detection needs. */
export async function investigate(file: FileHandle, settings: Settings): Promise<Finding> {
  const { path } = file;
  const key = JSON.stringify([path, settings], (_, value) => (value instanceof Map ? { entries: [...value] } : value));
  const { longestRow = DEFAULT_LONGEST_ROW, sampleRows } = settings;
  const longestHead = sampleRows === undefined ? LONGEST_HEAD_BYTES : LONGEST_REQUESTED_HEAD_BYTES;
  for (let headBytes = FIRST_HEAD_BYTES; ; headBytes *= 4) {
    const finding = examine(path, await readSample(file, headBytes), settings, headBytes, remembered.get(key));
    if (finding && (finding.isSettled || headBytes >= longestHead)) {
      remembered.delete(key);
      if (finding.raw.head.length <= 4 * FIRST_HEAD_BYTES) remembered.set(key, finding);
      if (remembered.size > REMEMBERED_FILES) remembered.delete([...remembered.keys()][0]);
      return finding;
    }
    if (headBytes > Math.max(longestRow, longestHead)) {
      const advice = 'Look for a quote that is never closed, or raise max_line_size';
      const message = `'${path}': no row ends within the limit of ${longestRow} bytes. ${advice}`;
      throw new MorselError('LIMIT', message, { detail: { file: path } });
    }
  }
}
