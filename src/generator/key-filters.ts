import type { Builder } from '../bytecode/builder.ts';
import type { Column } from '../plan/expression.ts';
import type { Value } from '../types/value.ts';
import type { Stream } from './stream.ts';

/** The keys that a join has built, on their way down its other side. A row whose key is not among them can be dropped. */
export interface KeyFilter {
  readonly columns: readonly Column[];
  /** The share of rows that is expected to pass. */
  readonly selectivity: number;
  /** The arguments that hold the least and the greatest key, for a key of one integer. */
  readonly bounds: { readonly min: number; readonly max: number } | undefined;
  apply(b: Builder, key: readonly Value[]): void;
}

/** The filter in terms of other columns, if `translate` finds an equal one for each of its own. */
export function translateFilter(
  filter: KeyFilter,
  translate: (column: Column) => Column | undefined,
): KeyFilter | undefined {
  const columns = filter.columns.flatMap((column) => translate(column) ?? []);
  return columns.length === filter.columns.length ? { ...filter, columns } : undefined;
}

/** Those of the filters that can go further down, in the terms used there, and those that cannot. */
export function splitFilters(
  filters: readonly KeyFilter[],
  translate: (column: Column) => Column | undefined,
): { passed: KeyFilter[]; stopped: KeyFilter[] } {
  const translated = filters.map((filter) => translateFilter(filter, translate));
  return {
    passed: translated.flatMap((filter) => filter ?? []),
    stopped: filters.filter((_, index) => !translated[index]),
  };
}

export function applyKeyFilters(stream: Stream, filters: readonly KeyFilter[]): void {
  for (const filter of filters.toSorted((a, b) => a.selectivity - b.selectivity)) {
    filter.apply(
      stream.b,
      filter.columns.map((column) => stream.get(column)),
    );
  }
}
