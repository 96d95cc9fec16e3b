import type { Engine } from '../api/engine.ts';
import { fileRequest } from '../api/tables.ts';
import { quoteName } from '../sql/print/names.ts';
import { typeName } from '../types/sql-type.ts';

const character = (text: string | undefined) => (text ? JSON.stringify(text) : 'none');

/** What is detected in a CSV file, as pairs of a property and its value. */
export async function inspect(engine: Engine, path: string): Promise<[string, string][]> {
  const { source } = await engine.files.open(fileRequest(engine, path, {}));
  const { format, dialect, hasHeader, skippedLines, firstLine, names, readings } = source.layout;
  const columns = readings.map(({ type, format, point, grouping }, index): [string, string] => {
    const spelling = [
      format && `format ${character(format)}`,
      point && point !== '.' && `decimal separator ${character(point)}`,
      grouping && `thousands ${character(grouping)}`,
    ];
    return [`column ${quoteName(names[index])}`, [typeName(type), ...spelling].filter(Boolean).join(', ')];
  });
  return [
    ['compression', format.compression],
    ['encoding', format.encoding || 'UTF-8'],
    ['delimiter', character(dialect.delimiter)],
    ['quote', character(dialect.quote)],
    ['escape', character(dialect.escape)],
    ['header', String(hasHeader)],
    ...skippedLines.map((line): [string, string] => ['skipped line', line]),
    ['first data line', String(firstLine)],
    ['estimated rows', String(source.estimateRows())],
    ...columns,
  ];
}
