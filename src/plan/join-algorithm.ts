import { internal, MorselError } from '../errors.ts';
import { columnsIn, conjuncts, type Expression, expressionKey, isVolatile, MIRRORED } from './expression.ts';
import { childrenOf, outputColumns, type Plan, type PlanOf } from './logical.ts';
import type { JoinKey, JoinRange, PhysicalOf } from './physical.ts';
import { swapSides } from './rules/simplify-outer-joins.ts';

export type JoinAlgorithmSetting = 'auto' | 'hash' | 'merge' | 'nested_loop';

/** Below this many built rows, trying them all is as quick as searching them. */
const WORTH_SORTING_ROWS = 8;
/** Sorting a row takes as long as trying this many pairs. */
const PAIRS_FOR_SORTED_ROW = 32;
/** A hash directory over this many rows is far out of the cache, and takes twice the memory of a sorted order. */
const TOO_LARGE_TO_HASH_ROWS = 2 ** 30;

/** A comparison as `build operator probe`. */
interface Sided {
  readonly operator: keyof typeof MIRRORED;
  readonly build: Expression;
  readonly probe: Expression;
}

function sideSplitter(join: PlanOf<'join'>): (predicate: Expression) => Sided | undefined {
  const built = new Set(outputColumns(join.right).map(({ id }) => id));
  const isOn = (expression: Expression, buildSide: boolean) => {
    const ids = [...columnsIn(expression)];
    return ids.length > 0 && ids.every((id) => built.has(id) === buildSide);
  };
  return (predicate) => {
    if (predicate.kind !== 'compare' || isVolatile(predicate)) return undefined;
    const [left, right] = predicate.args;
    if (isOn(left, true) && isOn(right, false)) return { operator: predicate.operator, build: left, probe: right };
    if (isOn(left, false) && isOn(right, true))
      return { operator: MIRRORED[predicate.operator], build: right, probe: left };
    return undefined;
  };
}

function withBound(range: JoinRange, { operator, probe }: Sided): JoinRange | undefined {
  const side = operator[0] === '>' ? 'lower' : 'upper';
  return range[side] ? undefined : { ...range, [side]: { probe, inclusive: operator.endsWith('=') } };
}

const isInequality = (sided: Sided | undefined): sided is Sided =>
  sided !== undefined && /^[<>]=?$/.test(sided.operator);

/** The built expression with the most bounds, and the predicates that those bounds stand for. */
function bestRange(predicates: readonly Expression[], split: (predicate: Expression) => Sided | undefined) {
  const candidates = new Map<string, { range: JoinRange; used: Expression[] }>();
  for (const predicate of predicates) {
    const sided = split(predicate);
    if (!isInequality(sided)) continue;
    const key = expressionKey(sided.build);
    const known = candidates.get(key) ?? { range: { build: sided.build }, used: [] };
    const range = withBound(known.range, sided);
    if (range) candidates.set(key, { range, used: [...known.used, predicate] });
  }
  return [...candidates.values()].sort((a, b) => b.used.length - a.used.length)[0];
}

/** Whether a plan's rows come in ascending order of an expression. */
function isOrderedBy(plan: Plan, expression: Expression): boolean {
  if (plan.kind === 'sort')
    return !plan.keys[0].descending && expressionKey(plan.keys[0].expression) === expressionKey(expression);
  if (plan.kind === 'filter' || plan.kind === 'limit') return isOrderedBy(plan.input, expression);
  if (plan.kind !== 'project' || expression.kind !== 'column') return false;
  const output = plan.outputs.find(({ column }) => column.id === expression.column.id);
  return output !== undefined && isOrderedBy(plan.input, output.expression);
}

/** Trying all pairs is ruinous where an estimate is too low, so a filtered table counts as at least the root of its size. */
function cautiousRows(plan: Plan): number {
  const own = plan.estimatedRows ?? 0;
  if (plan.kind === 'scan') return Math.sqrt(own);
  const isBounded = plan.kind === 'limit' || (plan.kind === 'aggregate' && plan.keys.length === 0);
  return isBounded ? 0 : Math.max(0, ...childrenOf(plan).map(cautiousRows));
}

const builtRowsOf = ({ right }: PlanOf<'join'>) => Math.max(right.estimatedRows ?? 0, cautiousRows(right));

type Choice = Pick<PhysicalOf<'join'>, 'algorithm' | 'keys' | 'range' | 'residual'>;

/** Splits a join's condition into keys, a range and the rest, and picks the algorithm that uses the most of it. */
export function chooseJoinAlgorithm(join: PlanOf<'join'>, setting: JoinAlgorithmSetting): Choice {
  const split = sideSplitter(join);
  const predicates = conjuncts(join.condition);
  const keys: JoinKey[] = [];
  const residual = predicates.filter((predicate) => {
    const sided = split(predicate);
    if (sided?.operator !== '=' && sided?.operator !== 'is') return true;
    keys.push({ probe: sided.probe, build: sided.build, nullSafe: sided.operator === 'is' });
    return false;
  });

  if (join.nearest) {
    const sided = split(join.nearest);
    if (!isInequality(sided) || residual.length > 0) {
      throw new MorselError(
        'UNSUPPORTED',
        'An ASOF join takes one inequality and any number of equalities, each between its two sides',
        { span: join.nearest.span },
      );
    }
    const range = withBound({ build: sided.build, nearest: true }, sided) ?? internal('An empty range refused a bound');
    return { algorithm: 'merge', keys, range, residual };
  }

  const builtRows = builtRowsOf(join);
  const hashes: Choice =
    keys.length > 0 ? { algorithm: 'hash', keys, residual } : { algorithm: 'nested loop', keys, residual };
  if (setting === 'nested_loop') return { algorithm: 'nested loop', keys: [], residual: predicates };
  if (setting === 'hash') return hashes;
  const best = bestRange(residual, split);
  const merges: Choice = {
    algorithm: 'merge',
    keys,
    range: best?.range,
    residual: residual.filter((predicate) => !best?.used.includes(predicate)),
  };
  if (keys.length === 0) return best && (setting === 'merge' || builtRows >= WORTH_SORTING_ROWS) ? merges : hashes;
  const ordered = isOrderedBy(join.left, keys[0].probe) && isOrderedBy(join.right, keys[0].build);
  return setting === 'merge' || ordered || builtRows > TOO_LARGE_TO_HASH_ROWS ? merges : hashes;
}

/**
 * Turns a join round where that gives its search two bounds instead of one. With `point BETWEEN low AND high`, sorted
 * points are found at once, while sorted intervals leave half of all pairs to be tried.
 */
export function sortingThePoints(join: PlanOf<'join'>, setting: JoinAlgorithmSetting): PlanOf<'join'> {
  const isBoundedTwice = ({ range }: Choice) => range?.lower !== undefined && range.upper !== undefined;
  if (builtRowsOf(join) < PAIRS_FOR_SORTED_ROW * 2) return join;
  const choice = chooseJoinAlgorithm(join, setting);
  const swapped = choice.range && !isBoundedTwice(choice) ? swapSides(join) : undefined;
  return swapped && isBoundedTwice(chooseJoinAlgorithm(swapped, setting)) ? swapped : join;
}
