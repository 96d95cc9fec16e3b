import { bindError } from '../../catalog/names.ts';
import { internal } from '../../errors.ts';
import type * as ast from '../../sql/ast.ts';
import { listOf, NULL, type SqlType, typeName } from '../../types/sql-type.ts';
import { type Column, constant, type Expression, expressionKey, reference } from '../expression.ts';
import type { Assignment, Plan } from '../logical.ts';
import type { Binder } from './binder.ts';
import { expectArguments, refuseModifiers } from './calls.ts';
import { bareClause, binderOf, type Clause, spanOf } from './clause.ts';
import { fieldOf } from './columns.ts';
import { bindExpression } from './expression.ts';
import { bindOptions } from './options.ts';
import { bigint, call } from './typing.ts';

/** The lists that one query unnests side by side. */
export class Unnests {
  private readonly binder: Binder;
  /** Lists of lists take several steps. The last step of each list comes first here, so that they end together. */
  private readonly steps: Map<string, Assignment>[] = [];

  constructor(binder: Binder) {
    this.binder = binder;
  }

  /** The column of the elements that lie `depth` lists deep. */
  add(list: Expression, depth = 1): Column {
    if (list.type.id !== 'LIST') return internal('Only a list can be unnested');
    while (this.steps.length < depth) this.steps.push(new Map());
    const step = this.steps[depth - 1];
    const key = expressionKey(list);
    const entry = step.get(key) ?? { column: this.binder.column('unnest', list.type.element), expression: list };
    step.set(key, entry);
    return depth > 1 ? this.add(reference(entry.column), depth - 1) : entry.column;
  }

  has(list: Expression, depth: number): boolean {
    return this.steps[depth - 1]?.has(expressionKey(list)) ?? false;
  }

  gave(column: Column): boolean {
    return this.steps.length > 0 && [...this.steps[0].values()].some((entry) => entry.column === column);
  }

  over(input: Plan): Plan {
    return this.steps.reduceRight<Plan>(
      (plan, step) => ({ kind: 'unnest', input: plan, lists: [...step.values()] }),
      input,
    );
  }
}

/** The expression if it is a list, where an untyped NULL counts as one. */
export function asList(expression: Expression): Expression | undefined {
  if (expression.type.id === 'NULL') return constant(listOf(NULL), null);
  return expression.type.id === 'LIST' ? expression : undefined;
}

export const UNNEST_NAMES: ReadonlySet<string> = new Set(['unnest', 'unlist']);

export const isUnnest = (node: ast.Expression): boolean =>
  node.kind === 'call' && UNNEST_NAMES.has(node.name) && !node.over;

export interface UnnestedValue {
  readonly expression: Expression;
  /** Set for the field of a struct. */
  readonly name?: string | undefined;
}

function depthOf(clause: Clause, node: ast.CallExpression): number {
  const options = bindOptions(bareClause(clause.environment, 'the options of UNNEST'), node.named);
  const { recursive, max_depth: depth, ...others } = options;
  expectArguments({ ...node, named: node.named.filter(({ name }) => Object.hasOwn(others, name.toLowerCase())) }, 1);
  if (depth === undefined) return recursive ? Number.POSITIVE_INFINITY : 1;
  if (typeof depth !== 'number' || depth < 1) throw bindError('max_depth must be a number from 1 up.', node.span);
  return depth;
}

/** UNNEST in a select list: a list makes rows, and a struct makes columns. */
export function bindUnnest(clause: Clause, node: ast.CallExpression): UnnestedValue[] {
  const { unnests } = clause;
  if (!unnests) throw bindError(`UNNEST is not allowed in ${clause.place}.`, node.span);
  refuseModifiers(node);
  const mostDepth = depthOf(clause, node);
  const place = 'another UNNEST. Use recursive := true for lists of lists';
  const written = bindExpression({ ...clause, unnests: undefined, place }, node.arguments[0]);
  const value = asList(written) ?? written;
  if (value.type.id !== 'LIST' && value.type.id !== 'STRUCT') {
    throw bindError(`UNNEST takes a list or a struct, and this is ${typeName(value.type)}.`, node.span);
  }
  let depth = 0;
  for (let type: SqlType = value.type; type.id === 'LIST' && depth < mostDepth; type = type.element) depth++;
  const { grouping } = clause;
  let element = value;
  if (grouping?.unnests.has(value, depth)) element = reference(grouping.unnests.add(value, depth));
  else if (depth > 0) element = reference(unnests.add(grouping?.lift(value) ?? value, depth));
  const spread = ({ expression, name }: UnnestedValue, levels: number): UnnestedValue[] => {
    if (levels < 1 || expression.type.id !== 'STRUCT') return [{ expression, name }];
    const [binder, span] = [binderOf(clause), spanOf(clause, node)];
    return expression.type.fields.flatMap((field, at) => {
      const part = field.name
        ? fieldOf(binder, expression, field.name, span)
        : call(binder, 'struct_extract', [expression, bigint(at + 1)], span);
      return spread({ expression: part, name: field.name || `element${at + 1}` }, levels - 1);
    });
  };
  return spread({ expression: element }, mostDepth - depth);
}
