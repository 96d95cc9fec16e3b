/** How a table's rows are laid out. The runtime applies these thresholds as it writes. */
export type StoragePolicy = {
  /** A segment ends at this many rows, and those under a third of it are merged with their neighbours. */
  readonly segmentRows: number;
  /** Wide rows end a segment sooner, at this many bytes. */
  readonly segmentBytes: number;
  /** A dictionary of up to this many entries, and of up to a segment's bytes, is kept however seldom they repeat. */
  readonly smallDictionary: number;
  /** A larger one is kept while its texts repeat as often as random draws from this many would. At most 2^20. */
  readonly largestDictionary: number;
};

export const DEFAULT_POLICY: StoragePolicy = {
  segmentRows: 2 ** 17,
  segmentBytes: 2 ** 24,
  smallDictionary: 2 ** 17,
  largestDictionary: 2 ** 20,
};

/** For rows that wait to be copied into another table, which would build any large dictionary a second time. */
export const PASSING_POLICY: StoragePolicy = {
  ...DEFAULT_POLICY,
  smallDictionary: 2 ** 12,
  largestDictionary: 2 ** 12,
};
