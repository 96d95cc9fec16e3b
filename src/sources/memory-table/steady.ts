import { contains, hull, type Range } from '../../bytecode/machine.ts';
import type { ColumnSummary } from './version.ts';

/** Bounds that are passed move this many spans further. */
const HEADROOM = 3n;

function atScale({ min, max, scale }: ColumnSummary, wanted: number): Range {
  const factor = 10n ** BigInt(wanted - scale);
  return { min: min * factor, max: max * factor };
}

function covering(known: ColumnSummary, actual: ColumnSummary): ColumnSummary {
  const nulls = Math.max(known.nulls, actual.nulls);
  if (known.encoding === 'absent') return { ...actual, nulls };
  if (actual.encoding === 'absent') return { ...known, nulls };
  if (known.encoding !== actual.encoding) return { ...actual, encoding: 'plain', nulls };
  const scale = Math.max(known.scale, actual.scale);
  const [before, now] = [atScale(known, scale), atScale(actual, scale)];
  if (contains(before, now)) return { ...known, ...before, scale, nulls };
  const { min, max } = hull(before, now);
  const room = actual.encoding === 'dictionary' ? 0n : (max - min) * HEADROOM;
  return { ...known, min: min < before.min ? min - room : min, max: max > before.max ? max + room : max, scale, nulls };
}

/** Summaries that only ever widen, so that one program serves a table whose rows keep being exchanged. */
export class SteadySummaries {
  private readonly known: ColumnSummary[] = [];

  covering(column: number, actual: ColumnSummary): ColumnSummary {
    const known = this.known[column] ? covering(this.known[column], actual) : actual;
    this.known[column] = known;
    // A version with no text has no dictionary to decode from.
    return known.encoding === 'dictionary' && actual.encoding === 'absent' ? actual : known;
  }
}
