/**
 * A query that sums up the rows of another, whatever their order, with the same result in any engine that has the same rows.
 *
 * The exact columns of a row are hashed to a weight. Floats may rightly differ in their last digits, so they are not
 * hashed but summed by that weight, which still ties each to its row. Each sign has its own sum, so that nothing cancels.
 */
export function checksum(select: string, types: readonly string[]): string {
  const names = types.map((_, index) => `c${index}`);
  const floats = names.filter((_, index) => /^(DOUBLE|FLOAT)$/.test(types[index]));
  const texts = names.map((name) =>
    floats.includes(name)
      ? `CASE WHEN isnan(${name}) THEN 'nan' WHEN isinf(${name}) THEN ${name}::VARCHAR WHEN ${name} IS NOT NULL THEN '' END`
      : `${name}::VARCHAR`,
  );
  const row = texts.map((text) => `coalesce(${text}, '<null>')`).join(", '|', ");
  const weight = `1 + ('0x' || substring(md5(concat(${row})), 1, 6))::BIGINT`;
  const sums = floats.flatMap((name) =>
    ['>', '<'].map(
      (side) =>
        `printf('%.15e', sum(${name}::DOUBLE * (weight / 16777216)) FILTER (isfinite(${name}) AND ${name} ${side} 0))`,
    ),
  );
  return `SELECT ${['count(*)', 'sum(weight)', ...sums].join(', ')}
    FROM (SELECT *, ${weight} AS weight FROM (${select}) AS checked(${names.join(', ')}))`;
}
