import type { FrameBound, WindowCall } from '../../plan/logical.ts';
import { canSplit } from '../../plan/rules/split-aggregate.ts';

/** How a call can be computed where a window partition comes in pieces. */
export interface Piecewise {
  /**
   * - `local`: it looks only at rows nearby, which the piece's margins bring.
   * - `position`: it follows from its value in the piece, and the rows before and in all.
   * - `carried`: it follows from its value in the piece, and its value in the row before.
   * - `total`: it is an aggregate of the whole partition, which a pass of its own computes.
   */
  readonly way: 'local' | 'position' | 'carried' | 'total';
  /** Where it depends on the rows that tie: whether their count or total will do, or they must lie in one piece. */
  readonly peers?: 'counted' | 'present' | undefined;
  /** How far it looks, in rows. */
  readonly before?: number;
  readonly after?: number;
}

const reaching = (...distances: number[]): Piecewise => ({
  way: 'local',
  before: Math.max(0, ...distances.map((distance) => -distance)),
  after: Math.max(0, ...distances),
});

/** No partition has so many rows. */
const FARTHEST = 2 ** 50;

function constantOf(expression: WindowCall['args'][number]): number | undefined {
  if (expression.kind !== 'constant') return undefined;
  return Math.max(Math.min(Number(expression.value), FARTHEST), -FARTHEST);
}

function distanceOf(bound: FrameBound): number | undefined {
  if (!('value' in bound)) return bound.kind === 'current' ? 0 : undefined;
  const distance = constantOf(bound.value);
  return distance === undefined || bound.kind === 'following' ? distance : -distance;
}

function overFrame(call: WindowCall, isOrdered: boolean): Piecewise | undefined {
  const { function: fn, frame, args, distinct } = call;
  const { unit, start, end, exclude } = frame;
  const [first, last] = [distanceOf(start), distanceOf(end)];
  if (unit === 'rows' && first !== undefined && last !== undefined)
    return { ...reaching(first, last), peers: exclude === 'group' || exclude === 'ties' ? 'present' : undefined };
  if (start.kind !== 'unbounded' || exclude !== 'none' || distinct || call.ordinal) return undefined;
  const isWhole = end.kind === 'unbounded' || (end.kind === 'current' && unit !== 'rows' && !isOrdered);
  if (isWhole && typeof fn !== 'string') return fn.orderSensitive && isOrdered ? undefined : { way: 'total' };
  if (fn === 'first_value' && !call.ignoreNulls && !('value' in end)) return { way: 'carried' };
  if (end.kind !== 'current') return undefined;
  const carries = typeof fn === 'string' ? fn !== 'nth_value' : canSplit({ column: call.column, binding: fn, args });
  const peers = typeof fn === 'string' ? 'present' : 'counted';
  return carries ? { way: 'carried', peers: unit === 'rows' ? undefined : peers } : undefined;
}

/** Undefined for a call that needs all of its partition at once. */
export function piecewise(call: WindowCall, isOrdered: boolean): Piecewise | undefined {
  switch (call.function) {
    case 'row_number':
      return { way: 'position' };
    case 'ntile':
      return constantOf(call.args[0]) === undefined ? undefined : { way: 'position' };
    case 'rank':
    case 'percent_rank':
    case 'cume_dist':
      return { way: 'position', peers: 'counted' };
    case 'dense_rank':
      return { way: 'carried', peers: 'counted' };
    case 'lag':
    case 'lead': {
      const distance = constantOf(call.args[1]);
      if (distance === undefined || call.ignoreNulls) return undefined;
      return reaching(call.function === 'lag' ? -distance : distance);
    }
    default:
      return overFrame(call, isOrdered);
  }
}
