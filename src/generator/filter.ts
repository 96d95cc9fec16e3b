import { columnsIn, type Expression, isExternal } from '../plan/expression.ts';
import type { Filtering } from '../plan/physical.ts';
import { truthOf } from './expressions.ts';
import { applyKeyFilters, type KeyFilter } from './key-filters.ts';
import { lower } from './lower.ts';
import type { Stream } from './stream.ts';
import { traitsOf } from './traits.ts';

/** A key filter tests masked rows too, so where few rows are left it is worth dropping the others first. */
const FEW_ROWS = 0.35;

/** Whether a predicate is quicker to run on every row than rows are to drop, and can do no harm on any. */
function isFree(stream: Stream, predicate: Expression): boolean {
  // It is called for each row, also over a dictionary.
  if (isExternal(predicate)) return false;
  const { costly, mayFail } = traitsOf(stream, predicate);
  const [only, ...others] = columnsIn(predicate);
  const isLookedUp = others.length === 0 && stream.find(only)?.coded?.coding.kind === 'dictionary';
  return !mayFail && (!costly || isLookedUp);
}

/** Lets a LIMIT end the input after few calls. Other tasks would make calls for rows that come too late. */
function trickle({ b }: Stream, enough: number): void {
  b.serial = true;
  b.reshape('trickle', { options: { first: enough } });
}

/** Free predicates make one mask. The key filters come next, and each other predicate sees only the rows left. */
export function applyFilters(
  stream: Stream,
  { predicates, selectivity, compact, enough }: Filtering,
  keyFilters: readonly KeyFilter[],
): void {
  const { b } = stream;
  const apply = (predicate: Expression) => b.filter(truthOf(b, lower(stream, predicate)));
  const free = new Set(
    predicates.length === 1 && keyFilters.length === 0 && !isExternal(predicates[0])
      ? predicates
      : predicates.filter((predicate) => isFree(stream, predicate)),
  );
  for (const predicate of free) apply(predicate);
  if (keyFilters.length > 0 && selectivity < FEW_ROWS) b.compact();
  applyKeyFilters(stream, keyFilters);
  for (const predicate of predicates) {
    if (free.has(predicate)) continue;
    if (enough !== undefined && isExternal(predicate)) trickle(stream, enough);
    else if (traitsOf(stream, predicate).costly) b.compact();
    apply(predicate);
  }
  if (compact) b.compact();
}
