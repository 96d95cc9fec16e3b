import { type Columns, generatedTable } from '../../tables.ts';

const phrase = (stream: number) =>
  `array_to_string([word(below(1001, i * 8 + n, ${stream})) FOR n IN range(2 + below(6, i, ${stream + 1}))], ' ')`;
const moment = (stream: number) => `TIMESTAMP '2015-01-01' + to_microseconds(below(315e12, i, ${stream}))`;

/** Nearly every text is unique, so that no engine can work on a dictionary in place of the rows. One in 20 is not ASCII. */
const STORED: Columns = {
  id: ['BIGINT', 'i'],
  flag: ['BOOLEAN', 'uniform(i, 1) < 0.5'],
  integer1: ['INTEGER', 'below(40000, i, 2) - 10000'],
  integer2: ['INTEGER', '1 + below(1000, i, 3)'],
  bigint1: ['BIGINT', 'below(4e10, i, 4) - 1e10'],
  bigint2: ['BIGINT', '1 + below(1e6, i, 5)'],
  small: ['INTEGER', '1 + below(12, i, 6)'],
  double1: ['DOUBLE', '1 + 99 * uniform(i, 7)'],
  double2: ['DOUBLE', '0.01 + 0.98 * uniform(i, 8)'],
  decimal1: ['DECIMAL(12,2)', '1e5 * uniform(i, 9) - 1e4'],
  decimal2: ['DECIMAL(6,3)', '1 + 99 * uniform(i, 10)'],
  date1: ['DATE', moment(11)],
  date2: ['DATE', moment(12)],
  timestamp1: ['TIMESTAMP', moment(13)],
  timestamp2: ['TIMESTAMP', moment(14)],
  text1: [
    'VARCHAR',
    `concat(upper(word(i)[1]), ${phrase(15)}, sometimes(0.05, ' café Zürich', i, 17), ' ', below(1e5, i, 18))`,
  ],
  text2: ['VARCHAR', `word(below(1001, i, 19)) || below(1e4, i, 20)`],
  token: ['VARCHAR', 'md5(i::VARCHAR)[1:16]'],
};

/** Columns that both engines work out before the timing, where a query needs them. */
const DERIVED: Readonly<Record<string, string>> = {
  instant1: 'timestamp1::TIMESTAMPTZ',
  instant2: 'timestamp2::TIMESTAMPTZ',
  time1: 'timestamp1::TIME',
  time2: 'timestamp2::TIME',
  interval1: 'to_days(integer2) + to_microseconds(bigint2 * 1000)',
  interval2: 'to_months(small) + to_minutes(integer2)',
  blob1: 'encode(text1)',
  padded: "'  ' || text1 || ' '",
  other_token: 'reverse(token)',
  base64_text: 'to_base64(encode(text1))',
  url_text: 'url_encode(text1)',
  integer_text: 'bigint1::VARCHAR',
  double_text: 'double1::VARCHAR',
  decimal_text: 'decimal1::VARCHAR',
  timestamp_text: "strftime(timestamp1, '%Y-%m-%d %H:%M:%S')",
  date_text: 'date1::VARCHAR',
  json1: `'{"id":' || id || ',"user":{"name":"' || text2 || '","score":' || decimal1 || '},"tags":["' || token || '","new"]}'`,
  numbers: '[bigint1, bigint2, integer1, integer2, small, id][1:2 + small % 5]',
  words: "string_split(text1, ' ')",
  nested_lists: '[[bigint1, bigint2], [id], [integer1, integer2, small]]',
  keys1: '[id, -id - 1]',
  values1: '[bigint1, bigint2]',
  vector1: '[double1 * n FOR n IN range(1, 17)]',
  vector2: '[double2 + n FOR n IN range(1, 17)]',
  entries1: "[{'k': id, 'v': bigint1}, {'k': -id - 1, 'v': bigint2}]",
  struct1: "{'a': bigint1, 'b': text2}",
  map1: 'map([0, small, -integer2], [bigint1, bigint2, id])',
};

/** The statements that make `samples`, with the columns that the queries name. */
export function sampleTable(rows: number, queries: readonly string[]): string[] {
  const named = new Set(queries.join(' ').match(/\w+/g));
  const stored = Object.keys(STORED).filter((name) => name === 'id' || named.has(name));
  const derived = Object.entries(DERIVED).flatMap(([name, value]) => (named.has(name) ? [`${value} AS ${name}`] : []));
  return [
    "SET TimeZone = 'Europe/Berlin'",
    ...generatedTable('stored_samples', STORED, rows),
    `CREATE TABLE samples AS SELECT ${[...stored, ...derived].join(', ')} FROM stored_samples`,
    'DROP TABLE stored_samples',
  ];
}
