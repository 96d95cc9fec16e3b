const SLICE_MS = 1;
/** Brief work may run past the slice, and goes first in all turns of a round but one. */
const SLICE_FOR_BRIEF_MS = 8;
const TURNS_IN_ROUND = 4;

let spentMs = 0;
let turn = 0;
let isTurnBooked = false;
const brief: (() => void)[] = [];
const long: (() => void)[] = [];

function beginTurn(): void {
  isTurnBooked = false;
  spentMs = 0;
  turn++;
}

/** Each waiter has an immediate of its own, so that the next is resumed only if the last has left some time. */
function bookResumption(): void {
  if (!isTurnBooked) setImmediate(beginTurn);
  isTurnBooked = true;
  setImmediate(resumeOne);
}

function resumeOne(): void {
  if (spentMs >= SLICE_MS) bookResumption();
  else (turn % TURNS_IN_ROUND === 0 ? (long.shift() ?? brief.shift()) : (brief.shift() ?? long.shift()))?.();
}

/** `charge`, for work that cannot wait just now. */
export function note(ms: number): void {
  spentMs += ms;
}

/**
 * Charges time on the JS thread to one budget that all queries share. Once that is spent, gives a promise to wait for,
 * which lets timers and I/O run.
 */
export function charge(ms: number, isBrief = false): Promise<void> | undefined {
  note(ms);
  if (spentMs < (isBrief ? SLICE_FOR_BRIEF_MS : SLICE_MS)) return undefined;
  bookResumption();
  return new Promise((resolve) => (isBrief ? brief : long).push(resolve));
}

/** For a long loop on the JS thread: await the function in each round. */
export function pacer(): () => Promise<void> | undefined {
  let mark = performance.now();
  return () => {
    const pause = charge(performance.now() - mark);
    mark = performance.now();
    return pause?.then(() => {
      mark = performance.now();
    });
  };
}
