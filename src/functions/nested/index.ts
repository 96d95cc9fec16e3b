import type { ScalarEntry } from '../define.ts';
import { lists } from './lists.ts';
import { maps } from './maps.ts';
import { structs } from './structs.ts';

export const nestedFunctions: readonly ScalarEntry[] = [...lists, ...structs, ...maps];
