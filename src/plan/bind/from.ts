import { basename } from 'node:path';
import type { Located } from '../../catalog/catalog.ts';
import { bindError } from '../../catalog/names.ts';
import type { View } from '../../catalog/relation.ts';
import { MorselError, type Span } from '../../errors.ts';
import { counted } from '../../quantities.ts';
import { shownPath } from '../../sources/files/urls.ts';
import type { TableSource } from '../../sources/table-source.ts';
import type * as ast from '../../sql/ast.ts';
import type { MaterializedView } from '../../views/view.ts';
import type { Column } from '../expression.ts';
import type { Plan } from '../logical.ts';
import type { Binder } from './binder.ts';
import { type Environment, located } from './clause.ts';
import { commonTablesIn, findCommonTable } from './common-tables.ts';
import { bindDescription } from './describe.ts';
import { declaredRows } from './files.ts';
import { informationSchema } from './information-schema.ts';
import { bindJoin, crossJoin } from './joins.ts';
import { bindPivot, bindUnpivot } from './pivot.ts';
import { columnsOnDemand, ONE_ROW, type Rows } from './plans.ts';
import { bindQuery } from './query.ts';
import { sampled } from './sample.ts';
import { Scope, ScopeTable } from './scope.ts';
import { bindTableFunction } from './table-functions.ts';

export interface From {
  readonly plan: Plan;
  readonly scope: Scope;
}

/** Anything that FROM can read, before it is given a name. */
export interface Readable {
  readonly plan: Plan;
  readonly names: readonly string[];
  column(index: number): Column;
}

export const readRows = ({ plan, names, sources }: Rows): Readable => ({
  plan,
  names,
  column: (index) => sources[index],
});

export function readSource(binder: Binder, source: TableSource): Readable {
  const { columns, indexes, column } = columnsOnDemand(binder, source.columns);
  return { plan: { kind: 'scan', source, columns, indexes }, names: source.columns.map(({ name }) => name), column };
}

export const allRows = ({ plan, names, column }: Readable): Rows => ({
  plan,
  names,
  sources: names.map((_, index) => column(index)),
});

export function nameTable({ plan, names, column }: Readable, path: readonly string[], alias?: ast.TableAlias): From {
  if (alias && alias.columns.length > names.length) {
    const columns = counted(names.length, 'column');
    const cause = `"${alias.name}" has ${columns}, and ${alias.columns.length} names are given.`;
    throw bindError(cause, alias.span);
  }
  const aliased = alias?.columns.length ? names.map((name, at) => alias.columns[at] ?? name) : names;
  const table = new ScopeTable(alias ? [alias.name] : path, aliased, column);
  table.plan = plan;
  return { plan, scope: new Scope([table]) };
}

export function bindFrom(outer: Environment, references: readonly ast.TableReference[]): From {
  if (references.length === 0) return { plan: ONE_ROW, scope: new Scope([]) };
  const { binder } = outer;
  const environment = outer.namesUnseen ? { ...outer, namesUnseen: false } : outer;
  const { depth } = binder;
  let unnamed = 0;
  const nextName = () => `unnamed_subquery${++unnamed > 1 ? unnamed : ''}`;
  const bindReference = (within: Environment, node: ast.TableReference): From => {
    // A chain of joins leans left, and is walked in a loop.
    const joins: ast.Join[] = [];
    let first = node;
    for (; first.kind === 'join'; first = first.left) joins.push(first);
    binder.descend(2 * joins.length + 2, node.span);
    return joins.reduceRight(
      (left, join) => bindJoin(within, join, left, (lateral) => bindReference(lateral, join.right)),
      bindTable(within, first, nextName),
    );
  };
  let from = bindReference(environment, references[0]);
  for (const node of references.slice(1))
    from = crossJoin(environment, from, (lateral) => bindReference(lateral, node));
  binder.depth = depth;
  return from;
}

function bindTable(
  environment: Environment,
  node: Exclude<ast.TableReference, ast.Join>,
  nextName: () => string,
): From {
  switch (node.kind) {
    case 'table':
      return bindNamedTable(environment, node);
    case 'file':
      return bindFile(environment, node.path, node);
    case 'function':
      return nameTable(bindTableFunction(environment, node), [node.name], node.alias);
    case 'sampled':
      return sampled(environment, bindFrom(environment, [node.table]), node.sample);
    case 'pivot':
      return nameTable(readRows(bindPivot(environment, node)), [nextName()], node.alias);
    case 'unpivot':
      return nameTable(readRows(bindUnpivot(environment, node)), [nextName()], node.alias);
    case 'description':
      return nameTable(readRows(bindDescription(environment, node)), [nextName()]);
    case 'derived':
      return nameTable(readRows(bindQuery(environment, node.query)), node.alias ? [] : [nextName()], node.alias);
  }
}

function bindFile({ binder }: Environment, path: string, node: ast.FileTable | ast.NamedTable): From {
  const source = located(node.span, () => binder.file({ format: undefined, paths: [path], options: {} }));
  return nameTable(readSource(binder, source), [basename(shownPath(path)).split('.')[0]], node.alias);
}

const FILE_NAME = /\.(csv|tsv|parquet|json|jsonl|ndjson|arrow)(\.(gz|zst))?$/i;

export function bindNamedTable(environment: Environment, node: ast.NamedTable): From {
  const { binder, home } = environment;
  const { catalog } = binder.context;
  const { parts, span } = node.name;
  const common = parts.length === 1 ? findCommonTable(environment, parts[0]) : undefined;
  if (common) {
    const { id, fields } = common.read();
    const { columns, indexes, column } = columnsOnDemand(binder, fields);
    const names = fields.map(({ name }) => name);
    return nameTable({ plan: { kind: 'sharedScan', id, columns, indexes }, names, column }, parts, node.alias);
  }
  let found = catalog.find(parts, home);
  if (!found) {
    const described = informationSchema(environment, node.name);
    if (described) binder.refuseIfConfined('Reading the catalog', span);
    if (described) return nameTable(readRows(described), parts, node.alias);
    if (FILE_NAME.test(parts.join('.'))) return bindFile(environment, parts.join('.'), node);
    const others = commonTablesIn(environment).map(({ name }) => name);
    found = catalog.require(parts, span, home, others);
  }
  const { schema, relation } = found;
  return nameTable(readRelation(environment, found, span), [schema.catalog, schema.name, relation.name], node.alias);
}

export function readMaterialized(binder: Binder, view: MaterializedView, name: string): Rows {
  binder.materialized.set(view, name);
  return { ...view.read(binder.context.plan), names: view.names };
}

export function readRelation(environment: Environment, found: Located, span: Span): Readable {
  environment.binder.openRelations++;
  try {
    return readDefinition(environment, found, span);
  } finally {
    environment.binder.openRelations--;
  }
}

function readDefinition(environment: Environment, { schema, relation }: Located, span: Span): Readable {
  const { binder, views = [], origin = span } = environment;
  if (relation.kind === 'table') return readSource(binder, relation.source);
  if (relation.kind === 'file') binder.registered.add(relation.file);
  if (relation.kind === 'file' && relation.columns)
    return readRows(declaredRows(binder, relation.file, relation.columns, span));
  if (relation.kind === 'file')
    return readSource(
      binder,
      located(span, () => binder.file(relation.file)),
    );
  if (relation.materialized) return readRows(readMaterialized(binder, relation.materialized, relation.name));
  if (views.includes(relation)) throw bindError(`View "${relation.name}" reads itself.`, span);
  try {
    const inside = { binder, origin, home: schema, views: [...views, relation] };
    return readRows(withAliases(bindQuery(inside, relation.query), relation, span));
  } catch (error) {
    if (!(error instanceof MorselError) || views.length > 0) throw error;
    throw new MorselError(error.code, `In view "${relation.name}": ${error.message}`, { span, detail: error.detail });
  }
}

/** The rows of a view or a new table, under the names that its definition gives. */
export function withAliases(rows: Rows, { aliases }: Pick<View, 'aliases'>, span: Span): Rows {
  if (aliases.length > rows.names.length) {
    throw bindError(
      `The query has ${counted(rows.names.length, 'column')}, and ${aliases.length} names are given.`,
      span,
    );
  }
  return { ...rows, names: rows.names.map((name, at) => aliases[at] ?? name) };
}
