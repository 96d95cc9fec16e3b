// For each opcode, small loops that use it, and what they should do.
import * as fc from 'fast-check';
import { VECTOR_SIZE, WIDTH } from '../../src/bytecode/machine.ts';
import { OPCODES } from '../../src/bytecode/opcodes.ts';
import { typeIn } from '../../src/bytecode/signature.ts';
import { frameBytes, memory, memoryAddress, read, TestLoop, write, writeAll } from './machine.ts';
import { asType, MANUAL } from './manual.ts';
import { anyValue, edgeValues, edgeVectors, exactSummand, rowsOf } from './values.ts';

/**
 * A case has a `loop`, arbitrary `inputs` and perhaps fixed `examples`. Given an input, `expected` says what should
 * happen, and `actual` finds out, by means of `run(count, args)`.
 */
function computing(loop, result, { inputs, examples, expected, arrange }) {
  const actual = (input, run) => {
    run(input.length, arrange(input));
    return loop.result(result, input.length);
  };
  return { loop, inputs, examples, expected: (input) => input.map(expected), actual };
}

const column = (rows, name) => rows.map((row) => row[name]);
const zero = (type) => (type === 'str' ? '' : type[0] === 'f' ? 0 : 0n);
const storagesOf = (type) =>
  type[0] === 'i' ? ['i8', 'i16', 'i32', 'i64', 'i128'].filter((storage) => WIDTH[storage] <= WIDTH[type]) : [type];

function packed(type, values) {
  const bytes = Buffer.alloc(values.length * WIDTH[type]);
  writeAll(bytes, 0, type, values);
  return bytes;
}

/** A pure opcode on vectors and, where `constant` is given, with that as its last operand. */
function pureCase(signature, types, constant) {
  const { opcode, type } = signature;
  const loop = new TestLoop();
  const varying = constant === undefined ? types : types.slice(0, -1);
  const reads = varying.map((operand) => loop.emit('read', operand));
  const result = loop.keep(
    opcode,
    type,
    constant === undefined ? reads : [...reads, loop.constant(types.at(-1), constant)],
  );
  // JavaScript does not keep the bits of a NaN.
  const isFair = (value) => opcode !== 'reinterpret' || !Number.isNaN(value);
  return computing(loop, result, {
    inputs: rowsOf({ ...varying.map((operand) => anyValue(operand).filter(isFair)) }),
    examples: edgeVectors(varying).map((rows) => rows.filter((row) => isFair(row[0]))),
    expected: (row) => MANUAL[opcode](type, ...Object.values(row), constant),
    arrange: (rows) => void reads.map((position, index) => loop.fill(position, column(rows, index))),
  });
}

function pure(signature) {
  const types = Object.values(OPCODES[signature.opcode].operands).map((declared) => typeIn(signature, declared));
  // LLVM has other ways to divide by a constant.
  const divides = /divide|remainder/.test(signature.opcode) && signature.type[0] === 'i';
  const constants = divides ? [0n, -1n, 8n, 100n, -7n] : [];
  return [undefined, ...constants].map((constant) => pureCase(signature, types, constant));
}

/** A loop with one kept instruction, whose rows each hold one value. */
function simple(opcode, type, immediates, values, expected, arrange = () => undefined) {
  const loop = new TestLoop();
  return computing(loop, loop.keep(opcode, type, [], immediates), { inputs: rowsOf({ values }), expected, arrange });
}

/** Fields lie at odd addresses, with bytes between them that nothing may touch. */
const FIELDS = 5;
const STRIDE = 19;
const OFFSET = 3;
const fieldAt = (field) => field * STRIDE + OFFSET;
const addressOf = (field) => memoryAddress + BigInt(field * STRIDE);
const anyFields = (value) => fc.array(value, { minLength: FIELDS, maxLength: FIELDS });

function setFields(storage, fields) {
  memory.fill(0x5a, 0, fieldAt(FIELDS));
  for (const [field, value] of fields.entries()) write(memory, fieldAt(field), storage, value);
}

function loading({ opcode, type }) {
  return storagesOf(type).map((storage) => {
    const loop = new TestLoop();
    const address = loop.emit('read', 'ptr');
    return computing(loop, loop.keep(opcode, type, [address], [OFFSET, storage]), {
      inputs: rowsOf({ value: anyValue(storage) }),
      expected: ({ value }) => value,
      arrange(rows) {
        const fieldOf = (row) => rows.length - 1 - row;
        for (const [row, { value }] of rows.entries()) write(memory, fieldAt(fieldOf(row)), storage, value);
        loop.fill(address, [...rows.keys()].map(fieldOf).map(addressOf));
      },
    });
  });
}

/**
 * A store or an update. With `oneField` its address is the same in all rows, which lets the compiler make a reduction
 * of it. `from` is a narrower type that the value is converted from.
 */
function writing({ opcode, type }, { storage = type, oneField, guarded = true, used, from = type, constant }) {
  const loop = new TestLoop();
  const address = oneField ? loop.emit('argument', 'ptr', [], [0]) : loop.emit('read', 'ptr');
  const [source, guard] = [loop.emit('read', from), loop.emit('read', 'bool')];
  const converted = from === type ? source : loop.emit('convert', type, [source]);
  const operands = [
    address,
    constant ? loop.constant(type, constant) : converted,
    guarded ? guard : loop.constant('bool', 1n),
  ];
  const immediates = opcode === 'store' ? [OFFSET, storage] : [OFFSET];
  const effect = loop.emit(opcode, type, operands, immediates, { kept: used, unused: !used });

  const combine =
    opcode === 'store' ? (_, __, value) => asType(storage, value) : MANUAL[opcode.slice('update_'.length)];
  const isRegrouped = oneField && !used && opcode === 'update_add' && type[0] === 'f';
  const values = (of) => (isRegrouped ? exactSummand : anyValue(of));
  const row = { field: fc.nat(oneField ? 0 : FIELDS - 1), value: values(from), guard: anyValue('bool') };
  // Full vectors of one or two values find the limits of narrow lanes, and the ties between zeros.
  const extremes = from[0] === 'f' ? [0, -0, NaN, -Infinity] : edgeValues(from).toSorted((a, b) => (a < b ? -1 : 1));
  const repeated = (first, rest, guard) =>
    Array.from({ length: VECTOR_SIZE }, (_, index) => ({ field: 0, value: index === 0 ? first : rest, guard }));
  const pairs =
    from[0] === 'f'
      ? extremes.flatMap((a) => extremes.map((b) => [a, b]))
      : [0, -1].map((at) => [extremes.at(at), extremes.at(at)]);
  const starts = type[0] === 'f' ? [-0, NaN, -Infinity] : [zero(type)];
  const examples = starts.flatMap((start) =>
    [...pairs.map(([a, b]) => repeated(a, b, 1n)), repeated(...pairs[0], 0n)].map((rows) => ({
      fields: Array(FIELDS).fill(start),
      rows,
    })),
  );
  return {
    loop,
    inputs: fc.record({ fields: anyFields(values(storage)), rows: rowsOf(row) }),
    examples: oneField && !used ? examples : [],
    expected(input) {
      const fields = [...input.fields];
      const before = input.rows.map(({ field, value, guard }) => {
        if (guarded && !guard) return zero(type);
        const old = fields[field];
        fields[field] = combine(type, old, constant ?? value);
        return old;
      });
      return { fields, before: used ? before : [], gapsIntact: true };
    },
    actual({ fields, rows }, run) {
      setFields(storage, fields);
      if (!oneField) loop.fill(address, column(rows, 'field').map(addressOf));
      loop.fill(source, column(rows, 'value'));
      loop.fill(guard, column(rows, 'guard'));
      run(rows.length, packed('ptr', [addressOf(0)]));
      return {
        fields: fields.map((_, field) => read(memory, fieldAt(field), storage)),
        before: used ? loop.result(effect, rows.length) : [],
        gapsIntact: fields.every(
          (_, at) => memory[fieldAt(at) - 1] === 0x5a && memory[fieldAt(at) + WIDTH[storage]] === 0x5a,
        ),
      };
    },
  };
}

function updating(signature) {
  const variants = [{}, { used: true }, { used: true, guarded: false }, { oneField: true, used: true }];
  variants.push({ oneField: true }, { oneField: true, guarded: false });
  if (signature.opcode === 'update_add' && signature.type[0] === 'i') {
    const narrower = ['bool', 'i32', 'i64'].filter((from) => WIDTH[from] < WIDTH[signature.type]);
    variants.push({ oneField: true, constant: -(2n ** 30n) }, ...narrower.map((from) => ({ oneField: true, from })));
  }
  return variants.map((variant) => writing(signature, variant));
}

function failing() {
  const loop = new TestLoop();
  const checks = [7, 2, 40];
  const conditions = checks.map((check) => {
    const condition = loop.emit('read', 'bool');
    loop.emit('fail', 'bool', [condition], [check]);
    return condition;
  });
  // Rows past the count may hold a true condition too, which must not fail.
  const failingRows = fc.array(fc.nat(140), { minLength: checks.length, maxLength: checks.length });
  return {
    loop,
    inputs: fc.record({ count: fc.integer({ min: 1, max: 140 }), failingRows }),
    examples: [0, 1, 2, 3, 4].map((count) => ({ count: 129 + count, failingRows: [130, 132, 129] })),
    expected: ({ count, failingRows }) =>
      checks.filter((_, at) => failingRows[at] < count).sort((a, b) => a - b)[0] ?? 0,
    actual({ count, failingRows }, run) {
      for (const [at, condition] of conditions.entries())
        loop.fill(condition, Array(141).fill(0n).with(failingRows[at], 1n));
      return run(count);
    },
  };
}

/** Each gives the cases of one signature. */
export const CASES = {
  ...Object.fromEntries(Object.keys(MANUAL).map((opcode) => [opcode, pure])),
  ...Object.fromEntries(
    ['add', 'multiply', 'min', 'max', 'and', 'or', 'xor'].map((kind) => [`update_${kind}`, updating]),
  ),
  load: loading,
  peek: loading,
  fail: () => [failing()],
  store: (signature) => [
    ...storagesOf(signature.type).map((storage) => writing(signature, { storage })),
    writing(signature, { oneField: true, guarded: false }),
  ],

  constant: ({ type }) =>
    [...edgeValues(type).slice(0, 2), ...edgeValues(type).slice(-3)].map((constant) => {
      const loop = new TestLoop();
      const result = loop.emit('constant', type, [], [], { constant, kept: true });
      return computing(loop, result, { inputs: rowsOf({}), expected: () => constant, arrange: () => undefined });
    }),
  position: () => [simple('position', 'i32', [], fc.constant(0), (_, row) => BigInt(row))],
  argument: ({ type }) => {
    const arrange = ([first]) => Buffer.concat([Buffer.alloc(32), packed(type, [first.values])]);
    return [simple('argument', type, [2], anyValue(type), (_, __, [first]) => first.values, arrange)];
  },
  column: ({ type }) =>
    storagesOf(type).map((storage) => {
      const arrange = (rows) => packed(storage, column(rows, 'values'));
      return simple('column', type, [0, storage], anyValue(storage), ({ values }) => values, arrange);
    }),
  base() {
    const loop = new TestLoop();
    const result = loop.keep('load', 'i64', [loop.emit('base', 'ptr', [], [0])], [0, 'i64']);
    const expected = (_, __, [first]) => first.value;
    const arrange = ([first]) => packed('i64', [first.value]);
    return [computing(loop, result, { inputs: rowsOf({ value: anyValue('i64') }), expected, arrange })];
  },
  read({ type }) {
    const loop = new TestLoop();
    const input = loop.emit('read', type);
    const result = loop.keep('select', type, [loop.constant('bool', 1n), input, input]);
    const arrange = (rows) => loop.fill(input, column(rows, 'value'));
    return [
      computing(loop, result, { inputs: rowsOf({ value: anyValue(type) }), expected: (row) => row.value, arrange }),
    ];
  },
  pick({ type }) {
    const loop = new TestLoop();
    const index = loop.emit('read', 'i32');
    const source = loop.reserve(type);
    const chosen = (rows) => rows.map((row) => row.index % rows.length);
    return [
      computing(loop, loop.keep('pick', type, [index], [source]), {
        inputs: rowsOf({ value: anyValue(type), index: fc.nat() }),
        expected: (row, _, rows) => rows[row.index % rows.length].value,
        arrange(rows) {
          writeAll(frameBytes, source, type, column(rows, 'value'));
          loop.fill(index, chosen(rows).map(BigInt));
        },
      }),
    ];
  },
  address: ({ free }) =>
    [1, 24, 2 ** 31 - 1].map((stride) => {
      const loop = new TestLoop();
      const [base, index] = [loop.emit('read', 'ptr'), loop.emit('read', free)];
      return computing(loop, loop.keep('address', 'ptr', [base, index], [stride]), {
        inputs: rowsOf({ base: anyValue('ptr'), index: anyValue(free) }),
        expected: (row) => asType('ptr', row.base + row.index * BigInt(stride)),
        arrange(rows) {
          loop.fill(base, column(rows, 'base'));
          loop.fill(index, column(rows, 'index'));
        },
      });
    }),
};
