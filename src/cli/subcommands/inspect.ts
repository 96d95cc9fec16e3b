import type { Engine } from '../../api/engine.ts';
import { fileRequest, perform } from '../../api/tables.ts';
import { quoteName } from '../../sql/print/names.ts';
import { typeName } from '../../types/sql-type.ts';
import { pathOrInput } from '../session.ts';
import type { Runner } from './index.ts';

/** What is detected in a file, or in the first of many, as pairs of a property and its value. */
function inspect(engine: Engine, path: string): Promise<[string, string][]> {
  return perform(engine, async ({ signal }) => {
    const source = await engine.files.open(fileRequest(engine, path, {}), signal);
    const { example, fileCount } = source;
    const columns = source.columns.map(({ name, type }): [string, string] => {
      const position = example.columns.findIndex((column) => column.name === name);
      const notes = position < 0 ? [] : (example.describeColumn?.(position) ?? []);
      return [`column ${quoteName(name)}`, [typeName(type), ...notes].join(', ')];
    });
    const counts: [string, string][] = fileCount > 1 ? [['files', String(fileCount)]] : [];
    return [...counts, ...(example.describe?.() ?? []), ['estimated rows', String(source.estimateRows())], ...columns];
  });
}

export const run: Runner = async (session, [path]) =>
  session.printRows(['property', 'value'], await inspect(session.engine, pathOrInput(path)));
