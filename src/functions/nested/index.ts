import type { ScalarEntry } from '../define.ts';
import { json } from './json.ts';
import { lists } from './lists.ts';
import { maps } from './maps.ts';
import { series } from './series.ts';
import { slices } from './slices.ts';
import { structs } from './structs.ts';
import { summaries } from './summaries.ts';
import { zip } from './transform.ts';
import { vectors } from './vectors.ts';

export const nestedFunctions: readonly ScalarEntry[] = [
  ...lists,
  ...slices,
  ...series,
  ...summaries,
  ...vectors,
  zip,
  ...structs,
  ...maps,
  ...json,
];
