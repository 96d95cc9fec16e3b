// The engine sends a join's keys down to the scans of its own program. These take them on into earlier stages.
import { and, type Column, compare, type Expression, reference } from '../../plan/expression.ts';
import { chooseJoinAlgorithm } from '../../plan/join-algorithm.ts';
import type { Assignment, JoinType, Plan, PlanOf } from '../../plan/logical.ts';
import type { JoinKey } from '../../plan/physical.ts';
import { outputIds, renaming, substitute } from '../../plan/transform.ts';
import { join } from '../../plan/transform-build.ts';
import { type ExchangeScan, isExchangeScan, type Mover } from './fragment.ts';
import type { Stage } from './stage.ts';

/** A stage whose rows are of no use unless these columns equal the keys of some built row. */
export interface Target {
  readonly stage: Stage;
  readonly columns: readonly Column[];
}

/** The sides whose columns a join never pads, and whose rows are its output's. */
const PRESERVED: Readonly<Record<JoinType, readonly ('left' | 'right')[]>> = {
  ...{ inner: ['left', 'right'], full: [] },
  ...{ left: ['left'], semi: ['left'], anti: ['left'], mark: ['left'] },
  ...{ right: ['right'], rightSemi: ['right'], rightAnti: ['right'] },
};

export const columnOf = (expression: Expression | undefined): Column | undefined =>
  expression?.kind === 'column' ? expression.column : undefined;

export const keysOf = (plan: PlanOf<'join'>): readonly JoinKey[] => chooseJoinAlgorithm(plan, 'hash').keys;

function through(plan: Plan, columns: readonly Column[], translate: (column: Column) => Column | undefined): Target[] {
  const translated = columns.flatMap((column) => translate(column) ?? []);
  return translated.length === columns.length ? targetsIn(plan, translated) : [];
}

const sourceAmong = (outputs: readonly Assignment[]) => (wanted: Column) =>
  columnOf(outputs.find(({ column }) => column.id === wanted.id)?.expression);

/** A side's rows may go if they have the columns, or if they could only match rows that go. */
function targetsInJoin(plan: PlanOf<'join'>, columns: readonly Column[]): Target[] {
  const preserved = plan.nearest ? ['left' as const] : PRESERVED[plan.type];
  const owned = new Set(preserved.flatMap((side) => [...outputIds(plan[side])]));
  if (!columns.every(({ id }) => owned.has(id))) return [];
  const pairs = keysOf(plan).map(({ probe, build }) => ({ left: columnOf(probe), right: columnOf(build) }));
  return (['left', 'right'] as const).flatMap((side) => {
    const [ids, other] = [outputIds(plan[side]), side === 'left' ? ('right' as const) : ('left' as const)];
    return through(plan[side], columns, (column) =>
      ids.has(column.id) ? column : pairs.find((pair) => pair[other]?.id === column.id)?.[side],
    );
  });
}

/** The stages just below a plan in which a filter on some of its columns could stand in its place. */
export function targetsIn(plan: Plan, columns: readonly Column[]): Target[] {
  const placeOf = (among: readonly Column[], wanted: Column) => among.findIndex(({ id }) => id === wanted.id);
  switch (plan.kind) {
    case 'scan':
      if (!isExchangeScan(plan) || plan.source.isBorrowed) return [];
      return plan.source.stages.map((stage) => ({
        stage,
        columns: columns.map((column) => stage.columns[plan.indexes[placeOf(plan.columns, column)]]),
      }));
    case 'filter':
      return targetsIn(plan.input, columns);
    case 'project':
      return through(plan.input, columns, sourceAmong(plan.outputs));
    case 'aggregate':
      return through(plan.input, columns, sourceAmong(plan.keys));
    case 'join':
      return targetsInJoin(plan, columns);
    case 'union':
      return plan.branches.flatMap((branch) =>
        through(branch.plan, columns, (column) => branch.sources[placeOf(plan.columns, column)]),
      );
    default:
      return [];
  }
}

/** The targets and those below them, as far down as the filter can go. */
export const withDeeper = (targets: readonly Target[]): Target[] =>
  targets.flatMap((target) => [target, ...withDeeper(targetsIn(target.stage.plan, target.columns))]);

/** Has a stage keep only the rows that match one of `built`. About `share` of them will. */
export function filterStage(
  mover: Mover,
  target: Target,
  keys: readonly JoinKey[],
  built: ExchangeScan,
  share: number,
) {
  const { stage, columns } = target;
  const copy = mover.borrow(built);
  const names = renaming(built.columns, copy.columns);
  const equalities = keys.map(({ build, nullSafe }, at) =>
    compare(nullSafe ? 'is' : '=', reference(columns[at]), substitute(build, names)),
  );
  const estimatedRows = Math.ceil((stage.plan.estimatedRows ?? stage.rows) * share);
  stage.plan = { ...join('semi', stage.plan, copy, and(equalities)), estimatedRows };
}
