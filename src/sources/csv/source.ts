import { MorselError } from '../../errors.ts';
import type { TableSource } from '../table-source.ts';

/** Options by name, in any letter case, as plain values: booleans, numbers, bigints, strings, arrays and objects. */
export type CsvOptions = Readonly<Record<string, unknown>>;

export interface CsvSource extends TableSource {
  /** Whether a query can start again. Standard input and pipes can be read only once. */
  readonly repeatable: boolean;
  /** Whether the file still has the dialect and columns that this source found. If not, open it again. */
  isCurrent(): boolean;
  /**
   * Widens the column that `error` is about, if it is this source's CONVERSION error on a type that was guessed. After
   * `true`, `columns` has changed: plan the query again with this same source.
   */
  widen(error: unknown): boolean;
}

export async function openCsv(path: string, _options: CsvOptions = {}): Promise<CsvSource> {
  throw new MorselError('UNSUPPORTED', `CSV files such as '${path}' cannot be read yet`);
}
