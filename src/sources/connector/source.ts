import type { Builder } from '../../bytecode/builder.ts';
import { foldName } from '../../catalog/names.ts';
import { MorselError } from '../../errors.ts';
import type { Handle } from '../../native.ts';
import { type Field, sameType, typeName } from '../../types/sql-type.ts';
import type { ArrowSource } from '../arrow/import.ts';
import { columnType, foreignType } from '../arrow/schema.ts';
import { arrowChunks, isArrow } from '../arrow/source.ts';
import { scanFeed } from '../feed.ts';
import type { ColumnEstimates, Scan, ScanRequest, TableSource } from '../table-source.ts';
import type { ConnectorDefinition, ConnectorRequest } from './definition.ts';
import { filtersOf } from './filters.ts';
import { readAhead } from './read-ahead.ts';

const DEFAULT_CONCURRENCY = 4;
const DEFAULT_ROWS = 1_000_000;

/** What the splits of one scan share. */
interface Reading {
  readonly columns: readonly Field[];
  readonly request: ConnectorRequest;
  readonly budget: Handle;
}

/** A table whose rows come from a user's functions. */
export class ConnectorSource implements TableSource {
  readonly description: string;
  readonly columns: readonly Field[];
  private readonly definition: ConnectorDefinition;
  private readonly name: string;

  constructor(definition: ConnectorDefinition, name: string, description = `connector "${name}"`) {
    this.definition = definition;
    this.name = name;
    this.description = description;
    const seen = new Set<string>();
    this.columns = definition.schema.fields.map(({ name, type }) => {
      if (seen.size === seen.add(foldName(name)).size) {
        throw new MorselError('INPUT', `The schema of the ${this.description} has two columns named "${name}".`);
      }
      return { name, type: columnType(name, foreignType(type)).sqlType };
    });
  }

  estimateRows(): number {
    return this.definition.estimatedRows ?? DEFAULT_ROWS;
  }

  estimateColumn(): ColumnEstimates {
    return {};
  }

  scan(b: Builder, scan: ScanRequest): Scan {
    const columns = scan.columns.map((index) => this.columns[index]);
    const { tests = [] } = scan;
    const values = scanFeed(b, this.description, columns, ({ parameters, budget }, signal) => {
      const filters = filtersOf(tests, this.columns, parameters);
      const request = { columns: columns.map(({ name }) => name), filters, signal };
      const { concurrency = DEFAULT_CONCURRENCY } = this.definition;
      return readAhead(this.splits({ columns, request, budget }), concurrency, signal);
    });
    return { values };
  }

  private async *splits(reading: Reading): AsyncGenerator<AsyncIterator<ArrowSource>> {
    const { definition } = this;
    let number = 0;
    try {
      for await (const split of definition.splits ? await definition.splits(reading.request) : [undefined]) {
        yield this.chunks(split, number++, reading);
      }
    } catch (error) {
      throw this.blame(error, 'could not list its splits');
    }
  }

  /** Each batch is copied before the next is asked for, so a connector may reuse its buffers. */
  private async *chunks(split: unknown, number: number, reading: Reading): AsyncGenerator<ArrowSource> {
    let rowsBefore = 0;
    try {
      const given = await this.definition.read(split, reading.request);
      for await (const batch of isArrow(given) ? [given] : given) {
        if (!isArrow(batch))
          throw new MorselError('INPUT', 'It gave something other than an Arrow RecordBatch or Table.');
        if (batch.numRows === 0) continue;
        const places = reading.columns.map(({ name }) => placeOf(name, batch.schema.fields));
        for (const chunk of arrowChunks(batch, { budget: reading.budget, rowsBefore }, places)) {
          checkTypes(chunk, reading.columns);
          yield chunk;
        }
        rowsBefore += batch.numRows;
      }
    } catch (error) {
      throw this.blame(error, `failed in split ${number}`, { split: String(number) });
    }
  }

  private blame(cause: unknown, what: string, place = {}): MorselError {
    const { code, detail } = cause instanceof MorselError ? cause : { code: 'IO' as const, detail: {} };
    const reason = cause instanceof Error ? cause.message : String(cause);
    const context = { cause, detail: { ...detail, table: this.name, ...place } };
    return new MorselError(code, `The ${this.description} ${what}: ${reason}`, context);
  }
}

function placeOf(column: string, fields: readonly { readonly name: string }[]): number {
  const place = fields.findIndex(({ name }) => name === column);
  if (place < 0) throw new MorselError('INPUT', `A batch lacks the column "${column}".`, { detail: { column } });
  return place;
}

function checkTypes(chunk: ArrowSource, columns: readonly Field[]): void {
  for (const [index, { name: column, type }] of columns.entries()) {
    const given = chunk.columns[index].type;
    if (given.id === 'NULL' || sameType(given, type)) continue;
    chunk.release();
    const message = `The column "${column}" is ${typeName(type)} in the schema, but ${typeName(given)} in a batch.`;
    throw new MorselError('INPUT', message, { detail: { column } });
  }
}
