import { NO_RULES } from '../../catalog/relation.ts';
import type * as ast from '../../sql/ast.ts';
import { BOOLEAN, listOf, typeName, VARCHAR } from '../../types/sql-type.ts';
import type { Binder } from './binder.ts';
import { bindNamedTable } from './from.ts';
import {
  columnsOf,
  defaultText,
  knownFields,
  listing,
  rulesOf,
  sortedRelations,
  yesOrNo,
} from './information-schema.ts';
import { fieldsOf, type Rows } from './plans.ts';
import { bindQuery } from './query.ts';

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

function describedBy(binder: Binder, target: ast.Query | ast.QualifiedName) {
  if (!('parts' in target)) return { fields: fieldsOf(bindQuery({ binder }, target)), rules: NO_RULES };
  const [table] = bindNamedTable({ binder }, { kind: 'table', name: target, alias: undefined, span: target.span }).scope
    .tables;
  const located = binder.context.catalog.find(target.parts);
  const fields = table.names.map((name, index) => ({ name, type: table.column(index).type }));
  return { fields, rules: located ? rulesOf(located) : NO_RULES };
}

export function bindDescribe(binder: Binder, { target }: ast.Describe): Rows {
  const { fields, rules } = describedBy(binder, target);
  const entries = fields.map(({ name, type }, index) => {
    const keys = rules.keys.filter(({ columns }) => columns.includes(index));
    return {
      column_name: name,
      column_type: typeName(type),
      null: yesOrNo(!rules.notNull.has(index)),
      key: keys.length === 0 ? undefined : keys.some(({ primary }) => primary) ? 'PRI' : 'UNI',
      default: defaultText(rules, index),
    };
  });
  return listing(binder, columnsOf('column_name column_type null key default extra'), entries);
}
