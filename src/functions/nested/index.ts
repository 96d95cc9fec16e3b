import type { ScalarEntry } from '../define.ts';

export const nestedFunctions: readonly ScalarEntry[] = [];
