import type { Spec } from '../../bytecode/program.ts';
import { native } from '../../native.ts';
import { readingSpec } from '../csv/readings.ts';
import type { FileHandle } from '../files/format.ts';
import { decodeText, type InputFormat, likelySize } from '../files/text.ts';
import { MOST_KEYS, type Settings } from './options.ts';
import { spellingsOf } from './readings.ts';
import type { Shape } from './shape.ts';

/** `Framing` in native/formats/json/nesting.h. */
export type Framing = 'sequence' | 'lines' | 'array';

/** What the start of a file shows. */
export interface Sample {
  readonly format: InputFormat;
  readonly framing: Framing;
  /** Past the byte-order mark. */
  readonly firstByte: number;
  readonly shape: Shape;
  readonly bytesPerRecord: number;
  readonly estimatedRecords: number;
}

interface Surveyed {
  readonly framing: Framing;
  readonly shape: string;
  readonly recordCount: number;
  readonly recordBytes: number;
}

const addon = native<{
  /** Fails at a fault in `head`. Each probe is whole lines from further on, which count up to their first fault. */
  surveyJson(head: Uint8Array, probes: readonly Uint8Array[], request: Spec): Surveyed;
}>();

const FRAMINGS = { auto: 'auto', newline_delimited: 'lines', nd: 'lines', array: 'array', unstructured: 'sequence' };
const BYTE_ORDER_MARK = Buffer.from('\ufeff');
const DEFAULT_LONGEST_RECORD = 32 << 20;
const DEFAULT_DEEPEST = 32;
const DEFAULT_SAMPLE_RECORDS = 20_480;
const FIRST_HEAD_BYTES = 32 << 10;
/** How far the head grows for the sake of more records: by default, and where `sample_size` asks for them. */
const LONGEST_HEAD_BYTES = 2 << 20;
const LONGEST_REQUESTED_HEAD_BYTES = 64 << 20;
const PROBE_COUNT = 4;
const PROBE_BYTES = 16 << 10;

/** `Rules` in native/formats/json/records.h. */
export function rulesOf(path: string, framing: string, settings: Settings): Spec {
  const { longestRecord = DEFAULT_LONGEST_RECORD, skipsBrokenRecords } = settings;
  return { path, framing, longestRecord, skipsBrokenRecords };
}

/** The `SurveySettings` for native/formats/json/survey.cpp. */
export function surveySettingsOf(settings: Settings): Spec {
  const deepest = settings.deepest ?? DEFAULT_DEEPEST;
  return { spellings: spellingsOf(settings).map(readingSpec), mostKeys: MOST_KEYS, deepest };
}

/** Whole lines from a few places after the head. Only objects at the start of a line are sure to be records. */
async function readProbes(file: FileHandle, headBytes: number): Promise<Buffer[]> {
  const step = Math.floor((file.size - headBytes) / PROBE_COUNT);
  const length = Math.min(PROBE_BYTES, step);
  const ends = Array.from({ length: PROBE_COUNT }, (_, index) => file.size - index * step).reverse();
  const pieces = await Promise.all(ends.map((end) => file.read(end - length, length)));
  return pieces.flatMap((piece) => {
    const start = piece.indexOf('\n{') + 1;
    return start > 0 ? [piece.subarray(start, piece.lastIndexOf('}') + 1)] : [];
  });
}

/** Whether each record of the head lies on a line of its own. */
const hasLines = (head: Buffer): boolean => /^(\{.*\}\s*\n){2}/.test(head.toString('latin1', 0, FIRST_HEAD_BYTES));

/** A brief sample is for one of very many files, whose keys the others have mostly shown. */
export async function sampleOf(file: FileHandle, settings: Settings, isBrief: boolean): Promise<Sample> {
  const { sampleRecords = DEFAULT_SAMPLE_RECORDS } = settings;
  const mostRecords = sampleRecords < 0 ? Number.MAX_SAFE_INTEGER : Math.max(sampleRecords, 1);
  const usualHead = isBrief || settings.columns ? FIRST_HEAD_BYTES : LONGEST_HEAD_BYTES;
  const longestHead = settings.sampleRecords === undefined ? usualHead : LONGEST_REQUESTED_HEAD_BYTES;
  const rules = rulesOf(file.path, FRAMINGS[settings.format ?? 'auto'], settings);
  // One step ends just past the longest record, so that a longer one is refused with no more read.
  const pause = Math.max(longestHead, (settings.longestRecord ?? DEFAULT_LONGEST_RECORD) + FIRST_HEAD_BYTES);
  const grown = (bytes: number) => (bytes < pause ? Math.min(4 * bytes, pause) : 4 * bytes);

  for (let headBytes = usualHead; ; headBytes = grown(headBytes)) {
    const stored = await file.read(0, headBytes);
    const { format, text, isWhole, expansion } = decodeText(
      file.path,
      stored,
      stored.length >= file.size,
      settings,
      headBytes,
    );
    const firstByte = BYTE_ORDER_MARK.equals(text.subarray(0, 3)) ? 3 : 0;
    const head = text.subarray(firstByte);
    const probes =
      text === stored && !isWhole && Number.isFinite(file.size) && usualHead > FIRST_HEAD_BYTES && hasLines(head);
    const { framing, shape, recordCount, recordBytes } = addon.surveyJson(
      head,
      probes && settings.sampleRecords === undefined ? await readProbes(file, stored.length) : [],
      { rules, survey: surveySettingsOf(settings), isWhole, mostRecords },
    );
    if (!isWhole && recordCount < (headBytes < longestHead ? mostRecords : 1)) continue;

    const bytesPerRecord = recordBytes / Math.max(recordCount, 1) + 1;
    const size = isWhole ? text.length : likelySize(file.size) * expansion;
    const estimatedRecords = isWhole && recordCount < mostRecords ? recordCount : Math.ceil(size / bytesPerRecord);
    return { format, framing, firstByte, shape: JSON.parse(shape), bytesPerRecord, estimatedRecords };
  }
}
