import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { testFolder } from '../support/database.ts';

export function write(root: string, files: Record<string, string | Uint8Array>): string {
  for (const [name, contents] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), contents);
  }
  return root;
}

/** A folder with these files, at any depth. */
export const tree = (files: Record<string, string | Uint8Array>) => write(testFolder(), files);

export const range = (count: number, from = 0) => Array.from({ length: count }, (_, index) => from + index);

/** A CSV file whose column `n` counts up. */
export const counting = (count: number, from = 0) =>
  `n,note\n${range(count, from)
    .map((n) => `${n},"row\n${n}"\n`)
    .join('')}`;

export const column = async (query) => (await query.values()).map(([value]) => value);
