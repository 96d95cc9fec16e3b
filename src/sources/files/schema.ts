import { foldName } from '../../catalog/names.ts';
import { MorselError } from '../../errors.ts';
import { asDecimal, commonType } from '../../types/coercion.ts';
import * as sql from '../../types/sql-type.ts';
import type { FileColumn, FileTable } from './format.ts';

/** A column of several files. */
export interface SharedColumn extends sql.Field {
  /** The forms in which files hold it. Each is cast to `type`. */
  readonly variants: readonly FileColumn[];
  /** Whether some files lack it. */
  readonly isOptional: boolean;
}

export interface Described {
  readonly path: string;
  readonly table: FileTable;
}

/** A file, read as the schema wants it. */
export interface Fit {
  readonly table: FileTable;
  /** For each column of the schema, its place in the table and which variant that is. */
  readonly places: readonly ({ readonly position: number; readonly variant: number } | undefined)[];
}

/** How many digits a float keeps of any whole number. */
const EXACT_DIGITS = { FLOAT: 7, DOUBLE: 15 };

const formOf = ({ type, shape = '' }: FileColumn): string => `${sql.typeName(type)} ${shape}`;

/** Whether every value of one type stays what it is in the other. */
function keepsValues(from: sql.SqlType, to: sql.SqlType, isGuessed: boolean): boolean {
  if (from.id === 'NULL' || sql.sameType(from, to)) return true;
  if (from.id === 'LIST' && to.id === 'LIST') return keepsValues(from.element, to.element, isGuessed);
  if (from.id === 'MAP' && to.id === 'MAP') return keepsValues(sql.entryOf(from), sql.entryOf(to), isGuessed);
  if (from.id === 'STRUCT' && to.id === 'STRUCT') {
    const wider = new Map(to.fields.map(({ name, type }) => [foldName(name), type]));
    return from.fields.every(({ name, type }) => keepsValues(type, wider.get(foldName(name)) ?? sql.NULL, isGuessed));
  }
  if (!sql.isNumeric(from)) return from.id === 'DATE' && to.id === 'TIMESTAMP';
  if (to.id !== 'FLOAT' && to.id !== 'DOUBLE') return sql.isNumeric(to);
  // The reader of a guessed column checks each value itself.
  return sql.isFloating(from) || isGuessed || asDecimal(from).precision <= EXACT_DIGITS[to.id];
}

function widerType(a: FileColumn, b: FileColumn): sql.SqlType | undefined {
  if (b.isBlank || sql.sameType(a.type, b.type)) return a.type;
  if (a.isBlank) return b.type;
  const isGuessed = a.isGuessed === true && b.isGuessed === true;
  const common = commonType(
    [a, b].map(({ type }) => ({ type, constant: () => undefined })),
    'combine',
  );
  const candidates = common?.id === 'FLOAT' ? [common, sql.DOUBLE] : common ? [common] : [];
  const lossless = candidates.find((type) => [a, b].every((column) => keepsValues(column.type, type, isGuessed)));
  return lossless ?? (isGuessed ? sql.VARCHAR : undefined);
}

function mismatch(path: string, column: string, message: string): MorselError {
  return new MorselError('INPUT', message, { detail: { file: path, column } });
}

function checkSameNames(first: Described, other: Described): void {
  for (const [one, another] of [
    [first, other],
    [other, first],
  ]) {
    const names = new Set(another.table.columns.map(({ name }) => foldName(name)));
    const lone = one.table.columns.find(({ name }) => !names.has(foldName(name)));
    if (!lone) continue;
    const problem = `'${one.path}' has a column "${lone.name}", but '${another.path}' has none`;
    throw mismatch(other.path, lone.name, `${problem}. With union_by_name => true, it is NULL where it is missing`);
  }
}

function mergeFields(files: readonly Described[], unionByName: boolean): Map<string, FileColumn> {
  const merged = new Map<string, FileColumn & { path: string }>();
  for (const file of files) {
    if (!unionByName) checkSameNames(files[0], file);
    for (const column of file.table.columns) {
      const key = foldName(column.name);
      const known = merged.get(key) ?? { ...column, path: file.path };
      const type = widerType(known, column);
      if (!type) {
        const [earlier, later] = [known, column].map(({ type }) => sql.typeName(type));
        const problem = `Column "${column.name}" is ${earlier} in '${known.path}', but ${later} in '${file.path}'`;
        throw mismatch(file.path, column.name, `${problem}, and no type holds both. Read them apart, and cast`);
      }
      const path = sql.sameType(type, known.type) ? known.path : file.path;
      const [isGuessed, isBlank] = [known.isGuessed && column.isGuessed, known.isBlank && column.isBlank];
      merged.set(key, { name: known.name, type, path, isGuessed, isBlank });
    }
  }
  return merged;
}

/** The columns of several files, matched by name, each with a type that holds all its values. */
export class Schema {
  readonly columns: readonly SharedColumn[];
  private readonly textColumns: ReadonlySet<string>;
  private readonly indexes: ReadonlyMap<string, number>;
  private readonly fields: readonly FileColumn[];
  private readonly fits = new WeakMap<FileTable, Fit>();
  private readonly unite: (table: FileTable) => FileTable;

  constructor(
    given: readonly Described[],
    unionByName: boolean,
    textColumns: ReadonlySet<string> = new Set(),
    unite = (table: FileTable) => table,
  ) {
    this.unite = unite;
    const files = given.map(({ path, table }) => ({ path, table: unite(table) }));
    const distinct = [...new Map(files.map((file) => [file.table.columns, file])).values()];
    const merged = mergeFields([files[0], ...distinct], unionByName);
    this.textColumns = textColumns;
    this.indexes = new Map([...merged.keys()].map((key, index) => [key, index]));
    this.fields = [...merged].map(([key, field]) =>
      field.isGuessed && textColumns.has(key) ? { ...field, type: sql.VARCHAR, isBlank: false } : field,
    );
    const variants = this.fields.map(() => new Map<string, FileColumn>());
    const counts = this.fields.map(() => 0);
    for (const { table } of distinct) {
      for (const column of (this.adapt(table) ?? table).columns) {
        variants[this.indexOf(column)].set(formOf(column), column);
        counts[this.indexOf(column)]++;
      }
    }
    this.columns = this.fields.map(({ name, type }, index) => ({
      name,
      type,
      variants: [...variants[index].values()],
      isOptional: counts[index] < distinct.length,
    }));
  }

  /** Equal for schemas that one program serves. */
  get key(): string {
    return JSON.stringify(this.columns.map((column) => ({ ...column, variants: column.variants.map(formOf) })));
  }

  /** Undefined where the file needs another schema. */
  fit(original: FileTable): Fit | undefined {
    const known = this.fits.get(original);
    if (known) return known;
    const table = this.adapt(this.unite(original));
    if (!table) return undefined;
    const places: Fit['places'][number][] = this.columns.map(() => undefined);
    for (const [position, column] of table.columns.entries()) {
      const index = this.indexOf(column);
      const variant = this.columns[index].variants.findIndex(
        (other) => other.shape === column.shape && sql.sameType(other.type, column.type),
      );
      if (variant < 0) return undefined;
      places[index] = { position, variant };
    }
    if (this.columns.some(({ isOptional }, index) => !isOptional && !places[index])) return undefined;
    this.fits.set(original, { table, places });
    return { table, places };
  }

  /** Whether no file has shown a value of the column. */
  isBlank(column: number): boolean {
    return this.fields[column].isBlank === true;
  }

  private indexOf({ name }: FileColumn): number {
    return this.indexes.get(foldName(name)) ?? -1;
  }

  /** Reads guessed columns as the shared type: a cast could not bring back how `1.50` was spelled. */
  private adapt(table: FileTable): FileTable | undefined {
    const types = new Map<number, sql.SqlType>();
    for (const [position, column] of table.columns.entries()) {
      const field = this.fields[this.indexOf(column)];
      if (!field) return undefined;
      const isForced = field.type.id === 'VARCHAR' && this.textColumns.has(foldName(field.name));
      const isAsWanted = sql.sameType(column.type, field.type) && !(isForced && column.keepsQuotes);
      if (!column.isGuessed || isAsWanted) continue;
      if (!isForced && !sql.sameType(widerType(field, column) ?? sql.NULL, field.type)) return undefined;
      types.set(position, field.type);
    }
    return types.size > 0 && table.retype ? table.retype(types) : table;
  }
}
