import type { ScalarEntry } from '../define.ts';
import { arithmeticFunctions } from './arithmetic.ts';
import { intervalFunctions } from './intervals.ts';
import { partFunctions } from './parts.ts';

export const timeFunctions: readonly ScalarEntry[] = [...arithmeticFunctions, ...partFunctions, ...intervalFunctions];
