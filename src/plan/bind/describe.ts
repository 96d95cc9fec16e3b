import { NO_RULES, type TableRules } from '../../catalog/relation.ts';
import type * as ast from '../../sql/ast.ts';
import { selectOf } from '../../sql/grammar/nodes.ts';
import { quoteString } from '../../sql/print/names.ts';
import { template } from '../../sql/rewrite.ts';
import { isNumeric, type SqlType, typeName } from '../../types/sql-type.ts';
import type { Column } from '../expression.ts';
import type { Plan } from '../logical.ts';
import type { Binder } from './binder.ts';
import type { Environment } from './clause.ts';
import { bindNamedTable, nameTable, readRows } from './from.ts';
import { columnsOf, defaultText, listing, rulesOf, yesOrNo } from './information-schema.ts';
import type { Rows } from './plans.ts';
import { bindQuery } from './query.ts';
import { selectFrom } from './select.ts';

type Target = ast.Query | ast.QualifiedName;

function rowsOf(environment: Environment, target: Target): Rows {
  if (!('parts' in target)) return bindQuery(environment, target);
  const { plan, scope } = bindNamedTable(environment, {
    kind: 'table',
    name: target,
    alias: undefined,
    span: target.span,
  });
  const [{ names, column }] = scope.tables;
  return { plan, names, sources: names.map((_, index) => column(index)) };
}

/** The rules of the table whose column this is, where the plan only picks from that table's rows. */
function originOf(binder: Binder, plan: Plan, column: Column): { rules: TableRules; index: number } {
  if (plan.kind === 'filter' || plan.kind === 'sort' || plan.kind === 'limit')
    return originOf(binder, plan.input, column);
  if (plan.kind === 'project') {
    const expression = plan.outputs.find((output) => output.column === column)?.expression;
    if (expression?.kind === 'column') return originOf(binder, plan.input, expression.column);
  }
  if (plan.kind === 'scan') {
    const located = binder.context.catalog
      .relations()
      .find(({ relation }) => relation.kind === 'table' && relation.source === plan.source);
    if (located) return { rules: rulesOf(located), index: plan.indexes[plan.columns.indexOf(column)] };
  }
  return { rules: NO_RULES, index: 0 };
}

export function bindDescribe(environment: Environment, target: Target): Rows {
  const { binder } = environment;
  const { plan, names, sources } = rowsOf(environment, target);
  const entries = sources.map((column, at) => {
    const { rules, index } = originOf(binder, plan, column);
    const keys = rules.keys.filter(({ columns }) => columns.includes(index));
    return {
      column_name: names[at],
      column_type: typeName(column.type),
      null: yesOrNo(!rules.notNull.has(index)),
      key: keys.length === 0 ? undefined : keys.some(({ primary }) => primary) ? 'PRI' : 'UNI',
      default: defaultText(rules, index),
    };
  });
  return listing(binder, columnsOf('column_name column_type null key default extra'), entries);
}

const isTime = ({ id }: SqlType): boolean => id === 'DATE' || id.startsWith('TIME');

/** The SQL for each figure of a column. */
function figuresOf(column: string, name: string, type: SqlType): Record<string, string> {
  const asText = (sql: string, applies = true) => `${applies ? sql : 'NULL'}::VARCHAR`;
  const isOrdinal = isNumeric(type) || isTime(type);
  const quartile = (fraction: number) => asText(`approx_quantile(${column}, ${fraction})`, isOrdinal);
  return {
    column_name: quoteString(name),
    column_type: quoteString(typeName(type)),
    min: asText(`min(${column})`),
    max: asText(`max(${column})`),
    approx_unique: `approx_count_distinct(${column})`,
    avg: asText(`avg(${column})`, isOrdinal),
    std: asText(`stddev(${column})`, isNumeric(type)),
    q25: quartile(0.25),
    q50: quartile(0.5),
    q75: quartile(0.75),
    count: 'count(*)',
    null_percentage: `(100 - 100 * count(${column}) / nullif(count(*), 0))::DECIMAL(9, 2)`,
  };
}

function bindSummarize(environment: Environment, target: Target): Rows {
  const { span } = target;
  const rows = rowsOf(environment, target);
  const names = rows.names.map((_, at) => `c${at}`);
  const figures = names.map((column, at) => figuresOf(column, rows.names[at], rows.sources[at].type));
  const items = Object.keys(figures[0]).map((alias) => {
    const sql = `unnest([${figures.map((own) => own[alias]).join(', ')}])`;
    return { expression: template(sql, span), alias, span };
  });
  return selectFrom(environment, nameTable(readRows({ ...rows, names }), ['summarized']), selectOf(items, span));
}

export const bindDescription = (environment: Environment, { form, target }: ast.Description): Rows =>
  (form === 'describe' ? bindDescribe : bindSummarize)(environment, target);
