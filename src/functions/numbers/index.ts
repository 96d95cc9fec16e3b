import type { ScalarEntry } from '../define.ts';

export const numberFunctions: readonly ScalarEntry[] = [];
