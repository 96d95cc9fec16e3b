import { bindError, distinctNames } from '../../catalog/names.ts';
import { positionsOf } from '../../sinks/options.ts';
import { targetOf, type WriteRequest } from '../../sinks/target.ts';
import type * as ast from '../../sql/ast.ts';
import { VARCHAR } from '../../types/sql-type.ts';
import { constant, reference } from '../expression.ts';
import type { Binder } from './binder.ts';
import type { BoundCopy } from './bound.ts';
import { bareClause, located } from './clause.ts';
import { allRows, bindNamedTable } from './from.ts';
import { bindOption, bindOptions } from './options.ts';
import { evaluate, fieldsOf, type Rows } from './plans.ts';
import { bindQuery } from './query.ts';
import { call } from './typing.ts';

function copiedRows(binder: Binder, { target, columns, span }: ast.Copy): Rows {
  if (!('parts' in target)) return bindQuery({ binder }, target);
  const { plan, scope } = bindNamedTable({ binder }, { kind: 'table', name: target, alias: undefined, span });
  const [table] = scope.tables;
  const listed = columns.map(({ name }) => name);
  const positions = located(span, () => positionsOf(listed.length > 0 ? listed : table.names, table.names, 'COPY'));
  const names = positions.map((position) => table.names[position]);
  return allRows({ plan, names, column: (index) => table.column(positions[index]) });
}

export function bindWriting(binder: Binder, rows: Rows, request: WriteRequest): BoundCopy {
  const fields = fieldsOf({ ...rows, names: distinctNames(rows.names) });
  const target = targetOf(request, fields);
  const stored = target.stored.map((column) => {
    const pattern = target.format.patternFor?.(fields[column]);
    const value = reference(rows.sources[column]);
    return pattern === undefined ? value : call(binder, 'strftime', [value, constant(VARCHAR, pattern)]);
  });
  const keys = target.partitioning?.columns.map((column) => reference(rows.sources[column])) ?? [];
  return { kind: 'copy', target, branch: evaluate(binder, rows, [...stored, ...keys]) };
}

export function bindCopyTo(binder: Binder, node: ast.Copy): BoundCopy {
  const rows = copiedRows(binder, node);
  const clause = bareClause({ binder }, 'COPY');
  const path = bindOption(clause, node.path);
  if (typeof path !== 'string') throw bindError('COPY takes one path, as a string.', node.path.span);
  const options = bindOptions(clause, node.options);
  return located(node.span, () => bindWriting(binder, rows, { path, options }));
}
