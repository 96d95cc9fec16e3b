import type { Answer } from '../api/script.ts';
import { loadArrow } from '../results/arrow-library.ts';
import type { Field } from '../types/sql-type.ts';
import type { FormatName } from './arguments.ts';
import { objectPrinter } from './json.ts';
import { markdown, table } from './table.ts';

export type Cell = string | null;

/**
 * Nothing may be written before the first rows are there: until then the query may still start again with wider types.
 */
export interface Format {
  /** Whether it takes each value as the text that SQL casts it to. */
  readonly asText: boolean;
  write(answer: Answer): AsyncIterable<string | Uint8Array>;
}

export type TextWriter = (fields: readonly Field[], batches: AsyncIterable<Cell[][]>) => AsyncIterable<string>;

const fromText = (write: TextWriter): Format => ({
  asText: true,
  write: ({ fields, result, run }) => write(fields, result.streamArrays(run) as AsyncIterable<Cell[][]>),
});

/** NULL is nothing, and empty text is a pair of quotes. */
const csvField = (cell: Cell) =>
  cell === null ? '' : /^$|[",\r\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell;

function csvLine(cells: readonly Cell[]): string {
  let line = csvField(cells[0]);
  for (let index = 1; index < cells.length; index++) line += `,${csvField(cells[index])}`;
  return `${line}\n`;
}

const csv: TextWriter = async function* (fields, batches) {
  let text = csvLine(fields.map(({ name }) => name));
  for await (const rows of batches) {
    for (const row of rows) text += csvLine(row);
    yield text;
    text = '';
  }
  if (text) yield text;
};

const EXACT = { bigints: 'auto', decimals: 'string', timestamps: 'string' } as const;

async function* jsonObjects({ fields, result, run }: Answer): AsyncGenerator<string[]> {
  const print = objectPrinter(fields);
  for await (const rows of result.streamArrays(run, EXACT)) if (rows.length > 0) yield rows.map(print);
}

async function* ndjson(answer: Answer): AsyncGenerator<string> {
  for await (const objects of jsonObjects(answer)) yield `${objects.join('\n')}\n`;
}

async function* json(answer: Answer): AsyncGenerator<string> {
  let isFirst = true;
  for await (const objects of jsonObjects(answer)) {
    yield `${isFirst ? '[' : ','}\n  ${objects.join(',\n  ')}`;
    isFirst = false;
  }
  yield isFirst ? '[]\n' : '\n]\n';
}

/** The IPC stream format, which needs no more memory than one batch does. */
async function* arrow({ result, run }: Answer): AsyncGenerator<Uint8Array> {
  const { AsyncByteQueue, RecordBatchStreamWriter } = await loadArrow();
  const written: Uint8Array[] = [];
  const sink = new AsyncByteQueue();
  sink.write = (bytes) => written.push(bytes as Uint8Array);
  const writer = new RecordBatchStreamWriter().reset(sink);
  for await (const batch of result.streamBatches(run)) {
    writer.write(batch);
    yield Buffer.concat(written.splice(0));
  }
  writer.finish();
  yield Buffer.concat(written);
}

export const FORMATS: Readonly<Record<FormatName, Format>> = {
  table: fromText(table),
  markdown: fromText(markdown),
  csv: fromText(csv),
  json: { asText: false, write: json },
  ndjson: { asText: false, write: ndjson },
  arrow: { asText: false, write: arrow },
};
