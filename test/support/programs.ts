import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { describe, it } from 'vitest';

export const root = join(import.meta.dirname, '../..');

/** `npm test` builds it. */
export const command = join(root, 'dist/cli.cjs');

/** A suite that needs a program. Where that is absent, it is skipped with a message, and under CI it fails. */
export function describeWith(program: string, name: string, suite: (path: string) => void): void {
  const path = process.env.PATH.split(delimiter)
    .map((folder) => join(folder, program))
    .find(existsSync);
  if (path) {
    describe(name, () => suite(path));
    return;
  }
  it(name, (context) => {
    if (process.env.CI === 'true') throw new Error(`${program} is not installed`);
    context.skip(`${program} is not installed`);
  });
}
