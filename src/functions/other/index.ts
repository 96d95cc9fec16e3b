import { meanOfSum } from '../aggregates/sums.ts';
import type { ScalarEntry } from '../define.ts';
import { choices } from './choices.ts';
import { failures } from './failures.ts';
import { identity } from './identity.ts';

export const otherFunctions: readonly ScalarEntry[] = [...choices, ...identity, ...failures, meanOfSum];
