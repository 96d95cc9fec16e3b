import type { ScalarEntry } from '../define.ts';

export const otherFunctions: readonly ScalarEntry[] = [];
