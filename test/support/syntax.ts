import { parse } from '../../src/sql/parse.ts';

export const parseItem = (sql) => parse(`SELECT ${sql}`)[0].body.items[0].expression;

/** A tree as plain data, without its spans and the other `omitted` properties. */
export function withoutSpans(tree, ...omitted) {
  const replacer = (key, value) =>
    key === 'span' || key === 'bakedLiterals' || omitted.includes(key) ? undefined : value;
  return JSON.parse(JSON.stringify(tree, replacer));
}

export function parseError(sql) {
  try {
    parse(sql);
  } catch (error) {
    return error;
  }
  throw new Error(`Expected an error from: ${sql}`);
}
