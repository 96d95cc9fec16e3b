/** Random queries that nest and correlate every operator, over small tables of integers. Each has one right answer. */
export class NestedQueries {
  private state: number;
  private aliases = 0;

  constructor(seed: number) {
    this.state = Math.imul(seed + 1, 0x9e3779b1);
  }

  /** Statements that make t0, which is empty, to t3. Each has the columns a, b and c. */
  tables(): string[] {
    return [0, 4, 7, 12].flatMap((size, index) => {
      const value = () => (this.chance(0.15) ? 'NULL' : this.below(4));
      const rows = Array.from({ length: size }, () => `(${value()}, ${value()}, ${value()})`);
      const create = `CREATE TABLE t${index} (a INTEGER, b INTEGER, c INTEGER)`;
      return size === 0 ? [create] : [create, `INSERT INTO t${index} VALUES ${rows}`];
    });
  }

  query(): string {
    return this.select(3, [], 1 + this.below(3));
  }

  private below(limit: number): number {
    this.state = (this.state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(this.state ^ (this.state >>> 15), this.state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) % limit;
  }

  private chance(probability: number): boolean {
    return this.below(1000) < probability * 1000;
  }

  private pick<T>(...choices: T[]): T {
    return choices[this.below(choices.length)];
  }

  private either(...choices: (() => string)[]): string {
    return this.pick(...choices)();
  }

  private column(tables: string[]): string {
    return `${this.pick(...tables)}.${this.pick('a', 'b', 'c')}`;
  }

  private value(depth: number, own: string[], outer: string[]): string {
    const all = [...own, ...outer];
    if (depth > 0 && this.chance(0.15)) return `(${this.oneRow(depth - 1, all)})`;
    if (this.chance(0.7)) return this.column(own);
    return this.either(
      () => `${this.column(own)} + ${this.column(all)}`,
      () => `coalesce(${this.column(own)}, ${this.below(3)})`,
      () => `CASE WHEN ${this.predicate(depth, own, outer)} THEN ${this.column(all)} END`,
      () => `CAST(${this.predicate(depth, own, outer)} AS INTEGER)`,
    );
  }

  private predicate(depth: number, own: string[], outer: string[]): string {
    const all = [...own, ...outer];
    const operator = () => this.pick('=', '=', '=', '<>', '<', '>=');
    const negation = () => this.pick('', 'NOT');
    if (depth > 0 && this.chance(0.4)) {
      const subquery = () => this.select(depth - 1, all, 1);
      return this.either(
        () => `${negation()} EXISTS (${subquery()})`,
        () => `${this.column(all)} ${negation()} IN (${subquery()})`,
        () => `${this.column(own)} ${operator()} ${this.pick('ANY', 'ALL')} (${subquery()})`,
        () => `${this.column(own)} ${operator()} (${this.oneRow(depth - 1, all)})`,
      );
    }
    const part = () => this.predicate(depth, own, outer);
    if (this.chance(0.25)) return `${negation()} (${part()} ${this.pick('AND', 'AND', 'OR')} ${part()})`;
    return this.either(
      () => `${this.column(own)} ${operator()} ${this.column(all)}`,
      () => `${this.column(own)} ${operator()} ${this.column(outer.length > 0 ? outer : own)}`,
      () => `${this.column(all)} ${operator()} ${this.below(4)}`,
      () => `${this.column(own)} IS ${negation()} ${this.pick('NULL', `DISTINCT FROM ${this.column(all)}`)}`,
    );
  }

  private aggregate(own: string[], outer: string[]): string {
    const name = this.pick('count', 'sum', 'min', 'max');
    const argument =
      outer.length > 0 && this.chance(0.1) ? `${this.column(own)} + ${this.column(outer)}` : this.column(own);
    const call = this.chance(0.2) ? 'count(*)' : `${name}(${this.chance(0.25) ? 'DISTINCT ' : ''}${argument})`;
    return this.chance(0.15) ? `${call} FILTER (WHERE ${this.column(own)} > 0)` : call;
  }

  private table(depth: number, outer: string[]): string {
    if (depth > 0 && this.chance(0.3)) return `(${this.select(depth - 1, outer, 3)})`;
    return this.chance(0.04) ? 't0' : this.pick('t1', 't2', 't3');
  }

  /** FROM and WHERE, and the names of their tables. */
  private rows(depth: number, outer: string[]): [string, string[]] {
    const own = [`r${this.aliases++}`];
    let text = `FROM ${this.table(depth, outer)} ${own[0]}`;
    while (own.length < 3 && this.chance(0.3)) {
      const alias = `r${this.aliases++}`;
      const type = this.pick('INNER', 'INNER', 'LEFT', 'LEFT', 'RIGHT', 'FULL');
      const key = `${alias}.${this.pick('a', 'b')} = ${this.column(own)}`;
      if (depth > 0 && (type === 'INNER' || type === 'LEFT') && this.chance(0.3)) {
        const subquery = this.select(depth - 1, [...own, ...outer], 3);
        text += ` ${type} JOIN LATERAL (${subquery}) ${alias} ON ${this.pick('true', key)}`;
      } else {
        const more = this.chance(0.4) ? ` AND ${this.predicate(depth - 1, [...own, alias], outer)}` : '';
        text += ` ${type} JOIN ${this.table(depth, outer)} ${alias} ON ${key}${more}`;
      }
      own.push(alias);
    }
    return [this.chance(0.8) ? `${text} WHERE ${this.predicate(depth, own, outer)}` : text, own];
  }

  private oneRow(depth: number, outer: string[]): string {
    if (this.chance(0.25)) return `SELECT * FROM (${this.select(depth, outer, 1)}) ORDER BY 1 LIMIT 1`;
    const [rows, own] = this.rows(depth, outer);
    const having = this.chance(0.15) ? ` HAVING ${this.aggregate(own, outer)} < 3` : '';
    return `SELECT ${this.aggregate(own, outer)} ${rows}${having}`;
  }

  private select(depth: number, outer: string[], width: number): string {
    const names = ['a', 'b', 'c'].slice(0, width);
    const list = (item: (index: number) => string) => names.map((name, at) => `${item(at)} AS ${name}`).join(', ');
    if (depth > 0 && this.chance(0.1)) {
      const operator = this.pick('UNION ALL', 'UNION', 'INTERSECT', 'EXCEPT');
      return `(${this.select(depth - 1, outer, width)}) ${operator} (${this.select(depth - 1, outer, width)})`;
    }
    if (depth > 0 && this.chance(0.08)) {
      const [name, first, second] = ['w', 'r', 'r'].map((prefix) => `${prefix}${this.aliases++}`);
      const where = [first, second].map((alias) => this.predicate(0, [alias], outer)).join(' AND ');
      const from = `${name} ${first} JOIN ${name} ${second} ON ${this.column([first])} = ${this.column([second])}`;
      const items = list(() => this.column([first, second]));
      return `WITH ${name} AS (${this.select(depth - 1, outer, 3)}) SELECT ${items} FROM ${from} WHERE ${where}`;
    }
    const [rows, own] = this.rows(depth, outer);
    const plain = () => `SELECT ${this.pick('', '', 'DISTINCT')} ${list(() => this.value(depth, own, outer))} ${rows}`;
    const keys = [this.column(own), this.column(own)];
    const grouped = () => list((at) => (at < width - 1 ? keys[at] : this.aggregate(own, outer)));
    const window = () =>
      `${this.pick('rank()', `sum(${this.column(own)})`)} OVER (PARTITION BY ${keys[0]} ORDER BY ${keys[1]})`;
    return this.either(
      plain,
      plain,
      plain,
      () => `${plain()} ORDER BY ${names} LIMIT ${this.below(4)} OFFSET ${this.pick(0, 0, 1)}`,
      () => `SELECT ${list(() => this.aggregate(own, outer))} ${rows}`,
      () => `SELECT ${grouped()} ${rows} GROUP BY ${this.pick(`${keys}`, `${keys}`, `ROLLUP (${keys})`)}`,
      () => `SELECT ${list((at) => (at === 0 ? window() : this.column(own)))} ${rows}`,
    );
  }
}
