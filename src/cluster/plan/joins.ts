import { rowBytes } from '../../generator/spill/policy.ts';
import type { Statistics } from '../../plan/cost/statistics.ts';
import { type Column, type Expression, staysInPlace } from '../../plan/expression.ts';
import type { JoinType, Plan, PlanOf } from '../../plan/logical.ts';
import type { JoinKey } from '../../plan/physical.ts';
import { expressionsOf, rewritePlan, somePlan } from '../../plan/transform.ts';
import { bytesOf, type Fragment, type Hashing, isAmong, type Mover } from './fragment.ts';
import { columnOf, filterStage, keysOf, targetsIn, withDeeper } from './key-filters.ts';
import { SharedFiles } from './stage.ts';

/** What one task pays for a byte, where reading it from a file or passing it through a join costs 1. */
const COST = { receive: 2, build: 2, shuffle: 4 };
/** The wait for one more stage, in the same units. */
const STAGE_COST = 2e6;
/** A key filter that is expected to pass more rows than this is not sent on. */
const MOST_PASSING = 0.5;

/** A side may be copied to every task if the join never gives its rows without a partner. */
const COPIES_RIGHT: ReadonlySet<JoinType> = new Set(['inner', 'left', 'semi', 'anti', 'mark']);
const COPIES_LEFT: ReadonlySet<JoinType> = new Set(['inner', 'right', 'rightSemi', 'rightAnti']);
const DROPS_LEFT: ReadonlySet<JoinType> = new Set([...COPIES_LEFT, 'semi']);

/** What becomes of the rows of one side. */
type Move =
  { readonly kind: 'stay' | 'gather' | 'copy' } | { readonly kind: 'shuffle'; readonly keys: readonly Expression[] };

const STAY: Move = { kind: 'stay' };

/** Chooses how the two sides of a join meet, by cost. */
export class JoinPlacer {
  private readonly mover: Mover;
  private readonly statistics: Statistics;
  private readonly plan: PlanOf<'join'>;
  private readonly left: Fragment;
  private readonly right: Fragment;
  private readonly keys: readonly JoinKey[];

  constructor(mover: Mover, statistics: Statistics, plan: PlanOf<'join'>, left: Fragment, right: Fragment) {
    this.mover = mover;
    this.statistics = statistics;
    this.plan = plan;
    this.left = left;
    this.right = right;
    this.keys = keysOf(plan);
  }

  /** With `keepsOrder`, the left rows stay in their order. */
  place(result: Pick<Fragment, 'columns' | 'rows'>, keepsOrder: boolean): Fragment {
    const ways = this.ways().filter(([left]) => !keepsOrder || left.kind === 'stay' || left.kind === 'gather');
    const costs = ways.map(([left, right]) => this.costOf(left, right));
    const [leftMove, rightMove] = ways[costs.indexOf(Math.min(...costs))];
    const filters = this.passing < MOST_PASSING;
    const left = this.move(this.left, leftMove, true);
    const targets = filters ? this.targetsIn(left.plan) : [];
    let right = this.move(this.right, rightMove, targets.length === 0);
    if (targets.length > 0) {
      const stored = this.mover.stored(right);
      for (const target of targets) filterStage(this.mover, target, this.keys, stored.plan, this.passing);
      right = stored;
    }
    return {
      ...result,
      plan: { ...this.plan, left: left.plan, right: right.plan },
      isSpread: left.isSpread || right.isSpread,
      hashing: this.hashingOf(left.hashing, right.hashing),
    };
  }

  private ways(): [Move, Move][] {
    const { left, right, keys, plan } = this;
    const ways: [Move, Move][] = [];
    if (left.isSpread || right.isSpread) {
      for (const on of [this.keysOfHashing(left, 'probe'), this.keysOfHashing(right, 'build'), keys]) {
        if (on.length > 0) ways.push([this.shuffleOf(left, on, 'probe'), this.shuffleOf(right, on, 'build')]);
      }
    }
    if (left.isSpread && COPIES_RIGHT.has(plan.type)) ways.push([STAY, { kind: 'copy' }]);
    if (right.isSpread && COPIES_LEFT.has(plan.type) && !plan.nearest) ways.push([{ kind: 'copy' }, STAY]);
    const gathered = ({ isSpread }: Fragment): Move => (isSpread ? { kind: 'gather' } : STAY);
    return [...ways, [gathered(left), gathered(right)]];
  }

  /** The join's keys by which a side is hashed already, if there are such. */
  private keysOfHashing({ hashing = [] }: Fragment, side: 'probe' | 'build'): JoinKey[] {
    const found = hashing.flatMap((equals) => this.keys.find((key) => isAmong(key[side], equals)) ?? []);
    return found.length === hashing.length ? found : [];
  }

  private shuffleOf({ hashing }: Fragment, on: readonly JoinKey[], side: 'probe' | 'build'): Move {
    const keys = on.map((key) => key[side]);
    const isThere = hashing?.length === keys.length && keys.every((key, at) => isAmong(key, hashing[at]));
    return isThere ? STAY : { kind: 'shuffle', keys };
  }

  /** The time of one task. */
  private costOf(leftMove: Move, rightMove: Move): number {
    const { left, right, mover } = this;
    if (mover.isEager) return 0;
    const isSpread = [left, right].some((side, at) => {
      const { kind } = at === 0 ? leftMove : rightMove;
      return kind === 'shuffle' || (kind === 'stay' && side.isSpread);
    });
    const costOfSide = (side: Fragment, { kind }: Move, bytes: number, work: number) => {
      const tasks = isSpread && kind !== 'copy' ? mover.tasks : 1;
      if (kind === 'stay') return (bytes * work) / tasks;
      if (kind === 'copy') return Math.min(this.broadcastCost(side), this.rereadCost(side)) + bytes * work;
      const senders = side.isSpread ? tasks : 1;
      return (
        STAGE_COST + (bytes * (kind === 'shuffle' ? COST.shuffle : COST.receive)) / senders + (bytes * work) / tasks
      );
    };
    const rightCost = costOfSide(right, rightMove, bytesOf(right), COST.build);
    const plain = costOfSide(left, leftMove, bytesOf(left), 1);
    if (leftMove.kind !== 'shuffle' || this.passing >= MOST_PASSING) return rightCost + plain;
    const filtered = this.filterCost + costOfSide(left, leftMove, bytesOf(left) * this.passing, 1);
    return rightCost + Math.min(plain, filtered + bytesOf(left) / mover.tasks);
  }

  private broadcastCost(side: Fragment): number {
    return STAGE_COST + bytesOf(side) * COST.receive;
  }

  /** What it adds to have every task work the side out from its files. Only a plain scan is sure to come out alike. */
  private rereadCost({ plan }: Fragment): number {
    let scan = plan;
    while ((scan.kind === 'filter' || scan.kind === 'project') && !expressionsOf(scan).some(staysInPlace))
      scan = scan.input;
    if (scan.kind !== 'scan' || !(scan.source instanceof SharedFiles)) return Number.POSITIVE_INFINITY;
    const { files } = scan.source;
    return files.estimateRows() * rowBytes(scan.columns, 1) * (1 - 1 / this.mover.tasks);
  }

  private get filterCost(): number {
    return bytesOf(this.right) * (COST.receive + COST.build);
  }

  /** The share of left rows that are expected to pass a filter of the built keys, or 1 where there can be none. */
  private get passing(): number {
    const { plan, keys, mover } = this;
    if (!DROPS_LEFT.has(plan.type) || keys.length === 0 || !keys.every(({ probe }) => columnOf(probe))) return 1;
    return mover.isEager ? 0 : this.statistics.matching(plan).matched;
  }

  private targetsIn(left: Plan) {
    const { mover, keys, passing } = this;
    const columns = keys.map(({ probe }) => columnOf(probe) as Column);
    const saving = (bytes: number) => (bytes * (1 - passing) * (COST.shuffle + COST.build)) / mover.tasks;
    return withDeeper(targetsIn(left, columns)).filter(
      ({ stage }) => mover.isEager || saving(bytesOf(stage)) > this.filterCost + STAGE_COST,
    );
  }

  private move(side: Fragment, move: Move, mayReread: boolean): Fragment {
    const { mover } = this;
    if (move.kind === 'shuffle') return mover.shuffle(side, move.keys);
    if (move.kind !== 'copy') return move.kind === 'gather' ? mover.gather(side) : side;
    const rereads = mayReread && this.rereadCost(side) < this.broadcastCost(side);
    return {
      ...side,
      plan: rereads ? this.inWhole(side.plan) : mover.whole(side),
      isSpread: false,
      hashing: undefined,
    };
  }

  private inWhole(plan: Plan): Plan {
    return rewritePlan(plan, (node) => {
      const whole = { ...node, estimatedRows: (node.estimatedRows ?? 1) * this.mover.tasks };
      if (whole.kind !== 'scan') return whole;
      return { ...whole, source: new SharedFiles((whole.source as SharedFiles).files, true) };
    });
  }

  /** A padded row has NULL where its key was, and so may be in any task. */
  private hashingOf(left: Hashing | undefined, right: Hashing | undefined): Hashing | undefined {
    const { type } = this.plan;
    if (type !== 'inner') return type === 'full' ? undefined : COPIES_RIGHT.has(type) ? left : right;
    const pairs = this.keys.map(({ probe, build }) => [probe, build]);
    return (left ?? right)?.map((equals) => [
      ...equals,
      ...pairs.flatMap((pair) =>
        pair.some((key) => isAmong(key, equals)) ? pair.flatMap((key) => columnOf(key) ?? []) : [],
      ),
    ]);
  }
}

/** Whether a query has asked for the order in which a plan gives its rows. */
export function isSorted(plan: Plan): boolean {
  if (plan.kind === 'join') return isSorted(plan.left);
  if (plan.kind === 'aggregate') return false;
  return 'input' in plan && plan.kind !== 'sort' ? isSorted(plan.input) : somePlan(plan, ({ kind }) => kind === 'sort');
}
