import { bindError, foldName, suggestion } from '../../catalog/names.ts';
import type { Table } from '../../catalog/relation.ts';
import type { Span } from '../../errors.ts';
import { MemoryTable } from '../../sources/memory-table.ts';
import type * as ast from '../../sql/ast.ts';
import { canCast } from '../../types/coercion.ts';
import { type Field, typeName } from '../../types/sql-type.ts';
import { constant, type Expression } from '../expression.ts';
import type { Binder } from './binder.ts';
import { bareClause, type Clause } from './clause.ts';
import { bindExpression } from './expression.ts';
import { cast, firstRepeat } from './typing.ts';

/** A name, with its place in the SQL if it has one. */
export interface Named {
  readonly name: string;
  readonly span?: Span | undefined;
}

/** The places of some of a table's columns, each of which may be named once. */
export function columnIndexes(table: string, fields: readonly Field[], columns: readonly Named[]): number[] {
  const names = fields.map(({ name }) => name);
  const indexes = new Map(names.map((name, index) => [foldName(name), index]));
  const repeated = firstRepeat(columns.map(({ name }) => name));
  if (repeated !== undefined) {
    throw bindError(`Column "${repeated}" is named twice.`, columns.findLast(({ name }) => name === repeated)?.span);
  }
  return columns.map(({ name, span }) => {
    const index = indexes.get(foldName(name));
    if (index === undefined)
      throw bindError(`Table "${table}" has no column "${name}".${suggestion(name, names)}`, span);
    return index;
  });
}

/** A table that a statement writes. */
export class Target {
  readonly table: Table;
  readonly storage: MemoryTable;
  readonly fields: readonly Field[];
  /** Its catalog, schema and name. */
  readonly path: readonly string[];
  private readonly binder: Binder;

  constructor(binder: Binder, parts: readonly string[], span?: Span) {
    const { schema, relation } = binder.context.catalog.require(parts, span);
    if (relation.kind !== 'table' || !(relation.source instanceof MemoryTable)) {
      const kind = relation.kind === 'table' ? 'borrowed data' : `a ${relation.kind}`;
      throw bindError(`"${relation.name}" is ${kind}, and cannot be changed. Copy it with CREATE TABLE ... AS.`, span);
    }
    this.binder = binder;
    this.table = relation;
    this.storage = relation.source;
    this.fields = relation.source.columns;
    this.path = [schema.catalog, schema.name, relation.name];
  }

  indexesOf(columns: readonly Named[]): number[] {
    return columnIndexes(this.table.name, this.fields, columns);
  }

  /** A value that is written for a column, which may be DEFAULT. */
  bindValue(clause: Clause, index: number, node: ast.Expression): Expression {
    return node.kind === 'default' ? this.defaultOf(index, node.span) : bindExpression(clause, node);
  }

  defaultOf(index: number, span: Span | undefined): Expression {
    const node = this.table.rules?.defaults.get(index);
    if (!node) return constant(this.fields[index].type, null);
    const origin = span ?? { start: 0, end: 0 };
    return this.convert(index, bindExpression(bareClause({ binder: this.binder, origin }, 'DEFAULT'), node), span);
  }

  convert(index: number, value: Expression, span: Span | undefined): Expression {
    const { name, type } = this.fields[index];
    if (canCast(value.type, type, 'explicit')) return cast(this.binder, value, type, span);
    throw bindError(`Column "${name}" is ${typeName(type)}, and cannot take ${typeName(value.type)}.`, span);
  }
}
