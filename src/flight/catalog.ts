// Flight SQL's questions about catalogs, schemas, tables and keys.
import * as arrow from 'apache-arrow';
import type { Located } from '../catalog/catalog.ts';
import { sameName } from '../catalog/names.ts';
import { MorselError } from '../errors.ts';
import { byText, rulesOf } from '../plan/bind/information-schema.ts';
import { quoteParts } from '../sql/print/names.ts';
import { typeName } from '../types/sql-type.ts';
import { encodeSchema } from './batches.ts';
import { type Guest, schemaOf } from './guest.ts';
import { type Columns, type Entry, INTEGER, listing, TEXT } from './listings.ts';
import type { Command, Fields } from './sql-protocol.ts';

const SCHEMA = { 'catalog_name?': TEXT, 'db_schema_name?': TEXT };
const keyColumns = (side: string): Columns => ({
  [`${side}_catalog_name?`]: TEXT,
  [`${side}_db_schema_name?`]: TEXT,
  [`${side}_table_name`]: TEXT,
  [`${side}_column_name`]: TEXT,
});
const FOREIGN_KEYS = {
  ...keyColumns('pk'),
  ...keyColumns('fk'),
  ...{ key_sequence: INTEGER, 'fk_key_name?': TEXT, 'pk_key_name?': TEXT },
  ...{ update_rule: new arrow.Uint8(), delete_rule: new arrow.Uint8() },
};

export const pathOf = ({ schema, relation }: Located): string[] => [schema.catalog, schema.name, relation.name];
export const everyRowOf = (path: readonly string[]): string => `FROM ${quoteParts(path)}`;

/** A file that has a name is a table to its reader. */
const typeOf = ({ relation }: Located) => (relation.kind === 'view' ? 'VIEW' : 'TABLE');
const matches = (wanted: string | undefined, name: string) => wanted === undefined || sameName(wanted, name);

const sorted = <T>(items: readonly T[], path: (item: T) => readonly string[]): T[] =>
  items.toSorted((a, b) => byText(path(a).join('\0'), path(b).join('\0')));

/** One look at the catalog. */
export class CatalogReader {
  private readonly guest: Guest;
  private readonly signal: AbortSignal;

  constructor(guest: Guest, signal: AbortSignal) {
    this.guest = guest;
    this.signal = signal;
  }

  relations(): Located[] {
    return sorted(this.guest.engine.catalog.relations(), pathOf);
  }

  /** A view that no longer binds, or a file that has gone, has no columns. */
  async schemaOf(located: Located): Promise<arrow.Schema> {
    const described = this.guest.job(everyRowOf(pathOf(located)), [], this.signal).describe();
    const columns = await described.catch((error: MorselError) => {
      if (error.code === 'INTERNAL' || error.code === 'CANCELLED') throw error;
      return [];
    });
    const fields = schemaOf(columns).fields.map((field, index) =>
      field.clone({
        nullable: !rulesOf(located).notNull.has(index),
        metadata: new Map([['ARROW:FLIGHT:SQL:TYPE_NAME', typeName(columns[index].type)]]),
      }),
    );
    return new arrow.Schema(fields);
  }

  /** Without `wantsRows`, it spares what takes time, and only the schema is right. */
  async answer(command: Command, wantsRows: boolean): Promise<arrow.Table> {
    switch (command.name) {
      case 'CommandGetCatalogs': {
        const entries = this.guest.engine.catalog.catalogNames().toSorted(byText);
        return listing(
          { catalog_name: TEXT },
          entries.map((name) => ({ catalog_name: name })),
        );
      }
      case 'CommandGetDbSchemas': {
        const entries = (await this.schemas(command)).map(({ catalog, name }) => ({
          catalog_name: catalog,
          db_schema_name: name,
        }));
        return listing({ 'catalog_name?': TEXT, db_schema_name: TEXT }, entries);
      }
      case 'CommandGetTables': {
        const columns = { ...SCHEMA, table_name: TEXT, table_type: TEXT };
        const entries = wantsRows ? await this.tables(command) : [];
        return listing(command.includeSchema ? { ...columns, table_schema: new arrow.Binary() } : columns, entries);
      }
      case 'CommandGetTableTypes':
        return listing({ table_type: TEXT }, [{ table_type: 'TABLE' }, { table_type: 'VIEW' }]);
      case 'CommandGetPrimaryKeys': {
        const columns = { ...SCHEMA, table_name: TEXT, column_name: TEXT, 'key_name?': TEXT, key_sequence: INTEGER };
        return listing(columns, this.primaryKeys(command));
      }
      case 'CommandGetExportedKeys':
      case 'CommandGetImportedKeys':
      case 'CommandGetCrossReference':
        return listing(FOREIGN_KEYS, []);
      default:
        throw unsupported(command);
    }
  }

  private async like<T>(items: T[], name: (item: T) => string, pattern: string | undefined): Promise<T[]> {
    if (pattern === undefined || items.length === 0) return items;
    const text = "SELECT name ILIKE $2 ESCAPE '\\' FROM unnest($1) AS names(name)";
    const job = this.guest.job(text, [items.map(name), pattern], this.signal);
    const rows = await job.collect(({ result, run }) => result.arrays(run));
    return items.filter((_, at) => rows[at][0]);
  }

  private schemas({ catalog, schemaPattern }: Fields<'CommandGetDbSchemas'>) {
    const all = sorted(this.guest.engine.catalog.schemas(), (schema) => [schema.catalog, schema.name]);
    const schemas = all.filter((schema) => matches(catalog, schema.catalog));
    return this.like(schemas, ({ name }) => name, schemaPattern);
  }

  private async tables(command: Fields<'CommandGetTables'>): Promise<Entry[]> {
    const { tablePattern, tableTypes = [], includeSchema } = command;
    const schemas = new Set(await this.schemas(command));
    const candidates = this.relations().filter(
      (located) => schemas.has(located.schema) && (tableTypes.length === 0 || tableTypes.includes(typeOf(located))),
    );
    const entries: Entry[] = [];
    for (const located of await this.like(candidates, ({ relation }) => relation.name, tablePattern)) {
      const table_schema = includeSchema && encodeSchema(await this.schemaOf(located));
      entries.push({ ...tableEntry(located), table_type: typeOf(located), table_schema });
    }
    return entries;
  }

  private primaryKeys({ catalog, schema, table = '' }: Fields<'CommandGetPrimaryKeys'>): Entry[] {
    return this.relations().flatMap((located) => {
      const { relation } = located;
      const isWanted = pathOf(located).every((part, at) => matches([catalog, schema, table][at], part));
      if (!isWanted || relation.kind !== 'table') return [];
      const { columns = [] } = rulesOf(located).keys.find(({ primary }) => primary) ?? {};
      return columns.map((column, at) => ({
        ...tableEntry(located),
        column_name: relation.source.columns[column].name,
        key_sequence: at + 1,
      }));
    });
  }
}

const tableEntry = ({ schema, relation }: Located): Entry => ({
  catalog_name: schema.catalog,
  db_schema_name: schema.name,
  table_name: relation.name,
});

export const unsupported = ({ name }: Command): MorselError =>
  new MorselError('UNSUPPORTED', `The server does not support ${name || 'an empty command'} here.`);
