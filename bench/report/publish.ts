import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { SavedResult } from '../results.ts';
import { chart } from './chart.ts';
import { SECTIONS } from './sections.ts';
import { standingsOf } from './standings.ts';
import { isPublished } from './targets.ts';

const GENERATED = /(<!-- generated: (\w+) -->\n).*?(<!-- end -->)/gs;

const toFourDigits = (key: string, value: unknown) =>
  typeof value === 'number' && /(Ms|Bytes)$/.test(key) ? Number(value.toPrecision(4)) : value;

function readResults(folder: string): SavedResult[] {
  const files = existsSync(folder) ? readdirSync(folder).filter((file) => file.endsWith('.json')) : [];
  return files.map((file) => JSON.parse(readFileSync(join(folder, file), 'utf8'), toFourDigits));
}

/** A later run of some queries replaces their figures, better or worse, where it was made in the same way. */
function amended(whole: SavedResult | undefined, part: SavedResult): SavedResult | undefined {
  const methodOf = ({ contenders, threads, runs, apart, machine }: SavedResult) =>
    JSON.stringify([contenders, threads, runs, apart, machine.cpu]);
  if (!whole || methodOf(whole) !== methodOf(part)) return undefined;
  return {
    ...whole,
    queries: whole.queries.map((query) => part.queries.find(({ name }) => name === query.name) ?? query),
  };
}

/**
 * Rewrites the marked parts of performance.md, and its chart. The figures are kept beside them, one workload on a line,
 * so that those of a workload stay until it has been run again. Returns the names of the runs that were left out.
 */
export function publish(resultsFolder: string, docsFolder: string): string[] {
  const [page, store, picture] = ['md', 'jsonl', 'svg'].map((ending) => join(docsFolder, `performance.${ending}`));
  const lines = readFileSync(store, 'utf8').split('\n').filter(Boolean);
  const fresh = readResults(resultsFolder);
  const byDate = [...lines.map((line): SavedResult => JSON.parse(line)), ...fresh].sort((a, b) =>
    a.date.localeCompare(b.date),
  );
  const latest = new Map<string, SavedResult>();
  const leftOut: string[] = [];
  for (const result of byDate) {
    const whole = result.partial ? amended(latest.get(result.name), result) : result;
    if (whole && isPublished(result.name)) latest.set(result.name, whole);
    else leftOut.push(result.name);
  }
  const results = [...latest.values()].sort((a, b) => a.name.localeCompare(b.name, 'en'));

  const text = readFileSync(page, 'utf8').replace(GENERATED, (_, start: string, name: string, end: string) => {
    if (!Object.hasOwn(SECTIONS, name)) throw new Error(`${page} has a marker for "${name}", which is no section.`);
    return `${start}\n${SECTIONS[name](results)}\n\n${end}`;
  });
  writeFileSync(page, text);
  writeFileSync(store, results.map((result) => `${JSON.stringify(result)}\n`).join(''));
  writeFileSync(picture, chart(standingsOf(results)));
  return leftOut;
}
