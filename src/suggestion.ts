import { createRequire } from 'node:module';

const LONGEST_COMPARED = 200;

/** A sentence that offers the candidate nearest to a name, with a space before it, or nothing if there is none. */
export function suggestion(name: string, candidates: Iterable<string>): string {
  // Only errors need the library, so it stays out of the time to start.
  const { distance }: typeof import('fastest-levenshtein') = createRequire(import.meta.url)('fastest-levenshtein');
  const wanted = name.toLowerCase().slice(0, LONGEST_COMPARED);
  let nearest: string | undefined;
  let least = Number.POSITIVE_INFINITY;
  for (const candidate of candidates) {
    const edits = distance(wanted, candidate.toLowerCase().slice(0, LONGEST_COMPARED));
    if (edits < least) [nearest, least] = [candidate, edits];
  }
  return nearest === undefined ? '' : ` Did you mean "${nearest}"?`;
}
