// Small tables whose columns Flight SQL fixes.
import * as arrow from 'apache-arrow';

/** A column whose name ends in a question mark may hold NULL. */
export type Columns = Readonly<Record<string, arrow.DataType>>;
export type Entry = Readonly<Record<string, unknown>>;

export const TEXT = new arrow.Utf8();
export const INTEGER = new arrow.Int32();
export const FLAG = new arrow.Bool();

export function batchOf(fields: arrow.Field[], children: arrow.Data[]): arrow.Table {
  const data = arrow.makeData({ type: new arrow.Struct(fields), length: children[0].length, children });
  return new arrow.Table(new arrow.RecordBatch(new arrow.Schema(fields), data));
}

export function dataOf(type: arrow.DataType, values: readonly unknown[]): arrow.Data {
  const builder = arrow.makeBuilder({ type, nullValues: [null, undefined] });
  for (const value of values) builder.append(value);
  return builder.finish().flush();
}

export function listing(columns: Columns, entries: readonly Entry[]): arrow.Table {
  const fields = Object.entries(columns).map(
    ([name, type]) => new arrow.Field(name.replace('?', ''), type, name.endsWith('?')),
  );
  const columnOf = ({ name, type }: arrow.Field) =>
    dataOf(
      type,
      entries.map((entry) => entry[name]),
    );
  return batchOf(fields, fields.map(columnOf));
}
