import { bindError, NameMap, suggestion } from '../../catalog/names.ts';
import { isAggregate, isScalar } from '../../functions/registry.ts';
import type * as ast from '../../sql/ast.ts';
import { BIGINT, DOUBLE, type SqlType } from '../../types/sql-type.ts';
import { type Column, constant, type Expression, expressionKey, reference } from '../expression.ts';
import type { Frame, FrameBound, NavigationFunction, Plan, RankingFunction, SortKey, WindowCall } from '../logical.ts';
import { resolveAggregate } from './aggregates.ts';
import { expectArguments, refuseModifiers } from './calls.ts';
import { binderOf, type Clause, spanOf, unsupported } from './clause.ts';
import { bindExpression } from './expression.ts';
import { bindFrame } from './frames.ts';
import { sortKeysKey } from './grouping.ts';
import { bindSortKeys } from './ordering.ts';
import { DEFAULT_FRAME } from './plans.ts';
import { bigint, cast } from './typing.ts';

interface Window {
  readonly partitionBy: readonly Expression[];
  readonly orderBy: readonly SortKey[];
}

const boundKey = (bound: FrameBound): string => bound.kind + ('value' in bound ? expressionKey(bound.value) : '');

function callKey({ function: target, args, frame, filter, distinct, ignoreNulls }: WindowCall): string {
  const name = typeof target === 'string' ? target : `aggregate ${target.name}`;
  const extent = [frame.unit, boundKey(frame.start), boundKey(frame.end), frame.exclude];
  return `${name}(${args.map(expressionKey)}) ${extent} ${filter && expressionKey(filter)} ${distinct} ${ignoreNulls}`;
}

/** The window calls of one SELECT, by their PARTITION BY and ORDER BY. */
export class Windows {
  count = 0;
  private readonly named = new NameMap<ast.NamedWindow>();
  private readonly windows = new Map<string, Window & { readonly calls: Map<string, WindowCall> }>();

  constructor(named: readonly ast.NamedWindow[]) {
    for (const definition of named) {
      if (this.named.get(definition.name))
        throw bindError(`Window "${definition.name}" is defined twice.`, definition.span);
      this.named.set({ ...definition, window: this.complete(definition.window) });
    }
  }

  defines({ base }: ast.WindowSpecification): boolean {
    return base !== undefined && this.named.get(base.name) !== undefined;
  }

  /** The specification with all that it takes from a named window. */
  complete(written: ast.WindowSpecification): ast.WindowSpecification {
    if (!written.base) return written;
    const { name, span } = written.base;
    const base = this.named.get(name)?.window;
    if (!base) throw bindError(`Window "${name}" is not defined.${suggestion(name, this.named.names())}`, span);
    const inherit = <Part>(part: string, own: Part | undefined, inherited: Part | undefined) => {
      if (own && inherited) throw bindError(`Window "${name}" already has ${part}.`, written.span);
      return own ?? inherited;
    };
    const present = <Item>(items: readonly Item[]) => (items.length > 0 ? items : undefined);
    return {
      span: written.span,
      base: undefined,
      partitionBy: inherit('a PARTITION BY', present(written.partitionBy), present(base.partitionBy)) ?? [],
      orderBy: inherit('an ORDER BY', present(written.orderBy), present(base.orderBy)) ?? [],
      frame: inherit('a frame', written.frame, base.frame),
    };
  }

  add(window: Window, call: WindowCall): Column {
    this.count++;
    const windowKey = `${window.partitionBy.map(expressionKey).sort()} ${sortKeysKey(window.orderBy)}`;
    const entry = this.windows.get(windowKey) ?? { ...window, calls: new Map<string, WindowCall>() };
    this.windows.set(windowKey, entry);
    const key = callKey(call);
    const known = entry.calls.get(key) ?? call;
    entry.calls.set(key, known);
    return known.column;
  }

  /** Windows with no keys come first, since they number the rows in the order of the input. */
  over(input: Plan): Plan {
    const hasKeys = ({ partitionBy, orderBy }: Window) => Number(partitionBy.length + orderBy.length > 0);
    let plan = input;
    for (const { partitionBy, orderBy, calls } of [...this.windows.values()].sort((a, b) => hasKeys(a) - hasKeys(b))) {
      plan = { kind: 'window', input: plan, partitionBy, orderBy, calls: [...calls.values()] };
    }
    return plan;
  }
}

interface BuiltIn {
  readonly name: RankingFunction | NavigationFunction;
  readonly arity: readonly [least: number, most?: number];
  /** Absent where it is the type of the first argument. */
  readonly returns?: SqlType;
  readonly usesFrame?: boolean;
}

const DEFINITIONS: readonly BuiltIn[] = [
  { name: 'row_number', arity: [0], returns: BIGINT },
  { name: 'rank', arity: [0], returns: BIGINT },
  { name: 'dense_rank', arity: [0], returns: BIGINT },
  { name: 'percent_rank', arity: [0], returns: DOUBLE },
  { name: 'cume_dist', arity: [0], returns: DOUBLE },
  { name: 'ntile', arity: [1], returns: BIGINT },
  { name: 'lag', arity: [1, 3] },
  { name: 'lead', arity: [1, 3] },
  { name: 'first_value', arity: [1], usesFrame: true },
  { name: 'last_value', arity: [1], usesFrame: true },
  { name: 'nth_value', arity: [2], usesFrame: true },
];
const BUILT_INS = new Map<string, BuiltIn>(DEFINITIONS.map((definition) => [definition.name, definition]));
const SYNONYMS = new Map([
  ['first', 'first_value'],
  ['last', 'last_value'],
  ['rank_dense', 'dense_rank'],
]);

export const needsWindow = (name: string): boolean => BUILT_INS.has(name);

/** `ownOrder` is the ORDER BY among an aggregate's arguments. */
type Resolved = Omit<WindowCall, 'frame'> & { readonly ownOrder?: readonly SortKey[] | undefined };

const WHOLE_PARTITION: Frame = {
  unit: 'rows',
  start: { kind: 'unbounded' },
  end: { kind: 'unbounded' },
  exclude: 'none',
};

function orderedCall(node: ast.CallExpression) {
  return unsupported(
    `ORDER BY inside ${node.name}(...) is not supported over this window. Order the window instead.`,
    node.span,
  );
}

function resolveBuiltIn(clause: Clause, node: ast.CallExpression, { name, arity, returns }: BuiltIn): Resolved {
  if (node.orderBy?.length) throw orderedCall(node);
  refuseModifiers(node, returns ? [] : ['IGNORE NULLS', 'RESPECT NULLS']);
  expectArguments(node, ...arity);
  const binder = binderOf(clause);
  const span = spanOf(clause, node);
  const args = node.arguments.map((argument) => bindExpression(clause, argument));
  if (name === 'lag' || name === 'lead') {
    const type = args[0].type.id === 'NULL' && args[2] ? args[2].type : args[0].type;
    args[0] = cast(binder, args[0], type, span);
    args[1] ??= bigint(1);
    args[2] = cast(binder, args[2] ?? constant(type, null), type, span);
  }
  const count = name === 'ntile' ? 0 : 1;
  if (args[count]) args[count] = cast(binder, args[count], BIGINT, span);
  const column = binder.column(name, returns ?? args[0].type);
  return { column, function: name, args, ignoreNulls: node.nulls === 'ignore' };
}

function resolveWindowAggregate(clause: Clause, node: ast.CallExpression): Resolved {
  if (!isAggregate(node.name)) {
    const hint = isScalar(node.name) ? '' : suggestion(node.name, BUILT_INS.keys());
    throw bindError(`${node.name} is not a window function or an aggregate, so it cannot take OVER.${hint}`, node.span);
  }
  const { column, binding, args, filter, distinct, orderBy } = resolveAggregate(clause, node);
  return { column, function: binding, args, filter, distinct, ownOrder: orderBy };
}

export function bindWindowCall(outer: Clause, node: ast.CallExpression, over: ast.WindowSpecification): Expression {
  const { windows, grouping } = outer;
  if (!windows) throw bindError(`A window function is not allowed in ${outer.place}.`, node.span);
  const clause = { ...outer, windows: undefined, unnests: undefined, place: 'a window function' };
  const lift = (expression: Expression) => grouping?.lift(expression) ?? expression;
  const liftBound = (bound: FrameBound) => ('value' in bound ? { ...bound, value: lift(bound.value) } : bound);

  const builtIn = BUILT_INS.get(SYNONYMS.get(node.name) ?? node.name);
  const { ownOrder, ...call } = builtIn ? resolveBuiltIn(clause, node, builtIn) : resolveWindowAggregate(clause, node);
  const specification = windows.complete(over);
  const partitionBy = specification.partitionBy.map((key) => lift(bindExpression(clause, key)));
  if (ownOrder && (specification.frame || specification.orderBy.length > 0)) throw orderedCall(node);
  const plain = ownOrder
    ? { frame: WHOLE_PARTITION, orderBy: ownOrder }
    : { frame: DEFAULT_FRAME, orderBy: bindSortKeys(clause, specification.orderBy) };
  const framed = specification.frame ? bindFrame(clause, specification, specification.frame, plain.orderBy) : plain;
  const { frame, orderBy } = builtIn && !builtIn.usesFrame ? plain : framed;
  const column = windows.add(
    { partitionBy, orderBy: orderBy.map((key) => ({ ...key, expression: lift(key.expression) })) },
    {
      ...call,
      args: call.args.map(lift),
      filter: call.filter && lift(call.filter),
      frame: { ...frame, start: liftBound(frame.start), end: liftBound(frame.end) },
    },
  );
  return reference(column);
}
