import { materializedOf } from '../../catalog/catalog.ts';
import { bindError, distinctNames } from '../../catalog/names.ts';
import type * as ast from '../../sql/ast.ts';
import { MaterializedView } from '../../views/view.ts';
import type { Binder } from './binder.ts';
import type { BoundChange } from './bound.ts';
import { unsupported } from './clause.ts';
import { change, lastPart, NO_CHANGE, refuseParameters, schemaFor } from './definitions.ts';
import { readMaterialized, withAliases } from './from.ts';
import type { Rows } from './plans.ts';
import { bindQuery } from './query.ts';

function bindDefinition(binder: Binder, node: ast.CreateView): { rows: Rows; view: MaterializedView } {
  const { catalog, plan, newTable } = binder.context;
  const home = node.temporary ? catalog.temporary : catalog.schema(node.name.parts.slice(0, -1), node.name.span);
  const rows = withAliases(bindQuery({ binder, home }, node.query), node, node.name.span);
  refuseParameters(binder, 'a view', node.query);
  if (binder.hasProbed) {
    const problem = 'A materialized view whose columns or functions depend on its rows is not supported';
    throw unsupported(
      `${problem}. List the values of a PIVOT with IN, and give formats as constants.`,
      node.query.span,
    );
  }
  const { requests, registered } = binder;
  const definition = { name: lastPart(node.name), rows, names: distinctNames(rows.names), requests, registered };
  const view = new MaterializedView(definition, plan, (name, fields) => newTable(name, fields, { isSteady: true }));
  return { rows, view };
}

export function bindCreateMaterialized(binder: Binder, node: ast.CreateView): BoundChange {
  const { catalog } = binder.context;
  const schema = schemaFor(catalog, node);
  if (!schema) return NO_CHANGE;
  const { query, aliases, text } = node;
  const name = lastPart(node.name);
  const { view } = bindDefinition(binder, node);
  const old = schema.relations.get(name);
  if (old && materializedOf(old)?.tables.some((table) => view.sources.has(table))) {
    throw bindError(`View "${name}" reads itself.`, node.name.span);
  }
  if (old) catalog.refuseIfRead(old, node.name.span);
  const define = () => {
    catalog.define(schema, { kind: 'view', name, query, aliases, text, materialized: view });
    view.countAsFollower(1);
  };
  return { ...change(define), upkeep: { action: 'fill', view } };
}

function requireMaterialized({ context: { catalog } }: Binder, { parts, span }: ast.QualifiedName): MaterializedView {
  const { relation } = catalog.require(parts, span);
  const view = materializedOf(relation);
  if (!view) throw bindError(`"${relation.name}" is not a materialized view, and needs no REFRESH.`, span);
  return view;
}

export function bindRefresh(binder: Binder, { name }: ast.Refresh): BoundChange {
  return { ...NO_CHANGE, upkeep: { action: 'refresh', view: requireMaterialized(binder, name) } };
}

/** For EXPLAIN of a statement that makes or refreshes a materialized view: the rows of that view. */
export function rowsKeptBy(binder: Binder, node: ast.StatementBody): Rows | undefined {
  if (node.kind === 'refresh') {
    return readMaterialized(binder, requireMaterialized(binder, node.name), lastPart(node.name));
  }
  if (node.kind !== 'createView' || !node.materialized) return undefined;
  const { rows, view } = bindDefinition(binder, node);
  binder.materialized.set(view, lastPart(node.name));
  return rows;
}
