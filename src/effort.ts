// Planning holds the JS thread, and a short text can stand for a huge plan. So its inner loops count their steps here.
import { MorselError } from './errors.ts';

const MOST_STEPS = 20_000_000;
const STEPS_BETWEEN_LOOKS = 20_000;

let steps = 0;
let nextLook = Number.POSITIVE_INFINITY;
let interrupt: (() => void) | undefined;

/** Does synchronous work, which fails with LIMIT past its steps, or with whatever `check` throws now and then. */
export function metered<T>(check: (() => void) | undefined, work: () => T): T {
  steps = 0;
  nextLook = STEPS_BETWEEN_LOOKS;
  interrupt = check;
  try {
    return work();
  } finally {
    nextLook = Number.POSITIVE_INFINITY;
    interrupt = undefined;
  }
}

/** A step is about 40 ns of work, such as a look at one part of an expression. */
export function exert(count: number): void {
  steps += count;
  if (steps >= nextLook) lookUp();
}

/** Once it has thrown, it throws at every step, so code that recovers from errors cannot go on for long. */
function lookUp(): void {
  interrupt?.();
  if (steps > MOST_STEPS) throw new MorselError('LIMIT', 'This statement is too large to plan. Split it into steps.');
  nextLook = steps + STEPS_BETWEEN_LOOKS;
}
