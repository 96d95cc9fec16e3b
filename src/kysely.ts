// The entry point `morselvm/kysely`. It is bundled by itself, and uses the engine only through a Database.
import {
  type AbortableOperationOptions,
  CompiledQuery,
  type DatabaseConnection,
  type DatabaseIntrospector,
  type Dialect,
  type DialectAdapter,
  DialectAdapterBase,
  type Driver,
  PostgresQueryCompiler,
  type QueryCompiler,
  type QueryResult,
  type TableMetadata,
} from 'kysely';
import { DEFAULT_MIGRATION_LOCK_TABLE, DEFAULT_MIGRATION_TABLE } from 'kysely/migration';
import type { Database } from './api/database.ts';

const WRITES: ReadonlySet<string> = new Set(['InsertQueryNode', 'UpdateQueryNode', 'DeleteQueryNode']);

function connectionTo(database: Database): DatabaseConnection {
  return {
    async executeQuery<R>({ sql, parameters, query }: CompiledQuery, options?: AbortableOperationOptions) {
      const rows = await database.query(sql, parameters, { signal: options?.signal });
      const isCount = WRITES.has(query.kind) && 'Count' in rows[0];
      return (isCount ? { rows: [], numAffectedRows: BigInt(rows[0].Count as number) } : { rows }) as QueryResult<R>;
    },
    async *streamQuery<R>({ sql, parameters }: CompiledQuery, chunkSize: number, options?: AbortableOperationOptions) {
      let rows: R[] = [];
      for await (const row of database.query<R>(sql, parameters, { signal: options?.signal })) {
        if (rows.push(row) < chunkSize) continue;
        yield { rows };
        rows = [];
      }
      if (rows.length > 0) yield { rows };
    },
  };
}

const statement = (sql: string) => async (connection: DatabaseConnection) => {
  await connection.executeQuery(CompiledQuery.raw(sql));
};

/** The end of the last migration that each database has been asked for. */
const migrations = new WeakMap<Database, Promise<void>>();

class Adapter extends DialectAdapterBase {
  private readonly database: Database;
  private release: (() => void) | undefined;

  constructor(database: Database) {
    super();
    this.database = database;
  }

  async acquireMigrationLock(): Promise<void> {
    const earlier = migrations.get(this.database);
    const { promise, resolve } = Promise.withResolvers<void>();
    migrations.set(this.database, promise);
    await earlier;
    this.release = resolve;
  }

  async releaseMigrationLock(): Promise<void> {
    this.release?.();
  }
}

const TABLES = `
  SELECT table_name AS name, table_schema AS schema, table_type = 'VIEW' AS "isView", false AS "isForeign",
    list({name: column_name, dataType: data_type, isNullable: is_nullable = 'YES', isAutoIncrementing: false,
      hasDefaultValue: column_default IS NOT NULL} ORDER BY ordinal_position) AS columns
  FROM information_schema.tables JOIN information_schema.columns USING (table_catalog, table_schema, table_name)
  GROUP BY table_catalog, table_schema, table_name, table_type ORDER BY schema, name`;

/** Runs Kysely's queries on a database. Kysely's `destroy` closes it. */
export class MorselDialect implements Dialect {
  readonly #database: Database;

  constructor({ database }: { readonly database: Database }) {
    if (typeof database?.query !== 'function') throw new TypeError('Write new MorselDialect({ database: open() }).');
    this.#database = database;
  }

  createDriver(): Driver {
    return {
      init: async () => undefined,
      acquireConnection: async () => connectionTo(this.#database),
      releaseConnection: async () => undefined,
      // The engine refuses these, in its own words.
      beginTransaction: statement('BEGIN'),
      commitTransaction: statement('COMMIT'),
      rollbackTransaction: statement('ROLLBACK'),
      destroy: () => this.#database.close(),
    };
  }

  createQueryCompiler(): QueryCompiler {
    return new PostgresQueryCompiler();
  }

  createAdapter(): DialectAdapter {
    return new Adapter(this.#database);
  }

  createIntrospector(): DatabaseIntrospector {
    const database = this.#database;
    return {
      getSchemas: async () =>
        database.query('SELECT DISTINCT schema_name AS name FROM information_schema.schemata ORDER BY 1'),
      async getTables(options) {
        const hidden = options?.withInternalKyselyTables ? [] : [DEFAULT_MIGRATION_TABLE, DEFAULT_MIGRATION_LOCK_TABLE];
        return (await database.query<TableMetadata>(TABLES)).filter(({ name }) => !hidden.includes(name));
      },
    };
  }
}
