import { type Machine, VECTOR_SIZE, WIDTH } from './machine.ts';

/** Lets SIMD code run past a vector's end, and keeps vectors from all falling into the same cache sets. */
const SLACK = 64;

/** A vector that is live from one moment to another, both included. */
export interface FrameRequest {
  readonly type: Machine;
  readonly first: number;
  readonly last: number;
}

/** Gives each request an offset from `start` on. Space is reused, latest first, so that it is still in the cache. */
export function placeInFrame(requests: readonly FrameRequest[], start: number): { offsets: number[]; end: number } {
  const indexes = [...requests.keys()];
  const byFirst = indexes.toSorted((a, b) => requests[a].first - requests[b].first);
  const byLast = indexes.sort((a, b) => requests[a].last - requests[b].last);
  const free: Record<number, number[]> = { 1: [], 4: [], 8: [], 16: [] };
  const offsets = new Array<number>(requests.length);
  let end = start;
  let expired = 0;
  for (const index of byFirst) {
    const { type, first } = requests[index];
    for (; requests[byLast[expired]].last < first; expired++) {
      free[WIDTH[requests[byLast[expired]].type]].push(offsets[byLast[expired]]);
    }
    const reused = free[WIDTH[type]].pop();
    offsets[index] = reused ?? end;
    if (reused === undefined) end += WIDTH[type] * VECTOR_SIZE + SLACK;
  }
  return { offsets, end };
}
