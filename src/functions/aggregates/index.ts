import type { AggregateEntry } from '../define.ts';

export const aggregates: readonly AggregateEntry[] = [];
