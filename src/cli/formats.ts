import type { Answer } from '../api/script.ts';
import type { WriteRequest } from '../sinks/target.ts';
import type { Field } from '../types/sql-type.ts';
import type { Call } from './arguments.ts';
import { markdown, table } from './table.ts';

export type Cell = string | null;

/**
 * Nothing may be written before the first rows are there: until then the query may still start again with wider types.
 */
export type TextWriter = (fields: readonly Field[], batches: AsyncIterable<Cell[][]>) => AsyncIterable<string>;

/** Formats for people to read, which take each value as the text that SQL casts it to. */
const DISPLAYS = { table, markdown };

export function display(format: keyof typeof DISPLAYS, { fields, result, run }: Answer): AsyncIterable<string> {
  return DISPLAYS[format](fields, result.streamArrays(run) as AsyncIterable<Cell[][]>);
}

/** Every other format is written as COPY writes it, with these options. */
export function copyOptions({ format, output, escapesFormulas }: Call): WriteRequest['options'] {
  switch (format) {
    case 'json':
    case 'ndjson':
      return { format, array: format === 'json', quote_non_finite: true };
    case 'arrow':
      return { format: output === undefined ? 'arrows' : 'arrow' };
    case 'csv':
      return { format, escape_formulas: escapesFormulas };
    default:
      return { format };
  }
}
