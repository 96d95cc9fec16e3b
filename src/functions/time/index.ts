import type { ScalarEntry } from '../define.ts';

export const timeFunctions: readonly ScalarEntry[] = [];
