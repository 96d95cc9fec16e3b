const SLICE_MS = 3;

let spentMs = 0;
let nextTurn: Promise<void> | undefined;

/**
 * Charges time on the JS thread to one budget that all queries share. Once that is spent, gives a promise to wait for,
 * which lets timers and I/O run.
 */
export function charge(ms: number): Promise<void> | undefined {
  spentMs += ms;
  if (spentMs < SLICE_MS) return undefined;
  nextTurn ??= new Promise((resolve) => {
    setImmediate(() => {
      spentMs = 0;
      nextTurn = undefined;
      resolve();
    });
  });
  return nextTurn;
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
