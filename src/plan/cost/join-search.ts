import { exert } from '../../effort.ts';
import { MIRRORED_JOINS } from '../rules/simplify-outer-joins.ts';
import { type Cost, joinCost, type Side, sideOf, totalOf } from './join-cost.ts';
import type { Attachment, JoinGraph } from './join-graph.ts';

/** The most parts that are searched exhaustively. The time for that triples with each. */
const MOST_EXHAUSTIVE_PARTS = 12;
const FACTORS_TRIED = 4;
const ATTACHMENTS_TRIED = 16;
const STEPS_FOR_SET = 100;

/** Some relations, joined in some order. */
export interface JoinTree extends Side {
  readonly members: readonly number[];
  readonly sides?: readonly [left: JoinTree, right: JoinTree] | undefined;
  /** Set while it is the right side of an attachment, alone. */
  readonly attachment?: Attachment | undefined;
}

/** An attachment may build either side, which a later rule decides by the same costs. */
function costOf(left: JoinTree, right: JoinTree, rows: number, hasKeys: boolean): Cost {
  if (!right.attachment) return joinCost('inner', left, right, rows, hasKeys);
  const { join, matching } = right.attachment;
  const pairs = left.rows * matching.perRow;
  const forward = joinCost(join.type, left, right, pairs, hasKeys);
  const mirrored = MIRRORED_JOINS[join.type];
  const backward = mirrored && joinCost(mirrored, right, left, pairs, hasKeys);
  return backward && totalOf(backward) < totalOf(forward) ? backward : forward;
}

function joined(left: JoinTree, right: JoinTree, members: readonly number[], rows: number, cost: Cost): JoinTree {
  const keepsRight = !right.attachment || right.attachment.join.type === 'left';
  const width = left.width + (keepsRight ? right.width : 0);
  return { members, rows, width, fixed: cost.fixed, streamed: cost.streamed, sides: [left, right] };
}

const canJoin = (left: JoinTree, right: JoinTree): boolean =>
  !left.attachment && (right.attachment?.requires.every((relation) => left.members.includes(relation)) ?? true);

class Search {
  private readonly graph: JoinGraph;
  private parts: JoinTree[];
  /** The joins of linked parts that are possible now. */
  private candidates: JoinTree[] = [];

  constructor(graph: JoinGraph) {
    this.graph = graph;
    this.parts = graph.relations.map(({ plan, estimate, attachment }, index) => ({
      ...sideOf(plan, estimate),
      members: [index],
      attachment,
    }));
  }

  run(): JoinTree {
    if (this.parts.length > MOST_EXHAUSTIVE_PARTS) this.candidates = this.pairs((a, b) => this.areLinked(a, b));
    while (this.parts.length > MOST_EXHAUSTIVE_PARTS) this.joinSmallest();
    this.candidates = [];
    for (this.joinExhaustively(); this.parts.length > 1; this.joinExhaustively()) {
      this.joinSmallest();
      this.candidates = [];
    }
    return this.parts[0];
  }

  private areLinked(first: JoinTree, second: JoinTree, by: 'neighbours' | 'keyNeighbours' = 'neighbours'): boolean {
    const { relations } = this.graph;
    exert((first.members.length * second.members.length) / 4);
    return first.members.some((member) => second.members.some((other) => relations[member][by].has(other)));
  }

  /** The cheaper way round, if either is allowed. */
  private join(first: JoinTree, second: JoinTree): JoinTree[] {
    const orders = ([[first, second] as const, [second, first] as const] as const).filter((sides) => canJoin(...sides));
    if (orders.length === 0) return [];
    const members = [...first.members, ...second.members];
    const rows = this.graph.rowsOf(members);
    const hasKeys = this.areLinked(first, second, 'keyNeighbours');
    const trees = orders.map((sides) => joined(...sides, members, rows, costOf(...sides, rows, hasKeys)));
    return [trees.reduce((best, tree) => (totalOf(tree) < totalOf(best) ? tree : best))];
  }

  private pairs(test: (first: JoinTree, second: JoinTree) => boolean, parts = this.parts): JoinTree[] {
    return parts.flatMap((first, index) =>
      parts.slice(index + 1).flatMap((second) => (test(first, second) ? this.join(first, second) : [])),
    );
  }

  /** Among many parts, the smallest product is one of the smallest. */
  private crossProducts(): JoinTree[] {
    if (this.parts.length <= MOST_EXHAUSTIVE_PARTS) return this.pairs(() => true);
    const ascending = this.parts.filter(({ attachment }) => !attachment).sort((a, b) => a.rows - b.rows);
    return this.pairs(() => true, ascending.slice(0, FACTORS_TRIED));
  }

  /** The greedy step. Where no parts are linked, it makes the smallest cross product. */
  private joinSmallest(): void {
    const choices = this.candidates.length > 0 ? this.candidates : this.crossProducts();
    exert(choices.length + this.parts.length);
    const chosen = choices.reduce((best, tree) => (tree.rows < best.rows ? tree : best));
    const isUsed = (part: JoinTree) => chosen.sides?.includes(part);
    this.parts = this.parts.filter((part) => !isUsed(part));
    this.candidates = [...this.candidates.filter(({ sides }) => !sides?.some(isUsed)), ...this.joinsWith(chosen)];
    this.parts.push(chosen);
  }

  /** Attachments wait for this tree whatever else is joined, so hundreds of them need not all be tried at each step. */
  private joinsWith(tree: JoinTree): JoinTree[] {
    let attachments = 0;
    return this.parts.flatMap((part) => {
      if (part.attachment && attachments === ATTACHMENTS_TRIED) return [];
      const joins = this.areLinked(tree, part) ? this.join(tree, part) : [];
      if (part.attachment) attachments += joins.length;
      return joins;
    });
  }

  /** For each set of parts, as a bit mask, the parts that are linked with it. */
  private neighbourhoods(by: 'neighbours' | 'keyNeighbours'): Int32Array {
    const { parts } = this;
    const ofPart = parts.map((part) =>
      parts.reduce((mask, other, index) => (this.areLinked(part, other, by) ? mask | (1 << index) : mask), 0),
    );
    const ofSet = new Int32Array(1 << parts.length);
    for (let set = 1; set < ofSet.length; set++)
      ofSet[set] = ofSet[set & (set - 1)] | ofPart[31 - Math.clz32(set & -set)];
    return ofSet;
  }

  /** Finds the best tree for every connected set of parts, and replaces the parts with the largest of those. */
  private joinExhaustively(): void {
    const [linked, keyed] = [this.neighbourhoods('neighbours'), this.neighbourhoods('keyNeighbours')];
    const best = new Array<JoinTree | undefined>(linked.length).fill(undefined);
    for (const [index, part] of this.parts.entries()) best[1 << index] = part;
    for (let set = 3; set < best.length; set++) {
      if (best[set] || !isConnected(set, linked)) continue;
      exert(STEPS_FOR_SET);
      for (let half = (set - 1) & set; half > 0; half = (half - 1) & set) {
        const left = best[half];
        const right = left && best[set ^ half];
        if (!left || !right || !canJoin(left, right)) continue;
        const known = best[set];
        const members = known?.members ?? [...left.members, ...right.members];
        const rows = known?.rows ?? this.graph.rowsOf(members);
        const cost = costOf(left, right, rows, (keyed[half] & (set ^ half)) !== 0);
        if (!known || totalOf(cost) < totalOf(known)) best[set] = joined(left, right, members, rows, cost);
      }
    }
    this.parts = [];
    for (let set = best.length - 1, taken = 0; set > 0; set--) {
      const tree = best[set];
      if (!tree || set & taken) continue;
      this.parts.push(tree);
      taken |= set;
    }
  }
}

function isConnected(set: number, linked: Int32Array): boolean {
  let reached = set & -set;
  for (let before = 0; reached !== before; reached |= linked[reached] & set) before = reached;
  return reached === set;
}

/** The cheapest bushy tree: by dynamic programming over connected sets, after greedy steps if there are too many. */
export const findJoinOrder = (graph: JoinGraph): JoinTree => new Search(graph).run();
