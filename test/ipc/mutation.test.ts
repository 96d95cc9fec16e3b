import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { MorselError } from '../../src/index.ts';
import { corpusPath, describeCorpus } from '../support/corpus.ts';
import { testDatabase, testFolder } from '../support/database.ts';

const RUNS = Number(process.env.MUTATION_RUNS ?? 80);
const SAMPLES = [
  ...[
    'nested_dictionary',
    'binary_view',
    'map',
    'recursive_nested',
    'nested_large_offsets',
    'list_view',
    'run_end_encoded',
  ].map((name) => `cpp-21.0.0/generated_${name}`),
  ...['lz4', 'zstd'].map((name) => `2.0.0-compression/generated_${name}`),
].flatMap((name) => [`${name}.stream`, `${name}.arrow_file`]);

const place = fc.noBias(fc.nat());
const word = fc.oneof(fc.constantFrom(0, 1, -1, 2 ** 31 - 1, -(2 ** 31), 65_536), fc.integer({ min: 0, max: 300 }));
const change = fc.oneof(
  fc.tuple(place, fc.nat(7)).map(
    ([at, bit]) =>
      (bytes) =>
        (bytes[at % bytes.length] ^= 1 << bit),
  ),
  fc.tuple(place, word).map(
    ([at, value]) =>
      (bytes) =>
        bytes.writeInt32LE(value, 4 * (at % (bytes.length >> 2))),
  ),
);

describeCorpus('damaged Arrow files', () => {
  test.each(SAMPLES)('%s gives rows, or an error that names the file', async (sample) => {
    const db = testDatabase({ memoryLimit: '256MB', tier: 'interpreted', timestamps: 'string' });
    const original = readFileSync(corpusPath('arrow', sample));
    const folder = testFolder();
    let [count, refused] = [0, 0];
    const reads = async (changes) => {
      const bytes = Buffer.from(original);
      for (const apply of changes) apply(bytes);
      const path = join(folder, `${count++}.arrow`);
      writeFileSync(path, bytes);
      await db
        .query(`FROM '${path}'`)
        .values()
        .catch((error) => {
          refused++;
          expect(error).toBeInstanceOf(MorselError);
          if (error.code === 'OUT_OF_MEMORY') return;
          expect(error.code, error.message).toMatch(/^(INPUT|LIMIT|UNSUPPORTED|CONVERSION)$/);
          expect(error.message).toContain(path);
        });
    };
    await fc.assert(fc.property(fc.array(change, { minLength: 1, maxLength: 3 }), reads), {
      seed: 4,
      numRuns: RUNS,
      endOnFailure: true,
    });
    expect(refused).toBeGreaterThan(RUNS / 20);
  });
});
