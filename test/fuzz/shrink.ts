/** A token, or what stands between a pair of parentheses. */
type Part = string | readonly Part[];

const TOKEN = /'[^']*'(?:::\w+)?|[\w.]+|[<>=|/]+|\S/g;
/** Longer runs of parts are cut only where they reach the end of their group. */
const LONGEST_CUT = 8;

function parse(sql: string): Part[] {
  const open: Part[][] = [[]];
  for (const [token] of sql.matchAll(TOKEN)) {
    if (token === '(') open.push([]);
    else {
      const part = token === ')' ? open.pop() : token;
      open.at(-1).push(part);
    }
  }
  return open[0];
}

const print = (parts: readonly Part[]): string =>
  parts
    .map((part) => (typeof part === 'string' ? part : `(${print(part)})`))
    .join(' ')
    .replaceAll(' ,', ',');

/** Each smaller form of one group. An ORDER BY stays whole, since the answer may be unique only because of it. */
function* cuts(parts: readonly Part[]): Generator<readonly Part[]> {
  const order = parts.indexOf('ORDER');
  const end = order < 0 ? parts.length : order;
  if (order >= 0 && parts.includes('SELECT')) yield parts.slice(0, order);
  for (const part of parts) if (typeof part !== 'string') yield part;
  for (let from = 0; from < end; from++) {
    yield [...parts.slice(0, from), ...parts.slice(end)];
    for (let to = Math.min(end - 1, from + LONGEST_CUT); to > from; to--)
      yield [...parts.slice(0, from), ...parts.slice(to)];
  }
}

/** Cuts pieces out of a query for as long as `holds` is true of what is left. Most cuts just fail to parse. */
export async function shrink(sql: string, holds: (sql: string) => Promise<boolean>): Promise<string> {
  const tried = new Set<string>();
  const reduce = async (group: readonly Part[], whole: (group: readonly Part[]) => string) => {
    let parts = group;
    for (let isSmaller = true; isSmaller; ) {
      isSmaller = false;
      for (const cut of cuts(parts)) {
        const text = whole(cut);
        if (tried.has(text) || !tried.add(text) || !(await holds(text))) continue;
        parts = cut;
        isSmaller = true;
        break;
      }
    }
    for (const [index, part] of parts.entries()) {
      if (typeof part === 'string') continue;
      const around = parts;
      parts = around.with(index, await reduce(part, (inner) => whole(around.with(index, inner))));
    }
    return parts;
  };
  for (let smallest = print(parse(sql)); ; ) {
    const next = print(await reduce(parse(smallest), print));
    if (next === smallest) return smallest;
    smallest = next;
  }
}
