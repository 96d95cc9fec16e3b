import type { ScalarEntry } from '../define.ts';

export const textFunctions: readonly ScalarEntry[] = [];
