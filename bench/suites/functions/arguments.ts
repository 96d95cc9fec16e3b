/** The first and second argument of each type. */
export const BY_TYPE: Readonly<Record<string, readonly string[]>> = {
  BOOLEAN: ['flag'],
  INTEGER: ['integer1', 'integer2'],
  BIGINT: ['bigint1', 'bigint2'],
  DOUBLE: ['double1', 'double2'],
  DECIMAL: ['decimal1', 'decimal2'],
  VARCHAR: ['text1', 'text2'],
  JSON: ['json1'],
  BLOB: ['blob1'],
  DATE: ['date1', 'date2'],
  TIME: ['time1', 'time2'],
  TIMESTAMP: ['timestamp1', 'timestamp2'],
  'TIMESTAMP WITH TIME ZONE': ['instant1', 'instant2'],
  INTERVAL: ['interval1', 'interval2'],
  'BIGINT[]': ['numbers'],
  'VARCHAR[]': ['words'],
  'BIGINT[][]': ['nested_lists'],
  'MAP(K, V)': ['map1'],
  STRUCT: ['struct1'],
};

/** Arguments for the parameters of functions that are written in SQL, which have no types. */
export const UNTYPED: Readonly<Record<string, string>> = { list: 'numbers', other: 'values1' };

/** Aggregates that are written in SQL, and so are listed among the scalar functions. */
export const SHORTHAND_AGGREGATES: readonly string[] = [
  'geomean(double1)',
  ...['weighted_avg', 'regr_count', 'regr_avgx', 'regr_avgy'].map((name) => `${name}(double1, double2)`),
];

/** Arguments by the name of their parameter, where the type does not say enough. The first match counts. */
export const BY_NAME: readonly (readonly [functionAndParameter: RegExp, argument: string])[] = [
  [/^(a(sin|cos|tanh)|exp|sinh|cosh) x$/, 'double2'],
  [/^log base$/, '3'],
  [/^date value$/, 'timestamp1'],
  [/^list_select places$/, '[2, 1]'],
  [/^(<<|>>) x$/, 'integer2'],
  [/^repeat count$/, '3'],
  [/^to_base x$/, 'bigint2'],
  [/^(l|r)?trim text$/, 'padded'],
  [/^(unhex text|hamming first)$/, 'token'],
  [/^hamming second$/, 'other_token'],
  [/^from_base64 text$/, 'base64_text'],
  [/^url_decode text$/, 'url_text'],
  [/strptime text$/, 'timestamp_text'],
  [/^json\w* text$| json$/, 'json1'],
  [/^json_array_length path$/, "'$.tags'"],
  [/^json_keys path$/, "'$.user'"],
  [/ path$/, "'$.user.name'"],
  [/^(replace|translate) from$/, "'ing'"],
  [/^(replace|translate) to$| replacement$/, "'ED'"],
  [/^regexp_full_match pattern$/, "'[A-Z][a-z ]+ing \\d+'"],
  [/^regexp_split\w+ pattern$/, "'\\s+'"],
  [/^regexp\w+ pattern$/, "'([a-z]+)ing\\b'"],
  [/^~~~ pattern$/, "'*mar?e*ing*'"],
  [/ pattern$/, "'%mar_e%ing%'"],
  [/ options$/, "'i'"],
  [/ escape$/, "'!'"],
  [/^contains part$|^strpos part$/, "'marven'"],
  [/ part$/, "'month'"],
  [/ prefix$/, "'Bco'"],
  [/ suffix$/, "'42'"],
  [/ separator$/, "' '"],
  [/ fill$/, "'.'"],
  [/ format$/, "'%Y-%m-%d %H:%M:%S'"],
  [/ zone$/, "'America/New_York'"],
  [/^time_bucket width$/, 'INTERVAL 2 DAY'],
  [/^time_bucket offset$/, 'INTERVAL 1 DAY'],
  [/ width$/, '40'],
  [/ base$/, '36'],
  [/ (places|number|index|from|step)$/, '2'],
  [/ to$/, '4'],
  [/ fraction$/, '0.9'],
  [/^(min|max) count$/, '5'],
  [/ code$/, '64 + integer2'],
  [/ year$/, '1500 + integer2'],
  [/ (microseconds|milliseconds|seconds)$/, 'bigint1'],
  [/ (days|factor)$/, 'integer2'],
  [/ (count|n|distance|month|day|hour|minute|length|key)$|^substring start$/, 'small'],
  [/^make_time\w* second$/, 'double2'],
];

/** Whole calls, for functions whose arguments depend on each other, or whose signature does not list them. */
export const WRITTEN_OUT: Readonly<Record<string, readonly string[]>> = {
  format: ["format('{} has {} at {:.2f}', text2, integer1, double1)"],
  printf: ["printf('%s has %d at %.2f', text2, integer1, double1)"],
  range: ['range(small)', 'range(timestamp1, timestamp1 + to_days(small), INTERVAL 1 DAY)'],
  generate_series: ['generate_series(id, id + small)'],
  struct_pack: ['struct_pack(a := bigint1, b := text1)'],
  struct_extract: ["struct_extract(struct1, 'b')"],
  map: ['map(keys1, values1)'],
  map_from_entries: ['map_from_entries(entries1)'],
  list_dot_product: ['list_dot_product(vector1, vector2)'],
  list_negative_dot_product: ['list_negative_dot_product(vector1, vector2)'],
  list_distance: ['list_distance(vector1, vector2)'],
  list_cosine_distance: ['list_cosine_distance(vector1, vector2)'],
  list_cosine_similarity: ['list_cosine_similarity(vector1, vector2)'],
  product: ['product(0.5 + double2)'],
  histogram: ['histogram(small)'],
  mode: ['mode(greatest(small, 7))'],
};

/** What the grammar provides without an entry in the registry. */
export const SYNTAX: readonly string[] = [
  ...['integer', 'bigint', 'double', 'decimal', 'text', 'timestamp'].flatMap((type) => [
    `${type}1 = ${type}2`,
    `${type}1 < ${type}2`,
  ]),
  'flag AND integer1 > 0 OR NOT small = 3',
  'bigint1 BETWEEN bigint2 AND 1000000000',
  'integer1 IN (3, 14, 159, 2653, 5897, 9323, 8462, 6433)',
  "text2 IN ('baden1', 'corlas22', 'demiing333', 'finnorer4444')",
  'bigint1 IS DISTINCT FROM bigint2',
  'CASE WHEN flag THEN double1 WHEN small > 6 THEN double2 ELSE 0 END',
  'CASE WHEN flag THEN text1 ELSE text2 END',
  'coalesce(nullif(small, 3), integer1)',
  'list_transform(numbers, lambda x: x + small)',
  'list_filter(numbers, lambda x: x > 100)',
  "text1 LIKE 'Bco%'",
  "text1 LIKE '%marven%'",
  ...['bigint1', 'double1', 'decimal1', 'date1', 'timestamp1', 'instant1'].map((column) => `${column}::VARCHAR`),
  'integer_text::BIGINT',
  'double_text::DOUBLE',
  'decimal_text::DECIMAL(12,2)',
  'date_text::DATE',
  'timestamp_text::TIMESTAMP',
  'TRY_CAST(text2 AS INTEGER)',
  'bigint1::DOUBLE',
  'double1::INTEGER',
  'double1::DECIMAL(12,2)',
  'decimal1::DOUBLE',
  'decimal1::INTEGER',
  'timestamp1::DATE',
  'instant1::DATE',
  'timestamp1::TIMESTAMPTZ',
];

export const WINDOWS: readonly string[] = [
  ...[
    ...['row_number', 'rank', 'dense_rank', 'percent_rank', 'cume_dist'].map((name) => `${name}()`),
    'ntile(10)',
    'lag(text1)',
    'lead(bigint1, 3)',
    'first_value(double1)',
    'last_value(double1)',
    'nth_value(bigint1, 3)',
    'sum(bigint1)',
  ].map((call) => `${call} OVER (PARTITION BY integer2 ORDER BY timestamp1)`),
  ...['sum(double1)', 'max(bigint1)', 'stddev(double1)', 'median(double1)'].map(
    (call) => `${call} OVER (ORDER BY id ROWS 99 PRECEDING)`,
  ),
  'count(*) OVER (ORDER BY timestamp1 RANGE INTERVAL 1 HOUR PRECEDING)',
  'avg(double1) OVER (PARTITION BY integer2)',
  'count(DISTINCT small) OVER (PARTITION BY integer2)',
];

export const LEFT_OUT: readonly RegExp[] = [
  // Constants, identities, and functions that only act or fail do no work for each row.
  /^(?!random|uuid)\w+\(\)$|^((pg_)?typeof|error|setseed)\(|^\+ /,
  /^timezone\w*\((date|time|timestamp)1\)|^(hour|minute|\w*second)\(date1|^(round\w*|trunc)\((integer|bigint)1(, 2)?\)/,
  // They give rows, and not a value.
  /^(generate_subscripts|regexp_split_to_table)\(/,
  // They are timed with the aggregates.
  /^(geomean|weighted_avg|regr_(count|avgx|avgy))\(/,
  // Their signatures take any type, but they take no text.
  /^(quantile_cont|approx_quantile)\(text/,
  // With the format first, DuckDB ignores the time zone.
  /^strftime\('.*instant1\)/,
];

/** What is compared in place of a call whose results may rightly differ between engines. */
export const COMPARED_AS: readonly (readonly [calls: RegExp, compared: (call: string) => string])[] = [
  [/^(random|uuid\w*|approx_\w+|hash|reservoir_\w+)\(/, (call) => `${call} IS NULL`],
  [/^list_(distinct|intersect)\(/, (call) => `list_sort(${call})`],
  // In a small group, several values may be the most frequent.
  [/^mode\(/, (call) => `CASE WHEN count(*) > 40 THEN ${call} END`],
  [/^avg\(interval|^interval1 [*/] double/, (call) => `date_trunc('minute', ${call})`],
];
