import { type Example, type ScalarEntry, scalar } from './define.ts';

/** A function that is written in SQL. `heading` is its name, its parameters in parentheses, and then its aliases. */
function shorthand(heading: string, sql: string, doc: string, example: Example): ScalarEntry {
  const [name, parameters, aliases] = heading.split(/[()]/);
  return scalar(name, {
    doc,
    aliases: aliases.split(' ').slice(1),
    examples: [example],
    signature: `(${parameters})`,
    expands: { parameters: parameters.split(', '), sql },
    resolve: () => undefined,
  });
}

/** The parameters of their lambdas start with `$`, so that they hide no column in an argument. */
export const shorthands: readonly ScalarEntry[] = [
  shorthand('date(value)', 'value::DATE', 'The date of a timestamp or a text.', [
    "date(TIMESTAMP '2024-02-09 15:04:05')",
    '2024-02-09',
  ]),
  shorthand('pg_typeof(value)', 'lower(typeof(value))', 'The name of the type, in lower case.', [
    'pg_typeof(1)',
    'integer',
  ]),
  shorthand('list_first(list) array_first', 'list[1]', 'The first element.', ['list_first([3, 4])', '3']),
  shorthand('list_last(list) array_last', 'list[-1]', 'The last element.', ['list_last([3, 4])', '4']),
  shorthand('array_pop_back(list)', 'list[1:-2]', 'The list without its last element.', [
    'array_pop_back([3, 4])',
    '[3]',
  ]),
  shorthand('array_pop_front(list)', 'list[2:]', 'The list without its first element.', [
    'array_pop_front([3, 4])',
    '[4]',
  ]),
  shorthand(
    'list_select(list, places) array_select',
    'CASE WHEN list IS NOT NULL THEN [list["$e"] FOR "$e" IN places] END',
    'The elements at some places.',
    ['list_select([5, 6, 7], [3, 1])', '[7, 5]'],
  ),
  shorthand(
    'list_intersect(list, other) array_intersect',
    'CASE WHEN other IS NOT NULL THEN list_distinct(["$e" FOR "$e" IN list IF list_contains(other, "$e")]) END',
    'The distinct elements that both lists have.',
    ['list_intersect([1, 2, 2], [2, 3])', '[2]'],
  ),
  shorthand(
    'list_has_any(list, other) array_has_any &&',
    'len(list_intersect(list, other)) > 0',
    'Whether the lists share an element that is not NULL.',
    ['[1, 2] && [2, 3]', 'true'],
  ),
  shorthand(
    'list_has_all(list, other) array_has_all @>',
    'CASE WHEN list IS NOT NULL THEN len(["$e" FOR "$e" IN other IF NOT list_contains(list, "$e")]) = 0 END',
    'Whether `list` has every element of `other` that is not NULL.',
    ['[1, 2] @> [2, 3]', 'false'],
  ),
  shorthand('<@(list, other)', 'other @> list', '`list_has_all` with its arguments swapped.', [
    '[2] <@ [2, 3]',
    'true',
  ]),
  shorthand(
    'generate_subscripts(list, dimension)',
    "unnest(generate_series(1, CASE WHEN dimension = 1 THEN len(list) ELSE error('The dimension must be 1') END))",
    'A row for each place in the list.',
    ['(SELECT sum(i) FROM (SELECT generate_subscripts([7, 8], 1) AS i))', '3'],
  ),
  shorthand(
    'regexp_split_to_table(text, pattern)',
    'unnest(regexp_split_to_array(text, pattern))',
    'A row for each piece between matches.',
    ["(SELECT max(s) FROM (SELECT regexp_split_to_table('a b', ' ') AS s))", 'b'],
  ),
  shorthand('geomean(x) geometric_mean', 'exp(avg(ln(x)))', 'An aggregate: the geometric mean.', [
    'round(geomean(x), 6) FROM (VALUES (2), (8)) t(x)',
    '4.0',
  ]),
  shorthand(
    'weighted_avg(x, weight) wavg',
    'sum(x * weight) / sum(CASE WHEN x IS NOT NULL THEN weight ELSE 0 END)',
    'An aggregate: the weighted mean.',
    ['weighted_avg(x, w) FROM (VALUES (2, 3), (6, 1)) t(x, w)', '3.0'],
  ),
  shorthand(
    'regr_count(y, x)',
    'count(CASE WHEN x IS NOT NULL THEN y END)::UINTEGER',
    'An aggregate: the number of pairs without a NULL.',
    ['regr_count(y, x) FROM (VALUES (2, 3), (6, NULL)) t(y, x)', '1'],
  ),
  shorthand(
    'regr_avgx(y, x)',
    'avg(CASE WHEN y IS NOT NULL THEN x::DOUBLE END)',
    'An aggregate: the mean of `x` in the pairs without a NULL.',
    ['regr_avgx(y, x) FROM (VALUES (2, 3), (NULL, 5)) t(y, x)', '3.0'],
  ),
  shorthand(
    'regr_avgy(y, x)',
    'avg(CASE WHEN x IS NOT NULL THEN y::DOUBLE END)',
    'An aggregate: the mean of `y` in the pairs without a NULL.',
    ['regr_avgy(y, x) FROM (VALUES (2, 3), (6, NULL)) t(y, x)', '2.0'],
  ),
];
