// The inputs from which each libFuzzer target starts.
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { corpusPath } from '../support/corpus.ts';
import { Random } from './random.ts';

const CSV = [
  'a,1,2.5,2024-02-29,true\n"b ""c""\nd",-17,1e-3,1999-12-31,false\r\n,,,,\n',
  "12:30:01.5;2024-01-02 03:04:05.678+01:30;1 year 2 days 03:04:05;'é\\'ü';NA\n".repeat(3),
  '1,234,567\t1\u00a0000,5\t29 Feb 2024\t02/29/2024 11:59:59 PM\t2024060 235959.25+0100\n'.repeat(3),
  'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11 170141183460469231731687303715884105727 -0.000001 inf\n'.repeat(3),
];
const RECORD =
  '{"a": -1.5e3, "b": "\\u00e9\\ud83d\\ude00\\n", "c": [1, null, {"a": true}], "d": {"a": "2024-02-29", "b": []}}';
const JSON_TEXTS = [`${RECORD}\n`.repeat(3), `[${RECORD},\n {"d": 18446744073709551616, "a": 7}]`, '1 "two" [3] null'];

const randomBytes = (random: Random, count: number) => Buffer.from(random.some(count, count, () => random.below(256)));

function smallFiles(folder: string, extension: string, mostBytes: number): Buffer[] {
  if (!existsSync(corpusPath(folder))) return [];
  return readdirSync(corpusPath(folder), { recursive: true, encoding: 'utf8' })
    .map((name) => corpusPath(folder, name))
    .filter((path) => path.endsWith(extension) && statSync(path).size <= mostBytes)
    .map((path) => readFileSync(path));
}

/** The targets for text take their options from the last bytes. */
function withOptions(texts: readonly (string | Buffer)[], optionBytes: number): Buffer[] {
  const random = new Random(1);
  return texts.flatMap((text) =>
    [Buffer.alloc(optionBytes), ...random.some(20, 20, () => randomBytes(random, optionBytes))].map((options) =>
      Buffer.concat([Buffer.from(text), options]),
    ),
  );
}

function noise(bytes: number): Buffer[] {
  const random = new Random(1);
  return random.some(50, 50, () => randomBytes(random, bytes));
}

export const SEEDS: Readonly<Record<string, () => Buffer[]>> = {
  arrow: () => noise(1000),
  bytecode: () => noise(400),
  csv: () => withOptions([...CSV, ...smallFiles('csv', '.csv', 2000)], 9),
  json: () => withOptions(JSON_TEXTS, 14),
  parquet: () => smallFiles('parquet', '.parquet', 20_000),
};
