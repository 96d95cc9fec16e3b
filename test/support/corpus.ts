import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { describe, it } from 'vitest';

const root = fileURLToPath(new URL('../../../shared/corpus/', import.meta.url));

/** A file or folder of the public test data, which lives beside the repository. */
export function corpusPath(...parts: string[]): string {
  return root + parts.join('/');
}

/** A suite that reads the corpus. Where that is absent, it is skipped with a message, and under CI it fails. */
export function describeCorpus(name: string, suite: () => void): void {
  if (existsSync(root)) {
    describe(name, suite);
    return;
  }
  it(name, (context) => {
    const message = `The test corpus is not at ${root}`;
    if (process.env.CI === 'true') throw new Error(message);
    console.warn(`Skipping "${name}". ${message}`);
    context.skip(message);
  });
}
