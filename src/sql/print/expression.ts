import type {
  CallExpression,
  CaseExpression,
  ComparisonOperator,
  Expression,
  FrameBound,
  OrderItem,
  QuantifiedExpression,
  StarExpression,
  WindowFrame,
  WindowSpecification,
} from '../ast.ts';
import { printType, quoteName, quoteParts, quoteString } from './names.ts';
import { clause, printQuery } from './query.ts';

/** Parts nested more deeply print as `...`, so that no chain is too long to name. */
const maxDepth = 200;

/** A longer CASE operand is not repeated in each arm, which nested ones would do exponentially often. */
const maxRepeatedLength = 200;

const opposites: Record<ComparisonOperator, string> = {
  '=': '!=',
  '<>': '=',
  '<': '>=',
  '<=': '>',
  '>': '<=',
  '>=': '<',
};
const operatorSymbols = new Map([
  ['json_extract', '->'],
  ['json_extract_string', '->>'],
  ['abs', '@'],
]);
const exclusions = { noOthers: '', currentRow: 'CURRENT ROW', group: 'GROUP', ties: 'TIES' };

/** Writes out what a window takes from a named one. */
export type WindowCompleter = (window: WindowSpecification) => WindowSpecification;

/** Writes expressions as DuckDB does when it names a column after one. */
export class ExpressionPrinter {
  private readonly usedLiterals: Set<number> | undefined;
  private readonly completeWindow: WindowCompleter;
  private depth = 0;

  constructor(usedLiterals: Set<number> | undefined, completeWindow: WindowCompleter = (window) => window) {
    this.completeWindow = completeWindow;
    this.usedLiterals = usedLiterals;
  }

  print(expression: Expression): string {
    return this.nested(() => this.node(expression));
  }

  nested(print: () => string): string {
    if (this.depth >= maxDepth) return '...';
    this.depth++;
    const text = print();
    this.depth--;
    return text;
  }

  list(expressions: readonly Expression[], separator = ', '): string {
    return expressions.map((expression) => this.print(expression)).join(separator);
  }

  optional(expression: Expression | undefined): string {
    return expression ? this.print(expression) : '';
  }

  arguments({ arguments: values, named }: Pick<CallExpression, 'arguments' | 'named'>): string {
    const positional = values.map((value) => this.print(value));
    return [...positional, ...named.map(({ name, value }) => `${quoteName(name)} := ${this.print(value)}`)].join(', ');
  }

  order(items: readonly OrderItem[] = []): string {
    const modifiers = ({ direction, nulls }: OrderItem) => clause('', direction) + clause('NULLS ', nulls);
    return items.map((item) => this.print(item.expression) + modifiers(item).toUpperCase()).join(', ');
  }

  window({ base, partitionBy, orderBy, frame }: WindowSpecification): string {
    const clauses = clause('PARTITION BY ', this.list(partitionBy)) + clause('ORDER BY ', this.order(orderBy));
    return `(${(clause('', base && quoteName(base.name)) + clauses + clause('', frame && this.frame(frame))).trim()})`;
  }

  private node(node: Expression): string {
    switch (node.kind) {
      case 'literal':
        if (node.index !== undefined) this.usedLiterals?.add(node.index);
        return node.type === 'string' ? quoteString(node.value) : node.value;
      case 'constant':
        return node.value === null ? 'NULL' : String(node.value);
      case 'parameter':
        return `$${node.id}`;
      case 'column':
        return quoteParts(node.parts);
      case 'star':
        return this.star(node);
      case 'columns':
        return `${node.unpacked ? '*' : ''}COLUMNS(${this.print(node.source)})`;
      case 'lambda':
        return `(lambda ${node.parameters.map(quoteName).join(', ')}: ${this.print(node.body)})`;
      case 'default':
        return 'DEFAULT';
      case 'call':
        return this.call(node);
      case 'and':
      case 'or':
        return `(${this.list(node.operands, ` ${node.kind.toUpperCase()} `)})`;
      case 'not':
        return negate(true, this.print(node.operand));
      case 'comparison':
        return `(${this.print(node.left)} ${comparison(node.operator)} ${this.print(node.right)})`;
      case 'is': {
        const operand = this.print(node.operand);
        if (node.value === null) return `(${operand} IS ${node.negated ? 'NOT ' : ''}NULL)`;
        return `(CAST(${operand} AS BOOLEAN) IS ${node.negated ? '' : 'NOT '}DISTINCT FROM ${node.value})`;
      }
      case 'between':
        return negate(
          node.negated,
          `(${this.print(node.operand)} BETWEEN ${this.list([node.low, node.high], ' AND ')})`,
        );
      case 'in':
        return negate(node.negated, `(${this.print(node.operand)} IN (${this.list(node.items)}))`);
      case 'quantified':
        return this.quantified(node);
      case 'case':
        return this.case(node);
      case 'cast':
        return `${node.isTry ? 'TRY_' : ''}CAST(${this.print(node.operand)} AS ${printType(node.type)})`;
      case 'subquery':
        return `${node.form === 'scalar' ? '' : node.form.toUpperCase()}(${printQuery(this, node.query)})`;
    }
  }

  private star({ qualifier, exclude, replace, rename }: StarExpression): string {
    const group = (keyword: string, items: string[]) => (items.length > 0 ? ` ${keyword} (${items.join(', ')})` : '');
    const excluded = exclude.map(({ parts }) => quoteParts(parts));
    const replaced = replace.map(({ column, expression }) => `${this.print(expression)} AS ${quoteName(column.name)}`);
    const renamed = rename.map(({ column, name }) => `${quoteParts(column.parts)} AS ${quoteName(name)}`);
    const star = qualifier.length > 0 ? `${quoteParts(qualifier)}.*` : '*';
    return star + group('EXCLUDE', excluded) + group('REPLACE', replaced) + group('RENAME', renamed);
  }

  private quantified({ operand, operator, quantifier, source }: QuantifiedExpression): string {
    const rows = source.kind === 'query' ? printQuery(this, source) : `SELECT unnest(${this.print(source)})`;
    const symbol = quantifier === 'all' ? opposites[operator] : comparison(operator);
    return negate(quantifier === 'all', `(${this.print(operand)} ${symbol} ANY(${rows}))`);
  }

  private case({ operand, arms, otherwise }: CaseExpression): string {
    const subject = this.optional(operand);
    const repeats = operand !== undefined && subject.length <= maxRepeatedLength;
    const branches = arms.map(({ when, result }) => {
      const condition = repeats ? `(${subject} = ${this.print(when)})` : this.print(when);
      return ` WHEN (${condition}) THEN (${this.print(result)})`;
    });
    return `CASE ${repeats ? '' : subject}${branches.join('')} ELSE ${this.optional(otherwise) || 'NULL'} END`;
  }

  private call(node: CallExpression): string {
    const [first, second, ...rest] = node.arguments;
    switch (node.spelling) {
      case 'operator':
        return this.operator(node);
      case 'subscript':
        return `${this.print(first)}[${[second, ...rest].map((bound) => this.bound(bound)).join(':')}]`;
      case 'field':
        return `(${this.print(first)}).${second.kind === 'literal' ? quoteName(second.value) : this.print(second)}`;
      case 'withinGroup':
        return this.function({ ...node, arguments: node.arguments.slice(1) });
      case 'method':
        if (first.kind !== 'column') return this.function(node);
        return `${this.print(first)}.${this.function({ ...node, arguments: node.arguments.slice(1) })}`;
      default:
        if (node.name !== 'date_part' || first?.kind !== 'literal' || first.index !== undefined)
          return this.function(node);
        return this.function({ ...node, arguments: [{ ...first, value: first.value.toUpperCase() }, second] });
    }
  }

  /** A slice's bound, or nothing where it was left out. */
  private bound(bound: Expression): string {
    const magnitude = bound.kind === 'call' && bound.name === '-' ? bound.arguments[0] : bound;
    return magnitude?.kind === 'literal' && magnitude.index === undefined ? '' : this.print(bound);
  }

  private operator({ name, arguments: operands }: CallExpression): string {
    const symbol = operatorSymbols.get(name) ?? name;
    if (operands.length === 2) return `(${this.list(operands, ` ${symbol} `)})`;
    const operand = this.print(operands[0]);
    if (symbol !== '-' || !/^-?[\d.][\d.e+-]*$/i.test(operand)) return `(${symbol}(${operand}))`;
    return operand.startsWith('-') ? operand.slice(1) : `-${operand}`;
  }

  private function(node: CallExpression): string {
    const order = clause('ORDER BY ', this.order(node.orderBy));
    const nulls = node.nulls === 'ignore' ? ' IGNORE NULLS' : '';
    const inside = `${node.distinct ? 'DISTINCT ' : ''}${this.arguments(node)}${order}${nulls}`;
    const filter = node.filter ? ` FILTER (WHERE ${this.print(node.filter)})` : '';
    return `${functionName(node)}(${inside})${filter}${clause('OVER ', node.over && this.window(this.completeWindow(node.over)))}`;
  }

  private frame({ unit, start, end, exclude }: WindowFrame): string {
    const isDefault = unit === 'range' && start.kind === 'unboundedPreceding' && end.kind === 'currentRow';
    if (isDefault && exclude === 'noOthers') return '';
    const bounds = `${this.frameBound(start)} AND ${this.frameBound(end)}`;
    return `${unit.toUpperCase()} BETWEEN ${bounds}${clause('EXCLUDE ', exclusions[exclude])}`;
  }

  private frameBound(bound: FrameBound): string {
    const words = bound.kind.replace(/[A-Z]/, ' $&').toUpperCase();
    return 'offset' in bound ? `${this.print(bound.offset)} ${words}` : words;
  }
}

function functionName({ name, over }: CallExpression): string {
  if (name === 'coalesce' || name === 'ifnull') return 'COALESCE';
  if (name === 'grouping' || name === 'grouping_id') return 'GROUPING';
  if (over && (name === 'first' || name === 'last')) return `${name}_value`;
  return over && name === 'count_star' ? 'count' : quoteName(name);
}

function comparison(operator: string): string {
  return operator === '<>' ? '!=' : operator.toUpperCase();
}

function negate(negated: boolean, text: string): string {
  return negated ? `(NOT ${text})` : text;
}
