import { readdirSync, readFileSync } from 'node:fs';
import { DataType, Table, tableFromIPC, Vector } from 'apache-arrow';
import { expect, test } from 'vitest';
import { arrowSource } from '../src/sources/arrow/source.ts';
import { corpusPath, describeCorpus } from './support/corpus.ts';
import { newBudget, read, scanProgram } from './support/pipelines.ts';

const NANOS_PER_UNIT = [10n ** 9n, 10n ** 6n, 1000n, 1n];

/** A value as apache-arrow reads it, in a form that does not depend on its unit, width or encoding. */
function plain(column, row) {
  const { type } = column;
  if (!column.isValid(row)) return null;
  if (DataType.isDictionary(type) || DataType.isInterval(type) || DataType.isTimestamp(type) || type.children) {
    const chunk = column.slice(row, row + 1).data.find(({ length }) => length > 0);
    if (DataType.isDictionary(type)) return plain(chunk.dictionary, Number(chunk.values[0]));
    if (DataType.isTimestamp(type)) return chunk.values[0] * NANOS_PER_UNIT[type.unit];
    if (DataType.isInterval(type)) return plainInterval(type.unit, chunk.values);
    const children = chunk.children.map((child) => new Vector([child]));
    if (DataType.isStruct(type)) return children.map((child) => plain(child, 0));
    const [begin, end] = chunk.valueOffsets ? [...chunk.valueOffsets].map(Number) : [0, type.listSize];
    return Array.from({ length: end - begin }, (_, index) => plain(children[0], begin + index));
  }
  const value = column.get(row);
  if (DataType.isDecimal(type))
    return BigInt.asIntN(
      type.bitWidth,
      [...value].reduceRight((high, low) => (high << 32n) | BigInt(low), 0n),
    );
  if (DataType.isTime(type)) return BigInt(value) * NANOS_PER_UNIT[type.unit];
  if (DataType.isDuration(type)) return [0, 0, value * NANOS_PER_UNIT[type.unit]];
  return value instanceof Uint8Array ? [...value] : value;
}

function plainInterval(unit, [first, second, low, high]) {
  if (unit === 0) return [first, 0, 0n];
  return unit === 1
    ? [0, first, BigInt(second) * 10n ** 6n]
    : [first, second, (BigInt(high) << 32n) | BigInt(low >>> 0)];
}

const plainValues = (column) => Array.from({ length: column.length }, (_, row) => plain(column, row));

/** Types that the engine lacks, and the random values of these files that it cannot hold exactly. */
const REFUSALS = {
  union: /Arrow type Union/,
  decimal: /digits of its type/,
  decimal256: /digits of its type|Arrow type Decimal\((39|[4-7]\d),/,
  datetime: /nanoseconds|date with a time/,
  duration: /nanoseconds|64 bits as microseconds/,
  interval: /nanoseconds|64 bits as microseconds/,
  interval_mdn: /nanoseconds/,
};

describeCorpus("Arrow's integration files", () => {
  test.each(['1.0.0-littleendian', 'cpp-21.0.0'])('%s', async (folder) => {
    let compared = 0;
    for (const file of readdirSync(corpusPath('arrow', folder))) {
      // apache-arrow cannot read list views or run ends.
      if (!file.endsWith('.stream') || /list_view|run_end/.test(file)) continue;
      const table = tableFromIPC(readFileSync(corpusPath('arrow', folder, file)));
      for (let index = 0; index < table.numCols; index++) {
        const column = table.getChildAt(index);
        const label = `${file}, column ${index}`;
        const copy = await (async () => {
          const source = arrowSource(new Table({ x: column }), { budget: newBudget() });
          return (await read(scanProgram(source), 'table')).getChildAt(0);
        })().catch((error) => {
          if (!REFUSALS[file.slice('generated_'.length, -'.stream'.length)]?.test(error.message)) throw error;
        });
        if (!copy) continue;
        expect(plainValues(copy), label).toEqual(plainValues(column));
        compared++;
      }
    }
    expect(compared).toBeGreaterThan(130);
  });
});
