import * as fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { Builder } from '../../src/bytecode/builder.ts';
import { FULL_RANGE } from '../../src/bytecode/machine.ts';
import { ProgramBuilder } from '../../src/bytecode/program-builder.ts';
import { HUGEINT } from '../../src/types/sql-type.ts';
import { fold } from '../../src/vm/interpreter.ts';
import { range, read, resultProgram } from '../support/pipelines.ts';

/** The stages of a pipeline whose sink takes what `generate` gives: a call's routine, or a loop's instructions. */
function stagesOf(generate) {
  const program = new ProgramBuilder(fold);
  const b = new Builder(program);
  const { firstSlot } = b.source('table', { slots: 2 });
  const narrow = b.convert(b.column(firstSlot, 'i16'), 'i128');
  const wide = b.column(firstSlot + 1, 'i64');
  b.effect('sink', { inputs: generate(b, narrow, wide) });
  b.finish('test');
  const [{ stages, calls, loops }] = program.finish().pipelines;
  const describeLoop = ({ instructions }) => instructions.map(({ opcode, type }) => `${opcode} ${type}`);
  return stages.slice(1, -1).map((stage) => (stage >= 0 ? calls[stage].routine : describeLoop(loops[~stage])));
}

describe('passes over bytecode', () => {
  it('folds constants', () => {
    expect(stagesOf((b) => [b.unary('square_root', b.add(b.constant('f64', 7), 9))])).toEqual([['constant f64']]);
  });

  it('makes equal work once, and drops what nothing uses', () => {
    const stages = stagesOf((b, _, wide) => {
      b.call('unused', [b.multiply(wide, wide)], 'i64');
      return [b.call('used', [b.add(wide, wide)], 'i64'), b.call('used', [b.add(wide, wide)], 'i64')];
    });
    expect(stages).toEqual([['column i64', 'add i64'], 'used']);
  });

  it('narrows arithmetic and drops its check where ranges allow, and only there', () => {
    expect(stagesOf((b, narrow) => [b.checked('multiply', narrow, narrow, 'overflow')])).toEqual([
      ['column i32', 'multiply i32', 'convert i128'],
    ]);
    expect(stagesOf((b, _, wide) => [b.checked('multiply', wide, wide, 'overflow')])[0]).toContain('fail bool');
  });

  it('reads a column only for the rows that a filter leaves', () => {
    const [before, compact, after] = stagesOf((b, narrow, wide) => {
      const doubled = b.add(wide, wide);
      b.filter(b.less(narrow, 0));
      b.compact();
      return [doubled];
    });
    expect([before, compact]).toEqual([['column i32', 'constant i32', 'less i32'], 'compact']);
    expect(after).toEqual(expect.arrayContaining(['load i64', 'add i64']));
  });

  it('keeps every value inside its proven range, and equal to the value that no pass has touched', async () => {
    const ROWS = 9;
    const bigint = fc.oneof(
      fc.bigInt(-5n, 5n),
      fc.bigInt(FULL_RANGE.i32),
      fc.constantFrom(FULL_RANGE.i32.max, FULL_RANGE.i64.min, FULL_RANGE.i64.max),
    );
    const opcode = fc.constantFrom(
      'add',
      'subtract',
      'multiply',
      'divide',
      'remainder',
      'and',
      'or',
      'xor',
      'min',
      'max',
    );
    const steps = fc.array(fc.record({ opcode, left: fc.nat(), right: fc.nat() }), { minLength: 4, maxLength: 12 });
    const property = fc.property(
      fc.constantFrom('i32', 'i64', 'i128'),
      fc.array(bigint, { minLength: 2, maxLength: 3 }),
      steps,
      async (type, constants, operations) => {
        const build = (b, row) => {
          const registers = [b.subtract(row, 4), row, ...constants.map((value) => b.constant(type, value))];
          for (const { opcode, left, right } of operations)
            registers.push(b.binary(opcode, registers[left % registers.length], registers[right % registers.length]));
          return registers;
        };
        const plain = (row) => {
          const values = [row - 4n, row, ...constants.map((value) => BigInt.asIntN(Number(type.slice(1)), value))];
          for (const { opcode, left, right } of operations)
            values.push(
              fold(
                opcode,
                type,
                [left, right].map((at) => ({ type, value: values[at % values.length] })),
              ),
            );
          return values;
        };
        let ranges = [];
        const fields = plain(0n).map((_, index) => ({ name: `v${index}`, type: HUGEINT }));
        const program = resultProgram(fields, (b) => {
          const registers = build(b, b.convert(b.assume(range(b, ROWS), { min: 0n, max: BigInt(ROWS - 1) }), type));
          ranges = registers.map((register) => register.range);
          return registers.map((register) => ({ type: HUGEINT, data: b.convert(register, 'i128'), valid: b.true }));
        });
        const rows = await read(program, 'arrays', { tier: 'interpreted', values: { bigints: 'always' } });
        expect(rows).toEqual(Array.from({ length: ROWS }, (_, row) => plain(BigInt(row))));
        for (const row of rows)
          expect(row.filter((value, index) => value < ranges[index].min || value > ranges[index].max)).toEqual([]);
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 500 });
  });
});
