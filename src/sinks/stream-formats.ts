import type { WriteRequest } from './target.ts';

export const STREAM_FORMATS = ['csv', 'json', 'ndjson', 'arrow', 'parquet'] as const;
export type StreamFormat = (typeof STREAM_FORMATS)[number];

/** The options of COPY that write a format for another program to read as it comes. */
export function streamOptions(format: StreamFormat): WriteRequest['options'] {
  if (format === 'json' || format === 'ndjson') return { format, array: format === 'json', quote_non_finite: true };
  return { format: format === 'arrow' ? 'arrows' : format };
}
