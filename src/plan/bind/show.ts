import type * as ast from '../../sql/ast.ts';
import { BOOLEAN, listOf, typeName, VARCHAR } from '../../types/sql-type.ts';
import type { Binder } from './binder.ts';
import { columnsOf, knownFields, listing, sortedRelations } from './information-schema.ts';
import type { Rows } from './plans.ts';

export function bindShow(binder: Binder, { subject, from, span }: ast.Show): Rows {
  const { catalog } = binder.context;
  const schemas = catalog.schemas().filter((schema) => schema.catalog !== catalog.temporary.catalog);
  switch (subject) {
    case 'tables': {
      const searched = from ? [catalog.schema(from.parts, from.span)] : catalog.searchPath([]);
      const names = [...new Set(searched)].flatMap(({ relations }) => relations.names()).sort();
      return listing(
        binder,
        columnsOf('name'),
        names.map((name) => ({ name })),
      );
    }
    case 'databases': {
      const names = [...new Set(schemas.map((schema) => schema.catalog))].sort();
      return listing(
        binder,
        columnsOf('database_name'),
        names.map((name) => ({ database_name: name })),
      );
    }
    case 'schemas': {
      const entries = schemas.map((schema) => ({
        database_name: schema.catalog,
        schema_name: schema.name,
        current: schema === catalog.current,
      }));
      return listing(binder, [...columnsOf('database_name schema_name'), ...columnsOf('current', BOOLEAN)], entries);
    }
    case 'allTables': {
      const entries = sortedRelations(binder).map((located) => {
        const columns = knownFields({ binder }, located, span);
        return {
          database: located.schema.catalog,
          schema: located.schema.name,
          name: located.relation.name,
          column_names: columns.map(({ name }) => name),
          column_types: columns.map(({ type }) => typeName(type)),
          temporary: located.schema === catalog.temporary,
        };
      });
      const lists = columnsOf('column_names column_types', listOf(VARCHAR));
      return listing(
        binder,
        [...columnsOf('database schema name'), ...lists, ...columnsOf('temporary', BOOLEAN)],
        entries,
      );
    }
  }
}
