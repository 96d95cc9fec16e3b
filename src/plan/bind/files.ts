import { bindError, foldName, sameName, suggestion } from '../../catalog/names.ts';
import { FILE_FORMATS, type FileRequest, type RegisteredFile } from '../../catalog/relation.ts';
import type { Span } from '../../errors.ts';
import type { FunctionSettings, ScalarBinding } from '../../functions/binding.ts';
import type { TableSource } from '../../sources/table-source.ts';
import type * as ast from '../../sql/ast.ts';
import { quoteName } from '../../sql/print/names.ts';
import { LosslessCast } from '../../types/cast-lossless.ts';
import { canCast } from '../../types/coercion.ts';
import { type Field, isIntegral, isNested, type SqlType, sameType, typeName } from '../../types/sql-type.ts';
import { type Expression, reference } from '../expression.ts';
import type { Binder } from './binder.ts';
import { bareClause, located } from './clause.ts';
import { allRows, readSource } from './from.ts';
import { bindOptions } from './options.ts';
import { evaluate, type Rows } from './plans.ts';
import { bindPaths } from './table-functions.ts';
import { bindType, cast, firstRepeat } from './typing.ts';

/** A DOUBLE keeps any decimal of this many digits. */
const DOUBLE_DIGITS = 15;

/** The columns for which a guessed type would turn the text `1.50` into `1.5`, or round a long decimal. */
export function textColumnsOf(fields: readonly Field[]): string[] {
  const needsText = ({ type }: Field) =>
    type.id === 'VARCHAR' || (type.id === 'DECIMAL' && type.precision > DOUBLE_DIGITS);
  return fields.filter(needsText).map(({ name }) => name);
}

/** What a CSV file is to read these columns as. A list, struct or map is cast from its text afterwards. */
export const csvTypesOf = (fields: readonly Field[]): string[] =>
  fields.map(({ type }) => (isNested(type) ? 'VARCHAR' : typeName(type)));

export function formatNamed(written: unknown, span: Span): FileRequest['format'] {
  const format = FILE_FORMATS.find(
    (name) =>
      name ===
      String(written)
        .toLowerCase()
        .replace(/^ndjson$|^jsonl$/, 'json'),
  );
  if (!format && written !== undefined) throw bindError(`The format must be one of ${FILE_FORMATS.join(', ')}.`, span);
  return format;
}

/** For each of the wanted names, its place among a file's. */
export function placesOf(wanted: readonly string[], names: readonly string[], owner: string, span: Span): number[] {
  const places = new Map(names.map((name, place) => [foldName(name), place]));
  return wanted.map((name) => {
    const place = places.get(foldName(name));
    if (place === undefined) throw bindError(`${owner} has no column "${name}".${suggestion(name, names)}`, span);
    return place;
  });
}

/** For each column of a file that COPY loads, its place among the table's. */
export function copiedPlaces(source: TableSource, wanted: readonly string[], span: Span): number[] {
  const found = source.columns.map(({ name }) => name);
  if (source.hasNoRecords) return [0];
  if (source.isKeyed) return placesOf(found, wanted, 'The table', span);
  const isSameSet = found.length === wanted.length && wanted.every((name) => found.some((own) => sameName(own, name)));
  if (isSameSet && !wanted.every((name, place) => sameName(found[place], name))) {
    const problem = `COPY fills columns by position, but ${source.description} has them in another order`;
    throw bindError(`${problem}. List them after the table's name: (${found.map(quoteName).join(', ')}).`, span);
  }
  return [...wanted.keys()];
}

/** A file's value for a column, which fails where the column's type would round or cut it. */
export function loaded(binder: Binder, value: Expression, column: Field, span: Span): Expression {
  const [from, to] = [value.type, column.type];
  if (!canCast(from, to, 'explicit')) {
    throw bindError(`Column "${column.name}" is ${typeName(to)}, and cannot take ${typeName(from)}.`, span);
  }
  if (sameType(from, to) || to.id === 'VARCHAR' || (isIntegral(from) && isIntegral(to)))
    return cast(binder, value, to, span);
  return { kind: 'call', binding: loading(from, column, binder.settings), type: to, args: [value], span };
}

export function loading(from: SqlType, column: Field, settings: FunctionSettings): ScalarBinding {
  const { lower } = new LosslessCast(column, settings, false);
  return {
    ...{ name: `$as ${typeName(column.type)}`, parameters: [from], returns: column.type, strict: true, total: false },
    ...{ settings, loads: { name: column.name, type: column.type } },
    lower: (b, [operand]) => lower(b, operand),
  };
}

/** The declared columns of an external table, found by name and converted. */
export function declaredRows(binder: Binder, file: FileRequest, declared: readonly Field[], span: Span): Rows {
  const source = located(span, () => binder.file(file));
  const rows = allRows(readSource(binder, source));
  const names = declared.map(({ name }) => name);
  const places = source.hasNoRecords ? names.map(() => 0) : placesOf(names, rows.names, source.description, span);
  const values = places.map((place, at) => {
    const [value, column] = [reference(rows.sources[place]), declared[at]];
    // A struct may be declared with some of its fields, as the table is with some of its columns.
    return isNested(column.type) ? cast(binder, value, column.type, span) : loaded(binder, value, column, span);
  });
  return { ...evaluate(binder, rows, values), names };
}

/** The table's entry in the catalog. Its files are looked at, so that a mistake shows at once. */
export function bindExternalTable(binder: Binder, name: string, node: ast.CreateExternalTable): RegisteredFile {
  const { location, partitions, span } = node;
  const clause = bareClause({ binder }, 'CREATE EXTERNAL TABLE');
  const typed = (columns: readonly ast.ExternalColumn[]) =>
    columns.flatMap((column): Field[] => (column.type ? [{ name: column.name, type: bindType(column.type) }] : []));
  const fields = typed([...node.columns, ...partitions]);
  const repeated = firstRepeat(fields.map((field) => field.name));
  if (repeated !== undefined) throw bindError(`This table has two columns named "${repeated}".`, span);
  const stored = fields.filter((field) => !partitions.some((partition) => sameName(partition.name, field.name)));
  const file: FileRequest = {
    format: formatNamed(node.format, span),
    paths: bindPaths(clause, location),
    options: { ...(partitions.length > 0 && { hive_partitioning: true }), ...bindOptions(clause, node.options) },
    textColumns: textColumnsOf(fields),
    csvDefaults: stored.length > 0 ? { names: stored.map((field) => field.name), types: csvTypesOf(stored) } : {},
  };
  const source = located(location.span, () => binder.file(file));
  const found = source.columns.map((column) => column.name);
  const places = placesOf(
    partitions.map((partition) => partition.name),
    found,
    source.description,
    span,
  );
  if (fields.length === 0) return { kind: 'file', name, file };

  const namesakeIn = (others: readonly Field[], column: Field) =>
    others.find((other) => sameName(other.name, column.name));
  const listed = typed(node.columns);
  const unlisted = listed.length > 0 ? places.map((place) => source.columns[place]) : source.columns;
  const columns = [
    ...listed,
    ...unlisted.filter((column) => !namesakeIn(listed, column)).map((column) => namesakeIn(fields, column) ?? column),
  ];
  declaredRows(binder, file, columns, span);
  return { kind: 'file', name, file, columns };
}
