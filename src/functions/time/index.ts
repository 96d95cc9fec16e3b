import type { ScalarEntry } from '../define.ts';
import { arithmeticFunctions } from './arithmetic.ts';
import { timeBucket } from './buckets.ts';
import { clockFunctions } from './clock.ts';
import { differenceFunctions } from './differences.ts';
import { formatFunctions } from './formats.ts';
import { intervalFunctions } from './intervals.ts';
import { makingFunctions } from './making.ts';
import { partFunctions } from './parts.ts';
import { propertyFunctions } from './properties.ts';
import { dateTrunc } from './truncation.ts';

export const timeFunctions: readonly ScalarEntry[] = [
  ...clockFunctions,
  ...arithmeticFunctions,
  ...partFunctions,
  ...propertyFunctions,
  dateTrunc,
  timeBucket,
  ...differenceFunctions,
  ...makingFunctions,
  ...intervalFunctions,
  ...formatFunctions,
];
