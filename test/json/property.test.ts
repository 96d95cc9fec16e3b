import { gzipSync } from 'node:zlib';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { jsonFormat } from '../../src/sources/json/format.ts';
import { fileOf, readFile } from '../csv/read.ts';
import { sample } from '../support/sample.ts';
import { select } from './read.ts';

const RUNS = { seed: 4, numRuns: 200 };

const text = fc.string({ unit: fc.constantFrom(...'ab \\\\"""[]{},:\n\0é€😀', 'x'.repeat(29), '\\'.repeat(35)) });
const scalars = [
  text,
  fc.boolean(),
  fc.integer({ min: -99, max: 99 }),
  fc.maxSafeInteger(),
  fc.double({ noNaN: true, min: -1e15, max: 1e15 }).map((number) => number + 0),
  fc
    .tuple(fc.maxSafeInteger(), fc.nat(15), fc.nat(18))
    .map(([n, cut, scale]) => Math.trunc(n / 10 ** cut) / 10 ** scale + 0),
];
const key = fc.constantFrom('a', 'b', 'c', 'd "', 'é', 'a key that takes three vectors to compare', 'k'.repeat(70));

/** Generates generators, so that the values at one path mostly have one type, as in real files. */
const { objects } = fc.letrec((tie) => ({
  values: fc
    .oneof(
      { maxDepth: 3 },
      { arbitrary: fc.constantFrom(...scalars), weight: 5 },
      tie('objects'),
      tie('values').map((values) => fc.array(values, { maxLength: 4 })),
      fc.tuple(tie('values'), tie('values')).map((pair) => fc.oneof(...pair)),
    )
    .map((values) => fc.option(values)),
  objects: fc
    .dictionary(key, tie('values'), { minKeys: 1 })
    .map((model) =>
      fc
        .tuple(fc.record(model, { requiredKeys: [] }), fc.nat(4))
        .map(([object, order]) =>
          Object.fromEntries(order === 0 ? Object.entries(object).reverse() : Object.entries(object)),
        ),
    ),
}));

const LAYOUTS = {
  newline_delimited: (records) => records.map((record) => JSON.stringify(record)).join('\r\n'),
  unstructured: (records) => records.map((record, at) => JSON.stringify(record, null, at % 3)).join(' '),
  array: (records) => JSON.stringify(records, null, records.length % 3),
};
const files = fc.record({
  records: objects.chain((record) => fc.array(record, { minLength: 1, maxLength: 30, size: 'max' })),
  format: fc.constantFrom(...Object.keys(LAYOUTS)),
  how: fc.record({
    largestMorsel: fc.constantFrom(1, 7, 64, 65, 200, 5000),
    threads: fc.constantFrom(1, 3),
    tier: fc.constant('baseline'),
    leastReview: fc.constant(0),
  }),
});

/** Whether a value that was read says what the original does. Absent keys are NULL, and mixed values are JSON text. */
function agrees(found, original): boolean {
  if (original === null || original === undefined) return found === null || found === undefined;
  if (found === original) return true;
  if (typeof found === 'string') return agrees(JSON.parse(found), original);
  if (typeof found !== 'object' || typeof original !== 'object' || found === null) return false;
  if (Array.isArray(found) !== Array.isArray(original) || found.length !== original.length) return false;
  const plain = found instanceof Map ? Object.fromEntries(found) : found;
  return Object.keys({ ...plain, ...original }).every((name) => agrees(plain[name], original[name]));
}

test('records are read as JSON.parse reads them, wherever morsels are cut and whatever the sample missed', () =>
  fc.assert(
    fc.property(files, fc.boolean(), async ({ records, format, how }, isCompressed) => {
      const content = LAYOUTS[format](records);
      const file = fileOf(isCompressed ? gzipSync(content) : content);
      const { names, rows } = await readFile(file, { format, sample_size: 1 }, how, jsonFormat);
      const found = rows.map((row) =>
        names[0] === 'json' ? row[0] : Object.fromEntries(names.map((name, column) => [name, row[column]])),
      );
      expect(found).toSatisfy(() => agrees(found, records));
    }),
    RUNS,
  ));

test('a morsel of only backslashes does not hide that a line has begun', async () => {
  const file = fileOf(`{"a":1}\n${'\\'.repeat(8)}{"a":2}\n{"a":3}\n`);
  const options = { format: 'newline_delimited', ignore_errors: true };
  const { rows } = await readFile(file, options, { largestMorsel: 8, threads: 1, tier: 'baseline' }, jsonFormat);
  expect(rows.map(String)).toEqual(['1', '3']);
});

const mutation = fc.tuple(fc.nat(), fc.nat(2), fc.constantFrom('', ...'"\\[]{},:0-.et \n\t\x80\xe2\0', '\\u12'));

function mutated(content: string, [place, removed, inserted]): Buffer {
  const bytes = Buffer.from(content);
  const at = place % bytes.length;
  return Buffer.concat([bytes.subarray(0, at), Buffer.from(inserted, 'latin1'), bytes.subarray(at + removed)]);
}

/** Undefined where it is malformed. We also allow trailing commas. */
function parsed(bytes: Buffer) {
  try {
    const content = new TextDecoder('utf-8', { fatal: true }).decode(bytes);
    const trailingComma = /("(?:[^"\\]|\\.)*"|[[{]\s*,)|,(?=\s*[\]}])/gs;
    return JSON.parse(content.replace(trailingComma, (_, kept) => kept ?? ' '));
  } catch {
    return undefined;
  }
}

test('a damaged array is refused exactly when JSON.parse refuses it, whether or not its values are read', () =>
  fc.assert(
    fc.property(files, mutation, fc.boolean(), async ({ records, how }, change, readsValues) => {
      const bytes = mutated(LAYOUTS.array(records), change);
      const options = { format: 'array', sample_size: 1, records: false, duplicate_keys: 'last' };
      const reading = readFile(fileOf(bytes), options, readsValues ? how : { ...how, columns: [] }, jsonFormat);
      const expected = parsed(bytes);
      if (bytes.toString().trim() === '') expect((await reading).rows).toEqual([]);
      else if (Array.isArray(expected)) expect((await reading).rows).toHaveLength(expected.length);
      else await expect(reading).rejects.toMatchObject({ code: 'INPUT' });
    }),
    RUNS,
  ));

test('the functions take the texts that JSON.parse takes', async () => {
  const texts = sample(
    fc.tuple(
      objects.chain((record) => record),
      mutation,
    ),
    RUNS,
  ).map(([record, change]) => mutated(JSON.stringify(record, null, change[0] % 2), change).toString());
  const file = fileOf(JSON.stringify(texts));
  const rows = await select(
    `SELECT CASE WHEN json_valid(json) THEN json(json) END AS printed FROM read_json('${file}')`,
  );
  expect(rows.map(({ printed }) => (printed === null ? undefined : JSON.stringify(JSON.parse(printed))))).toEqual(
    texts.map((content) => JSON.stringify(parsed(Buffer.from(content)))),
  );
});
