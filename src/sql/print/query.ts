import type { CommonTable, GroupingElement, Join, Query, QueryBody, Select, TableReference } from '../ast.ts';
import type { ExpressionPrinter } from './expression.ts';
import { quoteName, quoteParts, quoteString } from './names.ts';

/** A space, `prefix` and `text`; or nothing where there is no text. */
export function clause(prefix: string, text: string | undefined): string {
  return text ? ` ${prefix}${text}` : '';
}

/** A subquery, as it appears in the name of a column. */
export function printQuery(printer: ExpressionPrinter, query: Query): string {
  return printer.nested(() => {
    const tables = query.with?.tables.map((table) => printCommonTable(printer, table)).join(', ');
    return (
      (tables ? `WITH ${query.with?.recursive ? 'RECURSIVE ' : ''}${tables} ` : '') +
      printBody(printer, query.body) +
      clause('ORDER BY ', printer.order(query.orderBy)) +
      clause('LIMIT ', printer.optional(query.limit)) +
      clause('OFFSET ', printer.optional(query.offset))
    );
  });
}

function printCommonTable(printer: ExpressionPrinter, { name, columns, materialized, query }: CommonTable): string {
  const hint = materialized === undefined ? '' : `${materialized ? '' : 'NOT '}MATERIALIZED `;
  return `${quoteName(name)}${clause('', printNames(columns))} AS ${hint}(${printQuery(printer, query)})`;
}

function printNames(names: readonly string[]): string {
  return names.length > 0 ? `(${names.map(quoteName).join(', ')})` : '';
}

function printBody(printer: ExpressionPrinter, body: QueryBody): string {
  switch (body.kind) {
    case 'query':
      return `(${printQuery(printer, body)})`;
    case 'select':
      return printSelect(printer, body);
    case 'values':
      return `SELECT * FROM (VALUES ${body.rows.map((row) => `(${printer.list(row)})`).join(', ')}) AS valueslist`;
    case 'setOperation': {
      const operator = `${body.operator.toUpperCase()}${body.all ? ' ALL' : ''}${body.byName ? ' BY NAME' : ''}`;
      return body.operands.map((operand) => printBody(printer, operand)).join(` ${operator} `);
    }
  }
}

function printSelect(printer: ExpressionPrinter, select: Select): string {
  const { distinctOn, groupBy } = select;
  const distinct = distinctOn.length > 0 ? `DISTINCT ON (${printer.list(distinctOn)}) ` : 'DISTINCT ';
  const items = select.items.map(
    (item) => printer.print(item.expression) + clause('AS ', item.alias && quoteName(item.alias)),
  );
  const windows = select.windows.map(({ name, window }) => `${quoteName(name)} AS ${printer.window(window)}`);
  return (
    `SELECT ${select.distinct ? distinct : ''}${items.join(', ')}` +
    clause('FROM ', select.from.map((table) => printTable(printer, table)).join(' , ')) +
    clause('WHERE ', printer.optional(select.where)) +
    clause('GROUP BY ', groupBy === 'all' ? 'ALL' : groupBy && printGroupings(printer, groupBy)) +
    clause('HAVING ', printer.optional(select.having)) +
    clause('WINDOW ', windows.join(', ')) +
    clause('QUALIFY ', printer.optional(select.qualify))
  );
}

function printGroupings(printer: ExpressionPrinter, elements: readonly GroupingElement[]): string {
  const print = (element: GroupingElement) => {
    if (element.kind === 'keys')
      return element.keys.length === 1 ? printer.list(element.keys) : `(${printer.list(element.keys)})`;
    const keyword = element.kind === 'groupingSets' ? 'GROUPING SETS' : element.kind.toUpperCase();
    return `${keyword} (${printGroupings(printer, element.elements)})`;
  };
  return printer.nested(() => elements.map(print).join(', '));
}

function printTable(printer: ExpressionPrinter, table: TableReference): string {
  if (table.kind === 'join') return printer.nested(() => printJoin(printer, table));
  if (table.kind === 'sampled')
    return `${printTable(printer, table.table)} TABLESAMPLE (${printer.print(table.sample.size)} ${table.sample.unit.toUpperCase()})`;
  if (table.kind === 'description') return `(${table.form.toUpperCase()} ...)`;
  const alias = clause('AS ', table.alias && quoteName(table.alias.name) + printNames(table.alias.columns));
  switch (table.kind) {
    case 'table':
      return quoteParts(table.name.parts) + alias;
    case 'file':
      return quoteString(table.path) + alias;
    case 'function': {
      const ordinality = table.withOrdinality ? ' WITH ORDINALITY' : '';
      return `${quoteName(table.name)}(${printer.arguments(table)})${ordinality}${alias}`;
    }
    case 'pivot':
    case 'unpivot':
      return `(${table.kind.toUpperCase()} ...)${alias}`;
    case 'derived':
      return `(${printQuery(printer, table.query)})${alias}`;
  }
}

function printJoin(printer: ExpressionPrinter, { type, asof, left, right, condition }: Join): string {
  const keywords = `${condition?.kind === 'natural' ? 'NATURAL ' : ''}${asof ? 'ASOF ' : ''}${type.toUpperCase()} JOIN`;
  const tables = `${printTable(printer, left)} ${keywords} ${printTable(printer, right)}`;
  if (condition?.kind === 'on') return `(${tables} ON (${printer.print(condition.expression)}))`;
  if (condition?.kind === 'using') return `(${tables} USING ${printNames(condition.columns.map(({ name }) => name))})`;
  return `(${tables})`;
}
