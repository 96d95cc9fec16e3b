import type { Located } from '../../catalog/catalog.ts';
import { bindError, distinctNames, foldName, sameName, suggestion } from '../../catalog/names.ts';
import { NO_RULES, type TableRules, type UniqueKey } from '../../catalog/relation.ts';
import { MorselError, type Span } from '../../errors.ts';
import { maskUrls } from '../../sources/files/urls.ts';
import type * as ast from '../../sql/ast.ts';
import { ExpressionPrinter } from '../../sql/print/expression.ts';
import {
  BIGINT,
  BOOLEAN,
  type Field,
  INTEGER,
  isIntegral,
  rangeOf,
  type SqlType,
  typeName,
  VARCHAR,
} from '../../types/sql-type.ts';
import { constant, type Expression } from '../expression.ts';
import type { Binder } from './binder.ts';
import type { Environment } from './clause.ts';
import { allRows, readRelation } from './from.ts';
import { fieldsOf, newColumns, type Rows } from './plans.ts';
import { call, cast } from './typing.ts';

type Cell = string | number | boolean | readonly string[] | undefined;
/** A missing column is NULL. */
export type Entry = Readonly<Record<string, Cell>>;

/** Columns of one type, by their names with spaces between them. */
export const columnsOf = (names: string, type: SqlType = VARCHAR): Field[] =>
  names.split(' ').map((name) => ({ name, type }));

function cellValue(binder: Binder, cell: Cell, type: SqlType): Expression {
  if (typeof cell !== 'object') return constant(type, typeof cell === 'number' ? BigInt(cell) : (cell ?? null));
  const elements = cell.map((element) => constant(VARCHAR, element));
  return cast(binder, call(binder, 'list_value', elements), type);
}

export function listing(binder: Binder, fields: readonly Field[], entries: readonly Entry[]): Rows {
  const columns = newColumns(binder, fields);
  const rows = entries.map((entry) => fields.map(({ name, type }) => cellValue(binder, entry[name], type)));
  return { plan: { kind: 'values', columns, rows }, sources: columns, names: fields.map(({ name }) => name) };
}

export const rulesOf = ({ relation }: Located): TableRules => (relation.kind === 'table' && relation.rules) || NO_RULES;
export const yesOrNo = (condition: boolean): string => (condition ? 'YES' : 'NO');

export function defaultText({ defaults }: TableRules, index: number): string | undefined {
  const node = defaults.get(index);
  return node && new ExpressionPrinter(undefined).print(node);
}

/** A view that no longer binds, or a file that has gone, is listed with no columns. */
export function knownFields(environment: Environment, located: Located, span: Span): readonly Field[] {
  const { binder } = environment;
  const { depth } = binder;
  try {
    const rows = allRows(readRelation(environment, located, span));
    return fieldsOf({ ...rows, names: distinctNames(rows.names) });
  } catch (error) {
    if (!(error instanceof MorselError) || error.code === 'INTERNAL') throw error;
    binder.depth = depth;
    return [];
  }
}

export const byText = (a: string, b: string): number => (a < b ? -1 : Number(a > b));

export function sortedRelations({ context }: Binder): Located[] {
  const key = ({ schema, relation }: Located) => [schema.catalog, schema.name, relation.name].join('\0');
  return context.catalog.relations().sort((a, b) => byText(key(a), key(b)));
}

const tableEntry = ({ schema, relation }: Located): Entry => ({
  table_catalog: schema.catalog,
  table_schema: schema.name,
  table_name: relation.name,
});

function precisionEntry(type: SqlType): Entry {
  if (type.id === 'DECIMAL') {
    return { numeric_precision: type.precision, numeric_precision_radix: 10, numeric_scale: type.scale };
  }
  const signedBits = isIntegral(type) && rangeOf(type).min < 0n ? rangeOf(type).max.toString(2).length + 1 : undefined;
  const bits = type.id === 'FLOAT' ? 24 : type.id === 'DOUBLE' ? 53 : signedBits;
  return bits === undefined ? {} : { numeric_precision: bits, numeric_precision_radix: 2, numeric_scale: 0 };
}

function keyEntries(located: Located, describe: (key: UniqueKey, names: string[]) => Entry[]): Entry[] {
  const { schema, relation } = located;
  if (relation.kind !== 'table') return [];
  return rulesOf(located).keys.flatMap((key) => {
    const names = key.columns.map((index) => relation.source.columns[index].name);
    const constraint = {
      constraint_catalog: schema.catalog,
      constraint_schema: schema.name,
      constraint_name: [relation.name, ...names.map(foldName), key.primary ? 'pkey' : 'key'].join('_'),
    };
    return describe(key, names).map((entry) => ({ ...constraint, ...entry }));
  });
}

interface RelationListing {
  readonly fields: readonly Field[];
  entries(located: Located, environment: Environment, span: Span): Entry[];
}

const TABLE = 'table_catalog table_schema table_name';
const CONSTRAINT = `constraint_catalog constraint_schema constraint_name ${TABLE}`;

const RELATION_LISTINGS: Readonly<Record<string, RelationListing>> = {
  tables: {
    fields: [
      ...columnsOf(`${TABLE} table_type self_referencing_column_name reference_generation user_defined_type_catalog`),
      ...columnsOf('user_defined_type_schema user_defined_type_name is_insertable_into is_typed commit_action'),
      ...columnsOf('TABLE_COMMENT'),
    ],
    entries({ schema, relation }, { binder }) {
      const isTable = relation.kind === 'table';
      const isTemporary = isTable && schema === binder.context.catalog.temporary;
      const type = isTemporary ? 'LOCAL TEMPORARY' : isTable ? 'BASE TABLE' : 'VIEW';
      const action = isTemporary ? 'PRESERVE' : undefined;
      return [{ table_type: type, is_insertable_into: yesOrNo(isTable), is_typed: 'NO', commit_action: action }];
    },
  },
  columns: {
    fields: [
      ...columnsOf(`${TABLE} column_name`),
      ...columnsOf('ordinal_position', INTEGER),
      ...columnsOf('column_default is_nullable data_type'),
      ...columnsOf('character_maximum_length character_octet_length numeric_precision', INTEGER),
      ...columnsOf('numeric_precision_radix numeric_scale datetime_precision', INTEGER),
      ...columnsOf('interval_type'),
      ...columnsOf('interval_precision', INTEGER),
      ...columnsOf('character_set_catalog character_set_schema character_set_name collation_catalog collation_schema'),
      ...columnsOf('collation_name domain_catalog domain_schema domain_name udt_catalog udt_schema udt_name'),
      ...columnsOf('scope_catalog scope_schema scope_name'),
      ...columnsOf('maximum_cardinality', BIGINT),
      ...columnsOf('dtd_identifier'),
      ...columnsOf('is_self_referencing is_identity', BOOLEAN),
      ...columnsOf('identity_generation identity_start identity_increment identity_maximum identity_minimum'),
      ...columnsOf('identity_cycle', BOOLEAN),
      ...columnsOf('is_generated generation_expression'),
      ...columnsOf('is_updatable', BOOLEAN),
      ...columnsOf('COLUMN_COMMENT'),
    ],
    entries: (located, environment, span) =>
      knownFields(environment, located, span).map(({ name, type }, index) => ({
        column_name: name,
        ordinal_position: index + 1,
        column_default: defaultText(rulesOf(located), index),
        is_nullable: yesOrNo(!rulesOf(located).notNull.has(index)),
        data_type: typeName(type),
        is_generated: 'NEVER',
        ...precisionEntry(type),
      })),
  },
  views: {
    fields: columnsOf(`${TABLE} view_definition check_option is_updatable is_insertable_into`),
    entries: ({ relation }) =>
      relation.kind === 'view'
        ? [
            {
              view_definition: maskUrls(relation.text),
              check_option: 'NONE',
              is_updatable: 'NO',
              is_insertable_into: 'NO',
            },
          ]
        : [],
  },
  table_constraints: {
    fields: columnsOf(`${CONSTRAINT} constraint_type is_deferrable initially_deferred enforced nulls_distinct`),
    entries: (located) =>
      keyEntries(located, ({ primary }) => [
        {
          constraint_type: primary ? 'PRIMARY KEY' : 'UNIQUE',
          is_deferrable: 'NO',
          initially_deferred: 'NO',
          enforced: 'YES',
          nulls_distinct: 'YES',
        },
      ]),
  },
  key_column_usage: {
    fields: [
      ...columnsOf(`${CONSTRAINT} column_name`),
      ...columnsOf('ordinal_position position_in_unique_constraint', BIGINT),
    ],
    entries: (located) =>
      keyEntries(located, (_, names) => names.map((name, at) => ({ column_name: name, ordinal_position: at + 1 }))),
  },
};

const SCHEMATA = [
  ...columnsOf('catalog_name schema_name schema_owner default_character_set_catalog default_character_set_schema'),
  ...columnsOf('default_character_set_name sql_path'),
];

/** The rows of a table of `information_schema`, or undefined for a name outside that schema. */
export function informationSchema(environment: Environment, { parts, span }: ast.QualifiedName): Rows | undefined {
  if (parts.length < 2 || !sameName(parts[parts.length - 2], 'information_schema')) return undefined;
  const { binder } = environment;
  const name = foldName(parts[parts.length - 1]);
  if (name === 'schemata') {
    const entries = binder.context.catalog
      .schemas()
      .map((schema) => ({ catalog_name: schema.catalog, schema_name: schema.name }));
    return listing(binder, SCHEMATA, entries);
  }
  if (!Object.hasOwn(RELATION_LISTINGS, name)) {
    const hint = suggestion(name, ['schemata', ...Object.keys(RELATION_LISTINGS)]);
    throw bindError(`information_schema has no table "${name}".${hint}`, span);
  }
  const { fields, entries } = RELATION_LISTINGS[name];
  const all = sortedRelations(binder).flatMap((located) =>
    entries(located, environment, span).map((entry) => ({ ...tableEntry(located), ...entry })),
  );
  return listing(binder, fields, all);
}
