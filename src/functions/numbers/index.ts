import type { ScalarEntry } from '../define.ts';
import { arithmetic } from './arithmetic.ts';
import { floats } from './floats.ts';
import { integers } from './integers.ts';
import { random } from './random.ts';
import { rounding } from './rounding.ts';

export const numberFunctions: readonly ScalarEntry[] = [...arithmetic, ...rounding, ...floats, ...integers, ...random];
