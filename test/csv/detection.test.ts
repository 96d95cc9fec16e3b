import { describe, expect, it } from 'vitest';
import { failureOf } from '../support/database.ts';
import { read } from './read.ts';

const CLEAN = 'city,count,share\nOslo,1,0.5\nLima,20,1.25\n';
const ROWS = [
  ['Oslo', 1, 0.5],
  ['Lima', 20, 1.25],
];

describe('dialects', () => {
  it.each<[string, string | Buffer]>([
    ['nothing odd', CLEAN],
    ['no last line break', CLEAN.trim()],
    ['CRLF', CLEAN.replaceAll('\n', '\r\n')],
    ['bare CR', CLEAN.replaceAll('\n', '\r')],
    ['tabs', CLEAN.replaceAll(',', '\t')],
    ['bars', CLEAN.replaceAll(',', '|')],
    ['semicolons and decimal commas', CLEAN.replaceAll(',', ';').replaceAll('.', ',')],
    ['a sep= line', `sep=^\n${CLEAN.replaceAll(',', '^')}`],
    ['spaces after separators', CLEAN.replaceAll(',', ', ')],
    ['quotes everywhere', CLEAN.replace(/[^,\n]+/g, '"$&"')],
    ['quotes after spaces', CLEAN.replace(/[^,\n]+/g, '"$&"').replaceAll(',', ', ')],
    ['spaces before all but quotes', CLEAN.replaceAll(',', ', ').replace(' 20', '"20"')],
    ['a byte-order mark', `\ufeff${CLEAN}`],
    ['UTF-16', Buffer.from(`\ufeff${CLEAN}`, 'utf16le')],
    ['big-endian UTF-16', Buffer.from(`\ufeff${CLEAN}`, 'utf16le').swap16()],
    ['a title', `Report\n${CLEAN}`],
    ['a title with a comma', `Cities, by share\n\n${CLEAN}`],
    ['a padded title', `Report,,\n,,\n${CLEAN}`],
    ['remarks', `# one\n# two\n${CLEAN}`],
    ['blank lines', `\n${CLEAN.replaceAll('\n', '\n\n')}  \n`],
    ['empty rows', CLEAN.replaceAll('\n', '\r\n,,\r\n')],
  ])('sees through %s', async (_, content) => {
    expect(await read(content)).toMatchObject({ names: ['city', 'count', 'share'], rows: ROWS });
  });

  it.each<[string, string[], unknown[][]]>([
    ['', ['column_0'], []],
    ['a,b', ['a', 'b'], []],
    ['a;1.0', ['column_0', 'column_1'], [['a', 1]]],
    ['Washington, D.C.;12.3\n', ['column_0', 'column_1'], [['Washington, D.C.', 12.3]]],
    ['Bonn;12,5\n', ['column_0', 'column_1'], [['Bonn', 12.5]]],
    ['"Big" Apple;1.5\n', ['column_0', 'column_1'], [['"Big" Apple', 1.5]]],
    ['task\nsweep\ndust\nwash;dry\n', ['task'], [['sweep'], ['dust'], ['wash;dry']]],
    ['task\nwash;dry\ncut;fold\n', ['task'], [['wash;dry'], ['cut;fold']]],
    ['Full name\nDoe, Jane\nRoe, Rick\n', ['Full name'], [['Doe, Jane'], ['Roe, Rick']]],
    ['Net amount\n1,5\n2,25\n', ['Net amount'], [[1.5], [2.25]]],
    [
      'Daily report;\n;\na;1.5\nb;2.5\n',
      ['column_0', 'column_1'],
      [
        ['a', 1.5],
        ['b', 2.5],
      ],
    ],
    [
      'a;n/a\nb;2.5\n',
      ['column_0', 'column_1'],
      [
        ['a', 'n/a'],
        ['b', '2.5'],
      ],
    ],
    ['id,picks\n1,"2,3"\n', ['id', 'picks'], [[1, '2,3']]],
    ['zip\n01234\n', ['zip'], [['01234']]],
    ['part,n\n5" pipe,1\n', ['part', 'n'], [['5" pipe', 1]]],
    ['a,b\n"say \\"hi\\", c:\\d",1\n', ['a', 'b'], [['say "hi", c:\\d', 1]]],
    ["a,b\n'x, y',1\n", ['a', 'b'], [['x, y', 1]]],
    ['a,b,c\n1,"",\n', ['a', 'b', 'c'], [[1, '', null]]],
    ['"a","b"\n"1",""\n', ['a', 'b'], [[1, null]]],
    ['a,A,,a_1,a\n1,2,3,4,5\n', ['a', 'A_2', 'column_2', 'a_1', 'a_3'], [[1, 2, 3, 4, 5]]],
  ])('reads %j', async (content, names, rows) => {
    expect(await read(content)).toMatchObject({ names, rows });
  });

  it('keeps a first row whose value is missing', async () => {
    expect((await read('New York;\nOslo;1.5\nLima;2.5\n')).rows).toHaveLength(3);
  });

  it('finds a header that is longer than the first sample', async () => {
    const name = 'n'.repeat(100_000);
    expect(await read(`${name},b\n1,2\n`)).toMatchObject({ names: [name, 'b'], rows: [[1, 2]] });
  });
});

describe('types', () => {
  it.each<[string[], string, unknown[]?]>([
    [['1', '-20', ' 3 '], 'BIGINT', [1, -20, 3]],
    [['9223372036854775807'], 'BIGINT', [9223372036854775807n]],
    [['1', '.5', '1e3', '+2.5', '-inf'], 'DOUBLE', [1, 0.5, 1000, 2.5, -Infinity]],
    [['true', 'FALSE'], 'BOOLEAN', [true, false]],
    [['NO', 'YES'], 'VARCHAR'],
    [['1', '007'], 'VARCHAR'],
    [['+4712345678'], 'VARCHAR'],
    [['89440000000000000000011'], 'VARCHAR'],
    [['1.5', '1234567890123456789'], 'VARCHAR'],
    [['1,234,567', '12'], 'BIGINT', [1234567, 12]],
    [['1,234.5'], 'DOUBLE', [1234.5]],
    [['1.234,5', '2'], 'DOUBLE', [1234.5, 2]],
    [['1\u00a0234,5', '\u22122'], 'DOUBLE', [1234.5, -2]],
    [['1 234,5'], 'DOUBLE', [1234.5]],
    [['912 345 678'], 'VARCHAR'],
    [['1.234'], 'VARCHAR'],
    [['1,234'], 'VARCHAR'],
    [['1.2.3'], 'VARCHAR'],
    [['192.168.100.200', '10.100.200.255'], 'VARCHAR'],
    [['2024-02-29'], 'DATE'],
    [['2023-02-29'], 'VARCHAR'],
    [['01/02/2024', '13/02/2024'], 'DATE', ['2024-02-01', '2024-02-13']],
    [['1/2/2024', '1/13/2024'], 'DATE', ['2024-01-02', '2024-01-13']],
    [['01/02/2024'], 'VARCHAR'],
    [['1/21/77'], 'VARCHAR'],
    [['1/21/1977', '1/21/77'], 'VARCHAR'],
    [['5 Mar 2024'], 'DATE', ['2024-03-05']],
    [['12:30:05'], 'TIME'],
    [['2024-01-02 03:04:05.123456789'], 'VARCHAR'],
  ])('takes %j for %s', async (values, type, expected = values) => {
    const { types, rows } = await read(`k;v\n${values.map((value) => `x;${value}\n`).join('')}`);
    expect([types[1], rows.map((row) => row[1])]).toEqual([type, expected]);
  });

  it('reads timestamps, with or without an offset', async () => {
    const { types, rows } = await read('a,b,c\n2024-01-02T03:04:05.5,2024-01-02 03:04:05+02:00,13.01.2024 03:04\n');
    expect(types).toEqual(['TIMESTAMP', 'TIMESTAMP WITH TIME ZONE', 'TIMESTAMP']);
    expect(rows[0].map((value) => String(value).slice(0, 19).replace(' ', 'T'))).toEqual([
      '2024-01-02T03:04:05',
      '2024-01-02T01:04:05',
      '2024-01-13T03:04:00',
    ]);
  });

  it('lets one column prove the reading of another', async () => {
    expect((await read('a;b;c\n1,5;1,234;1.234\n')).rows).toEqual([[1.5, 1.234, 1234]]);
    expect((await read('a;b\n1.5;1,234\n')).rows).toEqual([[1.5, 1234]]);
    expect((await read('a;b\n13/01/2024;01/02/2024\n')).rows).toEqual([['2024-01-13', '2024-02-01']]);
  });

  it.each<[string, string, string, unknown]>([
    ['4', '4.75', 'DOUBLE', 4.75],
    ['4', '4,75', 'DOUBLE', 4.75],
    ['4', '007', 'VARCHAR', '007'],
    ['4', '89440000000000000000011', 'VARCHAR', '89440000000000000000011'],
    ['4.5', '1234567890123456789', 'VARCHAR', '1234567890123456789'],
    ['1234567890123456789', '4.5', 'VARCHAR', '4.5'],
    ['true', 'NO', 'VARCHAR', 'NO'],
    ['2024-01-02', '2024-01-02 03:04:05', 'TIMESTAMP', expect.stringContaining('03:04:05')],
  ])('widens a column of %s for a late %s', async (usual, late, type, value) => {
    const lines = Array(30_000).fill(`x;${usual}`).with(20_000, `x;${late}`);
    const { source, types, rows } = await read(`k;v\n${lines.join('\n')}`, { ignore_errors: true });
    expect(source.example.layout.readings[1].type.id).not.toBe(type);
    expect([types[1], rows[20_000][1], rows.length]).toEqual([type, value, 30_000]);
  });
});

describe('options', () => {
  it.each<[Record<string, unknown>, string, unknown[][]]>([
    [{ header: false }, 'a,b\n', [['a', 'b']]],
    [{ HEADER: true }, '1,2\n3,4\n', [[3, 4]]],
    [{ sep: ' ' }, 'a b\n1 "x y"\n', [[1, 'x y']]],
    [{ delim: '\\t' }, 'a,c\tb\n1,2\t3\n', [[1.2, 3]]],
    [{ quote: '' }, 'a,b\n"x",1\n', [['"x"', 1]]],
    [{ skip: 2n }, 'x,y,z\n"\na,b\n1,2\n', [[1, 2]]],
    [{ nullstr: ['NA', '-'] }, 'a,b,c,d\nNA,-,,"NA"\n', [[null, null, '', 'NA']]],
    [{ allow_quoted_nulls: true }, 'a,b\n1,""\n', [[1, null]]],
    [{ decimal_separator: ',' }, 'a;b\n1,234;1.5\n', [[1.234, '1.5']]],
    [{ thousands: ',' }, 'a;b\n1,234;12,34\n', [[1234, '12,34']]],
    [{ dateformat: '%d/%m/%Y' }, 'a\n01/02/2024\n', [['2024-02-01']]],
    [{ dateformat: '%Y%m%d' }, 'a\n20240201\n', [['2024-02-01']]],
    [{ types: { B: 'varchar' } }, 'a,b\n1,2\n', [[1, '2']]],
    [{ types: ['INTEGER', 'DOUBLE', 'BOOLEAN'] }, 'a,b,c\n007,+5,t\n', [[7, 5, true]]],
    [{ types: ['DECIMAL(5,2)', 'DECIMAL(30,1)', 'FLOAT'] }, 'a;b;c\n1,5;-2;0,25\n', [['1.50', '-2.0', 0.25]]],
    [{ types: ['HUGEINT'] }, 'a\n89440000000000000000011\n', [[89440000000000000000011n]]],
    [{ types: ['INTERVAL', 'DATE'] }, 'a,b\n2 days,2024-1-2\n', [['P2D', '2024-01-02']]],
    [{ columns: { x: 'VARCHAR', y: 'TINYINT' } }, '1|2\n', [['1', 2]]],
    [{ null_padding: true }, 'a,b\n1\n', [[1, null]]],
    [{ ignore_errors: true, types: ['BIGINT'] }, 'a,b\n1\nx,2\n1,2,3\n4,5\n', [[4, 5]]],
    [{ keep_empty_rows: true }, 'a\n\n1\n', [[null], [1]]],
  ])('follows %o', async (options, content, rows) => {
    expect((await read(content, options)).rows).toEqual(rows);
  });

  it('decodes the encoding that is named', async () => {
    const content = Buffer.from('caf\xe9,n\n\x80,1\n', 'latin1');
    expect(await read(content, { encoding: 'windows-1252' })).toMatchObject({ names: ['café', 'n'], rows: [['€', 1]] });
  });

  it.each<[Record<string, unknown>, string, RegExp]>([
    [{ heder: true }, 'BIND', /no CSV option named "heder".*header/],
    [{ header: 'maybe' }, 'BIND', /true or false/],
    [{ sep: ',', delim: ';' }, 'BIND', /given once/],
    [{ delim: '||' }, 'UNSUPPORTED', /one ASCII character/],
    [{ comment: '#' }, 'UNSUPPORTED', /comment/],
    [{ types: ['INTEGER[]'] }, 'UNSUPPORTED', /INTEGER\[\]/],
    [{ types: { cuont: 'BIGINT' } }, 'BIND', /no column named "cuont".*count/],
    [{ names: ['a', 'b', 'c', 'd'] }, 'BIND', /lists 4 columns/],
    [{ encoding: 'klingon' }, 'BIND', /Unknown encoding/],
    [{ dateformat: '%Q' }, 'INPUT', /%Q/],
  ])('refuses %o', async (options, code, message) => {
    expect(await failureOf(read(CLEAN, options))).toMatchObject({ code, message: expect.stringMatching(message) });
  });
});
