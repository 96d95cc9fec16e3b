// Runs clients' SQL on the database, under their own access to files.
import * as arrow from 'apache-arrow';
import type { Engine } from '../api/engine.ts';
import { FileAccess } from '../api/file-access.ts';
import { Job } from '../api/job.ts';
import type { ParameterValues } from '../api/parameters.ts';
import { type Answer, discardRows } from '../api/script.ts';
import { MorselError } from '../errors.ts';
import { toSchema } from '../results/record-batch.ts';
import { type Field, NULL } from '../types/sql-type.ts';
import { pacer } from '../vm/time-slice.ts';
import type { Admitted } from './admission.ts';
import { batchMessage, schemaMessage } from './batches.ts';
import { standIns } from './parameters.ts';
import type { FlightData } from './protocol.ts';

export interface Statement extends Admitted {
  /** Roughly the memory that it takes. */
  readonly bytes: number;
  /** It runs once with each. Undefined until parameters are bound. */
  readonly sets?: readonly ParameterValues[] | undefined;
}

export const schemaOf = (fields: readonly Field[]): arrow.Schema => toSchema(arrow, fields);

/** Never -1 for an unknown count: JDBC would take that for a query, and run the text a second time. */
async function countOf(answer: Answer): Promise<number> {
  const { kind, result, run } = answer;
  if (kind === 'write' || kind === 'copy') return Number((await result.arrays(run))[0][0]);
  await discardRows(answer);
  return 0;
}

export class Guest {
  readonly engine: Engine;
  private readonly access: FileAccess;

  constructor(engine: Engine, fileAccess: boolean | readonly string[]) {
    this.engine = engine;
    this.access = new FileAccess(fileAccess, engine.access);
  }

  job(text: string, parameters: ParameterValues, signal: AbortSignal): Job {
    return new Job(this.engine, { text, parameters, options: { signal }, access: this.access });
  }

  /** Parameters that have no values yet count as NULL. */
  async describe({ text, parameters, sets }: Statement, signal: AbortSignal) {
    const job = this.job(text, sets?.[0] ?? standIns(parameters).values, signal);
    const fields = await job.describe();
    return { fields, isGuessed: job.guessesTypes };
  }

  /**
   * What a driver learns of a statement before it has values. It may not bind until then, and a change may depend on the
   * statements before it. A change has no result, and a query always has one, for that is how JDBC tells them apart.
   */
  async outline(statement: Statement, signal: AbortSignal) {
    const { parameters, onlyReads } = statement;
    const { values, schema } = standIns(parameters);
    if (!onlyReads && parameters.length === 0) return { parameters: schema() };
    const { fields } = await this.describe({ ...statement, sets: [values] }, signal).catch((error: MorselError) => {
      if (parameters.length === 0 || error.code !== 'BIND') throw error;
      return { fields: [{ name: 'unknown', type: NULL }] };
    });
    return { parameters: schema(), result: onlyReads ? schemaOf(fields) : undefined };
  }

  /**
   * The schema, and then the batches, each of which lasts until the next is asked for. The schema waits for the first
   * batch, before which types may still change.
   */
  async *results(statement: Statement, signal: AbortSignal): AsyncGenerator<FlightData, void> {
    const { text, sets = [[]] } = statement;
    let schema: arrow.Schema | undefined;
    for (const parameters of sets) {
      const job = this.job(text, parameters, signal);
      let isFirst = true;
      for await (const batch of job.stream(({ result, run }) => result.streamBatches(run, async () => arrow, true))) {
        if (!schema) yield schemaMessage(batch.schema);
        else if (isFirst && !arrow.util.compareSchemas(schema, batch.schema)) {
          throw new MorselError('BIND', 'The rows of parameters give results of different types. Bind one at a time.');
        }
        schema = batch.schema;
        isFirst = false;
        if (batch.numRows > 0) yield batchMessage(batch);
      }
    }
    if (!schema) yield schemaMessage(schemaOf((await this.describe(statement, signal)).fields));
  }

  /** Gives the number of rows that were changed. */
  async update({ text, sets = [[]] }: Statement, signal: AbortSignal): Promise<number> {
    const pace = pacer();
    let total = 0;
    for (const [done, parameters] of sets.entries()) {
      total += await this.job(text, parameters, signal)
        .collect(countOf)
        .catch((cause: MorselError) => {
          const progress = `Row ${done + 1} of the parameters failed, and those before it have had their effect`;
          throw done === 0 ? cause : new MorselError(cause.code, `${progress}. ${cause.message}`, { cause });
        });
      await pace();
    }
    return total;
  }
}
