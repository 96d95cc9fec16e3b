import { isNarrowNumber } from '../../bytecode/machine.ts';
import { bindError, NameMap, suggestion } from '../../catalog/names.ts';
import { isAggregate, isScalar } from '../../functions/registry.ts';
import type * as ast from '../../sql/ast.ts';
import { BIGINT, DOUBLE, machineType, type SqlType } from '../../types/sql-type.ts';
import { and, type Column, constant, type Expression, expressionKey, isNull, not, reference } from '../expression.ts';
import type { Frame, FrameBound, NavigationFunction, Plan, RankingFunction, SortKey, WindowCall } from '../logical.ts';
import { resolveAggregate } from './aggregates.ts';
import type { Binder } from './binder.ts';
import { expectArguments, refuseModifiers } from './calls.ts';
import { binderOf, type Clause, spanOf, unsupported } from './clause.ts';
import { bindExpression } from './expression.ts';
import { bindFrame } from './frames.ts';
import { sortKeysKey } from './grouping.ts';
import { ascending, bindSortKeys, sort } from './ordering.ts';
import { DEFAULT_FRAME, numberRows } from './plans.ts';
import { bigint, cast, choose } from './typing.ts';

interface Window {
  readonly partitionBy: readonly Expression[];
  readonly orderBy: readonly SortKey[];
}

const boundKey = (bound: FrameBound): string => bound.kind + ('value' in bound ? expressionKey(bound.value) : '');

function callKey({ function: target, args, frame, filter, distinct, ignoreNulls, ordinal }: WindowCall): string {
  const name = typeof target === 'string' ? target : `aggregate ${target.name}`;
  const extent = [
    frame.unit,
    boundKey(frame.start),
    boundKey(frame.end),
    frame.exclude,
    ordinal && expressionKey(ordinal),
  ];
  return `${name}(${args.map(expressionKey)}) ${extent} ${filter && expressionKey(filter)} ${distinct} ${ignoreNulls}`;
}

/** The window calls of one SELECT, by their PARTITION BY and ORDER BY. */
export class Windows {
  count = 0;
  /** The windows that compute inputs of these. */
  private helpers: Windows | undefined;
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

  /** A ranking function's column, for another call to read. */
  helper(binder: Binder, name: RankingFunction, window: Window): Expression {
    this.helpers ??= new Windows([]);
    const column = binder.column(name, BIGINT);
    return reference(this.helpers.add(window, { column, function: name, args: [], frame: DEFAULT_FRAME }));
  }

  /** Helpers sort the rows, so where a window has no order of its own they are put back in the input's. */
  private overHelpers(binder: Binder, input: Plan): Plan {
    if (!this.helpers) return input;
    if ([...this.windows.values()].every(({ orderBy }) => orderBy.length > 0)) return this.helpers.over(binder, input);
    const { plan, number } = numberRows(binder, input);
    return sort(this.helpers.over(binder, plan), [ascending(reference(number))]);
  }

  /** Windows with no keys come first and then those with no order, since both follow the order of the input. */
  over(binder: Binder, input: Plan): Plan {
    const turn = ({ partitionBy, orderBy }: Window) => (orderBy.length > 0 ? 2 : Math.sign(partitionBy.length));
    let plan = this.overHelpers(binder, input);
    for (const { partitionBy, orderBy, calls } of [...this.windows.values()].sort((a, b) => turn(a) - turn(b))) {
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

function orderedCall(node: ast.CallExpression) {
  return unsupported(`ORDER BY inside ${node.name}(...) is not supported. Order the window instead.`, node.span);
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

/** The first or last value by an order of the call's own is an aggregate of the frame. */
function asAggregate(node: ast.CallExpression): ast.CallExpression | undefined {
  const name = /^(first|last)(_value)?$/.exec(node.name)?.[1];
  if (!name || !node.orderBy?.length || node.arguments.length !== 1) return undefined;
  if (node.nulls !== 'ignore') return { ...node, name, nulls: undefined };
  const { span } = node;
  const present: ast.Expression = { kind: 'is', operand: node.arguments[0], value: null, negated: true, span };
  const filter: ast.Expression = node.filter ? { kind: 'and', operands: [node.filter, present], span } : present;
  return { ...node, name, nulls: undefined, filter };
}

/** Up to this many rows, moving numbers about in a sorted array is faster than a tree. */
const SHORT_FRAME_ROWS = 2048;

function isShort({ unit, start, end, exclude }: Frame): boolean {
  const reach = (bound: FrameBound) => {
    if (!('value' in bound)) return bound.kind === 'current' ? 0 : Number.POSITIVE_INFINITY;
    return bound.value.kind === 'constant' ? Number(bound.value.value) : Number.POSITIVE_INFINITY;
  };
  return unit === 'rows' && exclude === 'none' && reach(start) + reach(end) <= SHORT_FRAME_ROWS;
}

/** Where a state for each frame would be wrong, or as large as the frame: what to tally instead. */
function tallyFor(
  binder: Binder,
  windows: Windows,
  window: Window,
  call: WindowCall,
): Pick<WindowCall, 'code' | 'hasShortFrame'> {
  const { function: binding, args, filter, distinct, frame, ordinal } = call;
  if (typeof binding === 'string') return {};
  const grows = frame.start.kind === 'unbounded' && frame.exclude === 'none';
  const endsLast =
    frame.end.kind === 'unbounded' ||
    (frame.unit !== 'rows' && frame.end.kind === 'current' && window.orderBy.length === 0);
  if (distinct ? grows : !(binding.fromTally ?? binding.fromRanks) || ordinal || (grows && endsLast)) return {};
  const hasShortFrame = !distinct && binding.fromRanks && isNarrowNumber(machineType(args[0].type)) && isShort(frame);
  const code = hasShortFrame
    ? args[0]
    : windows.helper(binder, 'dense_rank', { ...window, orderBy: args.map(ascending) });
  const present = binding.skipsNullIn.flatMap((at) => (args[at] ? not(isNull(args[at])) : []));
  return { code: choose(and(filter ? [filter, ...present] : present), code, constant(code.type, null)), hasShortFrame };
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

  const liftKeys = (keys: readonly SortKey[]) => keys.map((key) => ({ ...key, expression: lift(key.expression) }));

  const ordered = asAggregate(node);
  const builtIn = ordered ? undefined : BUILT_INS.get(SYNONYMS.get(node.name) ?? node.name);
  const { ownOrder, ...call } = builtIn
    ? resolveBuiltIn(clause, node, builtIn)
    : resolveWindowAggregate(clause, ordered ?? node);
  const specification = windows.complete(over);
  const partitionBy = specification.partitionBy.map((key) => lift(bindExpression(clause, key)));
  const plain = { frame: DEFAULT_FRAME, orderBy: bindSortKeys(clause, specification.orderBy) };
  const framed = specification.frame ? bindFrame(clause, specification, specification.frame, plain.orderBy) : plain;
  const { frame, orderBy } = builtIn && !builtIn.usesFrame ? plain : framed;
  const binder = binderOf(clause);
  const window = { partitionBy, orderBy: liftKeys(orderBy) };
  const lifted = {
    ...call,
    args: call.args.map(lift),
    filter: call.filter && lift(call.filter),
    frame: { ...frame, start: liftBound(frame.start), end: liftBound(frame.end) },
    ordinal: ownOrder && windows.helper(binder, 'row_number', { partitionBy, orderBy: liftKeys(ownOrder) }),
  };
  return reference(windows.add(window, { ...lifted, ...tallyFor(binder, windows, window, lifted) }));
}
