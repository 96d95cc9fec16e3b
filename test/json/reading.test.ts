import { spawnSync } from 'node:child_process';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { fileOf, lines, read, select } from './read.ts';

const RECORDS = [
  { id: 1, name: 'a "b" [c', tags: ['x', null], at: { x: 1.5, y: null } },
  { id: 2, name: 'é😀\n', tags: [], at: { x: -2, y: true } },
];
const CLEAN = lines(RECORDS);

describe('layouts', () => {
  const pretty = (value) => JSON.stringify(value, null, 2);
  test.each(
    Object.entries({
      lines: CLEAN,
      'no last line break': CLEAN.trim(),
      'CRLF and blank lines': `\r\n${CLEAN.replaceAll('\n', '\r\n \r\n')}`,
      'bare CR': CLEAN.replaceAll('\n', '\r'),
      'an array on one line': JSON.stringify(RECORDS),
      'a pretty array': `\n${pretty(RECORDS)}\n`,
      'a trailing comma': `[${RECORDS.map(pretty).join(',')},]`,
      'pretty objects': RECORDS.map(pretty).join('\n'),
      'objects with nothing between': CLEAN.replaceAll('\n', ''),
      'a byte-order mark': `\ufeff${pretty(RECORDS)}`,
      'UTF-16': Buffer.from(`\ufeff${CLEAN}`, 'utf16le'),
      gzip: gzipSync(CLEAN),
      'keys in another order': `${lines([RECORDS[0]])}{"at":{"y":true,"x":-2},"tags":[],"n\\u0061me":"é😀\\n","id":2}`,
    }),
  )('%s', async (_, content) => {
    expect(await read(content)).toEqual({
      types: { id: 'BIGINT', name: 'VARCHAR', tags: 'VARCHAR[]', at: 'STRUCT(x DOUBLE, y BOOLEAN)' },
      rows: RECORDS,
    });
  });

  test.each([
    ['{"a":1}', [{ a: 1 }]],
    ['', []],
    [' []\n', []],
    ['[1, 2]', [{ json: 1 }, { json: 2 }]],
    ['[1, 2]\n[3]\n', [{ json: [1, 2] }, { json: [3] }]],
    ['"x"\n"y"', [{ json: 'x' }, { json: 'y' }]],
    ['{"a":1}\nnull\n{}', [{ a: 1 }, { a: null }, { a: null }]],
    ['{"a": 1}\n7', [{ json: '{"a":1}' }, { json: '7' }]],
  ])('%j', async (content, rows) => expect((await read(content)).rows).toEqual(rows));

  test('standard input, where a late key that is not wanted does no harm', () => {
    const input = lines(Array.from({ length: 200_000 }, (_, id) => ({ id, [id < 199_999 ? 'early' : 'late']: 0 })));
    const command = ['dist/cli.cjs', "SELECT sum(id) AS total FROM read_json('/dev/stdin')"];
    expect(spawnSync(process.execPath, command, { input, encoding: 'utf8' }).stdout).toBe('total\n19999900000\n');
  });
});

describe('types', () => {
  test.each([
    [['1', '9007199254740993'], 'BIGINT', [1, 9007199254740993n]],
    [['1', '-18446744073709551616'], 'HUGEINT', [1, -(2n ** 64n)]],
    [['1', '1'.repeat(40)], 'VARCHAR', ['1', '1'.repeat(40)]],
    [['1', '2.5e-3'], 'DOUBLE', [1, 0.0025]],
    [['1', 'NaN', '-Infinity'], 'DOUBLE', [1, Number.NaN, Number.NEGATIVE_INFINITY]],
    [['0.5', '9007199254740993'], 'VARCHAR', ['0.5', '9007199254740993']],
    [['9007199254740993', '0.5'], 'VARCHAR', ['9007199254740993', '0.5']],
    [['0.5', '1e999'], 'VARCHAR', ['0.5', '1e999']],
    [['1', '"1"', '[1, 2.50]'], 'VARCHAR', ['1', '"1"', '[1,2.50]']],
    [['null', '5'], 'BIGINT', [null, 5]],
    [['true', '0'], 'VARCHAR', ['true', '0']],
    [['"007"', '"1"'], 'VARCHAR', ['007', '1']],
    [['"2024-02-29"', 'null'], 'DATE', ['2024-02-29', null]],
    [['"2024-02-29"', '"2023-02-29"'], 'VARCHAR', ['2024-02-29', '2023-02-29']],
    [['"2024-02-29"', '""'], 'VARCHAR', ['2024-02-29', '']],
    [['"2024-02-29"', '"2024-03-01T10:00:00"'], 'TIMESTAMP', [new Date('2024-02-29'), new Date('2024-03-01T10:00Z')]],
    [['"2024-03-01T10:00:00Z"', '"2024-03-01T10:00:00"'], 'VARCHAR', ['2024-03-01T10:00:00Z', '2024-03-01T10:00:00']],
    [['[]', '[[1]]', '[[0.5, null]]'], 'DOUBLE[][]', [[], [[1]], [[0.5, null]]]],
    [
      ['{}', '{"x": 1}', '{"y": "z"}'],
      'STRUCT(x BIGINT, y VARCHAR)',
      [
        { x: null, y: null },
        { x: 1, y: null },
        { x: null, y: 'z' },
      ],
    ],
    [
      ['{"k": 1}', '{"K": 2, "": 3}'],
      'STRUCT(k BIGINT, K_1 BIGINT, column_2 BIGINT)',
      [
        { k: 1, K_1: null, column_2: null },
        { k: null, K_1: 2, column_2: 3 },
      ],
    ],
  ])('%j is %s, in the sample and after it', async (values, type, expected) => {
    const content = values.map((value) => `{"v": ${value}}\n`).join('');
    for (const options of ['', 'sample_size => 1']) {
      expect(await read(content, options)).toEqual({ types: { v: type }, rows: expected.map((v) => ({ v })) });
    }
  });

  test('keys that come late become columns', async () => {
    const records = Array.from({ length: 300 }, (_, id) => ({ id, [`k${id}`]: id }));
    const { types, rows } = await read(lines(records), 'sample_size => 1');
    expect(Object.keys(types)).toHaveLength(301);
    expect(rows).toMatchObject(records);
  });

  test.each([
    ['SELECT sum(late) AS v FROM $', 5],
    ['SELECT sum(blank) AS v FROM $', 6],
    ['SELECT max(part.late) AS v FROM $', 7],
    ['SELECT count(*) AS v FROM (SELECT DISTINCT * EXCLUDE (blank, part) FROM $)', 2],
    ['SELECT count(*) AS v FROM (SELECT 1 AS id, 5 AS late) NATURAL JOIN $', 1],
  ])('%s sees what the sample lacks', async (sql, v) => {
    const file = fileOf('{"id":1,"blank":null,"part":{"x":1}}\n{"id":1,"late":5,"blank":6,"part":{"late":7}}');
    const source = `read_json('${file}', sample_size => 1)`;
    expect(await select(sql.replace('$', source))).toEqual([{ v }]);
    await expect(select(`SELECT absent FROM ${source}`)).rejects.toMatchObject({ code: 'BIND' });
  });

  test('objects with very many keys are maps', async () => {
    const records = Array.from({ length: 3000 }, (_, id) => ({ [`a${id}`]: id, [`b${id}`]: null }));
    const maps = records.map((record) => new Map(Object.entries(record)));
    expect(await read(lines(records.map((v) => ({ v }))), 'sample_size => 5')).toEqual({
      types: { v: 'MAP(VARCHAR, BIGINT)' },
      rows: maps.map((v) => ({ v })),
    });
    expect((await read(lines(records))).rows).toEqual(maps.map((json) => ({ json })));
  });

  test('files share one type for each path', async () => {
    const files = ['{"a":{"x":[]},"b":"s"}', '{"a":{"x":[1],"y":2},"b":1,"c":true}'].map((text) => `'${fileOf(text)}'`);
    expect(await select(`SELECT * FROM read_json([${files}])`)).toEqual([
      { a: { x: [], y: null }, b: '"s"', c: null },
      { a: { x: [1], y: 2 }, b: '1', c: true },
    ]);
  });
});

describe('options', () => {
  const REPEATS = '{"a":1,"a":null,"s":{"x":1,"y":2,"x":3},"m":{"k":1,"j":2,"k":3}}';
  const MAP = `types => {'m': 'MAP(VARCHAR, INTEGER)'}`;
  test.each([
    [
      '{"a":"12","b":1,"c":{"x":1,"z":2}}',
      `columns => {'c': 'STRUCT(x DECIMAL(4, 1), y DATE)', 'a': 'TINYINT'}`,
      [{ c: { x: '1.0', y: null }, a: 12 }],
    ],
    [
      '{"a":"x","b":"x"}\n{"a":[1, 2]}',
      `types => {'A': 'VARCHAR', 'b': 'JSON', 'c': 'INT'}`,
      [
        { a: 'x', b: '"x"', c: null },
        { a: '[1,2]', b: null, c: null },
      ],
    ],
    ['{"a":1}', 'records => false', [{ json: { a: 1 } }]],
    ['[1,2]', `format => 'newline_delimited'`, [{ json: [1, 2] }]],
    ['{"a":{"b":{"c": 1}}}', 'maximum_depth => 2', [{ a: { b: '{"c":1}' } }]],
    ['{"d":"01/02/2024"}', `dateformat => '%d/%m/%Y'`, [{ d: '2024-02-01' }]],
    [Buffer.from('{"a":"é"}', 'latin1'), `encoding => 'latin-1'`, [{ a: 'é' }]],
    [
      REPEATS,
      `duplicate_keys => 'first', ${MAP}`,
      [
        {
          a: 1,
          s: { x: 1, y: 2 },
          m: new Map([
            ['k', 1],
            ['j', 2],
          ]),
        },
      ],
    ],
    [
      REPEATS,
      `duplicate_keys => 'last', ${MAP}`,
      [
        {
          a: null,
          s: { x: 3, y: 2 },
          m: new Map([
            ['j', 2],
            ['k', 3],
          ]),
        },
      ],
    ],
    [
      Buffer.from('{"b":1,\n{"a":1}\n"open\n{"a":2} x\n{"a":"\xff"}\n7\n{"a":3}\n{"a":', 'latin1'),
      'ignore_errors => true',
      [{ a: 1 }, { a: 3 }],
    ],
    ['{"a":1}\n{"a":1.5}\n{"a":2}', `ignore_errors => true, columns => {'a': 'BIGINT'}`, [{ a: 1 }, { a: 2 }]],
    ['{"a":1}\n{"a":1.5}', 'ignore_errors => true, sample_size => 1', [{ a: 1 }, { a: 1.5 }]],
  ])('%j with %s', async (content, options, rows) => expect((await read(content, options)).rows).toEqual(rows));

  test.each([
    ['formt => 1', 'no JSON option named "formt"'],
    [`columns => {'a': 'INT,'}`, 'is not a type'],
    [`format => 'csv'`, 'must be one of'],
  ])('%s is refused', (options, message) => expect(read('{}', options)).rejects.toThrow(message));
});

describe('faults', () => {
  const GOOD = '{"a":1,"b":{"x":2}}\n';
  test.each([
    ['{"a":1,"b":{"x":2}', 'INPUT', 'truncated'],
    [`{"a":1,"b":{"x":2}\n${GOOD}`, 'INPUT', 'not closed'],
    [`{"a":1,"b":"x}\n${GOOD}`, 'INPUT', 'string is not closed'],
    ['{"a":1,"b":{"x":01}}', 'INPUT', 'zero in front'],
    ['{"a":1,"b":[tru]}', 'INPUT', 'expected a value'],
    ['{"a":1,"b":"\\x"}', 'INPUT', 'escape'],
    ['{"a":1,"b":"\\ud800"}', 'INPUT', 'surrogate'],
    ['{"a":1,"b":"\xc3"}', 'INPUT', 'not UTF-8'],
    ['{"a":1.5,"b":}', 'INPUT', 'expected a value'],
    [`{"a":1,"b":${'['.repeat(2000)}`, 'LIMIT', 'levels deep'],
    [`{"a":1,"b":"${'x'.repeat(5000)}"}`, 'LIMIT', 'maximum_object_size'],
    [`{"a":1,"b":"${'x'.repeat(900_000)}"}`, 'LIMIT', 'maximum_object_size'],
    ['{"a":1,"a":2}', 'CONVERSION', 'duplicate_keys'],
    ['[1]', 'CONVERSION', 'records => false'],
  ])('%#: late, also where the query does not read', async (bad, code, message) => {
    const file = fileOf(Buffer.from(GOOD.repeat(50_000) + bad, 'latin1'));
    await expect(
      select(`SELECT sum(a) FROM read_json('${file}', sample_size => 9, maximum_object_size => 4000)`),
    ).rejects.toMatchObject({ code, message: expect.stringContaining(message), detail: { file, line: '50001' } });
  });

  test.each(['[', '[1', '[1,', '[,1]', '[1,,2]', '[1 2]', '{"a"', '1x', 'a,b\n1,2'])('%j', (content) =>
    expect(read(content)).rejects.toMatchObject({ code: 'INPUT', detail: { line: '1' } }),
  );
});
