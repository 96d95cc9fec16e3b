import { aggregateCall } from './aggregates.ts';
import { Expressions, type Scope } from './expressions.ts';
import type { Random } from './random.ts';
import { type Column, KINDS, type Kind, type Schema, type Table, USUAL } from './schema.ts';
import { direction, windowCall } from './windows.ts';

export interface Query {
  readonly sql: string;
  /** Whether its ORDER BY settles the order of all its rows. */
  readonly ordered: boolean;
}

interface Relation {
  readonly sql: string;
  readonly columns: readonly Column[];
  /** Columns that together tell all rows apart, where there are such. */
  readonly ids: readonly string[] | undefined;
}

const JOINS = ['JOIN', 'JOIN', 'JOIN', 'LEFT JOIN', 'LEFT JOIN', 'RIGHT JOIN', 'FULL JOIN', 'SEMI JOIN', 'ANTI JOIN'];

const KIND_OF_LITERAL = new Map(KINDS.flatMap((kind) => USUAL[kind].map((literal) => [literal, kind])));

/** The same query with other literals, which a cached program must serve or decline. */
export function withOtherLiterals(random: Random, { sql, ordered }: Query): Query {
  const replace = (whole: string, literal: string) => {
    const kind = KIND_OF_LITERAL.get(literal);
    return kind && random.chance(0.4) ? `(${random.pick(USUAL[kind])})` : whole;
  };
  return { sql: sql.replace(/(?<!\w)\(([^()]+)\)/g, replace), ordered };
}

/** Random queries with exactly one right answer, as a bag of rows. */
export class Queries {
  private readonly random: Random;
  private readonly schema: Schema;
  private tables: readonly Table[] = [];
  private names = 0;
  /** How many more subqueries this query may have. */
  private budget = 0;

  constructor(random: Random, schema: Schema) {
    this.random = random;
    this.schema = schema;
  }

  next(): Query {
    const { random } = this;
    this.names = 0;
    this.budget = random.pick([0, 1, 1, 2, 3]);
    this.tables = this.schema.small;
    let prefix = '';
    if (random.chance(0.12)) {
      const kinds: Kind[] = ['integer', ...this.kinds()];
      prefix = `WITH shared AS ${random.pick(['', 'MATERIALIZED', 'NOT MATERIALIZED'])} (${this.query(kinds, [])}) `;
      const shared = { name: 'shared', columns: kinds.map((kind, index) => ({ name: `v${index}`, kind })) };
      this.tables = [...this.tables, shared, shared, shared];
    }
    if (!prefix && random.chance(0.03)) {
      prefix = `WITH RECURSIVE walk AS (${this.recursion()}) `;
      const walk: Table = { name: 'walk', columns: ['v0', 'v1'].map((name) => ({ name, kind: 'integer' })) };
      this.tables = [...this.tables, walk, walk, walk];
    }
    const kinds = this.kinds();
    const ordered = random.chance(0.3);
    const large = random.chance(0.4) ? this.schema.large : undefined;
    const body = large ? this.select(kinds, [], large) : this.query(kinds, []);
    return { sql: prefix + (ordered ? `SELECT * FROM (${body}) AS whole ${this.order(kinds)}` : body), ordered };
  }

  /** Follows links between the rows of a table, for a few steps. */
  private recursion(): string {
    const { random } = this;
    const [first, next] = random.some(2, 2, () => this.table(random.pick(this.schema.small)));
    const where = ({ columns }: Relation) => this.expressions(columns).condition(1);
    const start = `SELECT ${first.columns[1].name} AS v0, 0 AS v1 FROM ${first.sql} WHERE ${where(first)}`;
    const step = `SELECT ${next.columns[1].name}, walk.v1 + 1 FROM walk ${random.pick(['JOIN', 'LEFT JOIN'])} ${next.sql}`;
    const link = `ON walk.v0 = ${next.ids} AND ${where(next)} WHERE walk.v1 < ${random.below(4)}`;
    return `${start} UNION ${random.pick(['', 'ALL'])} ${step} ${link}`;
  }

  private kinds(): Kind[] {
    return this.random.some(1, 4, () => this.random.pick(this.random.pick(this.schema.small).columns).kind);
  }

  private order(kinds: readonly Kind[]): string {
    const { random } = this;
    const limit = random.maybe(
      0.6,
      () => ` LIMIT ${random.below(8)}${random.maybe(0.3, () => ` OFFSET ${random.below(4)}`)}`,
    );
    return `ORDER BY ${kinds.map((_, index) => index + 1 + direction(random)).join(', ')}${limit}`;
  }

  private query(kinds: readonly Kind[], outer: readonly Column[]): string {
    const { random } = this;
    if (random.chance(0.12)) {
      const operator = random.pick(['UNION', 'INTERSECT', 'EXCEPT']) + random.pick(['', ' ALL']);
      return `(${this.select(kinds, outer)}) ${operator} (${this.select(kinds, outer)})`;
    }
    return this.select(kinds, outer) + random.maybe(0.1, () => ` ${this.order(kinds)}`);
  }

  private expressions(columns: readonly Column[], allowsSubqueries = false): Expressions {
    const subquery: Scope['subquery'] = (kinds, scalar) => {
      this.budget--;
      const outer = this.random.chance(0.7) ? columns : [];
      if (!scalar) return this.query(kinds, outer);
      return this.random.chance(0.7)
        ? this.select(kinds, outer, undefined, 'one row')
        : `${this.select(kinds, outer)} ORDER BY 1 LIMIT 1`;
    };
    const hasBudget = () => allowsSubqueries && this.budget > 0;
    return new Expressions(this.random, {
      columns,
      get subquery() {
        return hasBudget() ? subquery : undefined;
      },
    });
  }

  private table(table: Table): Relation {
    const alias = `r${this.names++}`;
    const ids = table.columns[0].name === 'id' ? [`${alias}.id`] : undefined;
    return {
      sql: `${table.name} AS ${alias}`,
      columns: table.columns.map(({ name, kind }) => ({ name: `${alias}.${name}`, kind })),
      ids,
    };
  }

  private source(outer: readonly Column[] = []): Relation {
    if (this.budget <= 0 || this.random.chance(0.7)) return this.table(this.random.pick(this.tables));
    return this.derived(outer);
  }

  private derived(outer: readonly Column[]): Relation {
    this.budget--;
    const kinds: Kind[] = ['integer', ...this.kinds()];
    const name = `${outer.length > 0 ? 'LATERAL ' : ''}(${this.query(kinds, outer)})`;
    return this.table({ name, columns: kinds.map((kind, index) => ({ name: `v${index}`, kind })) });
  }

  /** A comparison between the two sides. */
  private link(
    left: readonly Column[],
    right: readonly Column[],
    operators = ['=', '=', '=', '=', 'IS NOT DISTINCT FROM', '<', '>=', '<>'],
  ): string {
    const kind =
      this.random.pick(
        KINDS.flatMap((each) =>
          right.filter((column) => column.kind === each && left.some((other) => other.kind === each)).map(() => each),
        ),
      ) ?? 'integer';
    const other =
      kind === 'integer' && this.random.chance(0.1) ? this.random.pick(['decimal', 'double'] as const) : kind;
    const side = (columns: readonly Column[], wanted: Kind) =>
      this.random.chance(0.85) ? this.expressions(columns).column(wanted) : this.expressions(columns).of(wanted, 1);
    return `${side(left, kind)} ${this.random.pick(operators)} ${side(right, other)}`;
  }

  /** An ASOF join, a join on an interval, or a lateral one that keeps rows with no match. */
  private specialJoin(left: Relation, large: Table | undefined): Relation {
    const { random } = this;
    const isLateral = !large && this.budget > 0 && random.chance(0.4);
    const right = isLateral ? this.derived(left.columns) : this.table(random.pick(this.schema.small));
    const [mine, theirs] = [left, right].map(
      ({ columns }) =>
        () =>
          random.pick(columns.filter(({ kind }) => kind === 'integer')).name,
    );
    const outer = random.pick(['', 'LEFT']);
    const nearest = () => {
      const key = random.maybe(0.6, () => `${mine()} % 3 = ${theirs()} % 3 AND `);
      return `ASOF ${outer} JOIN ${right.sql} ON ${key}${mine()} ${random.pick(['<', '<=', '>', '>='])} ${right.ids}`;
    };
    const within = () => {
      const [point, bound] = random.pick([
        [mine, theirs],
        [theirs, mine],
      ]);
      return `${random.pick(['', 'LEFT', 'FULL'])} JOIN ${right.sql} ON ${point()} BETWEEN ${bound()} AND ${bound()}`;
    };
    const join = isLateral ? `LEFT JOIN ${right.sql} ON true` : large ? nearest() : random.oneOf(nearest, within);
    const ids = left.ids && right.ids && [...left.ids, ...right.ids];
    return { sql: `${left.sql} ${join}`, columns: [...left.columns, ...right.columns], ids };
  }

  private join(left: Relation, large: Table | undefined): Relation {
    const { random } = this;
    if (random.chance(0.12)) return this.specialJoin(left, large);
    const type = random.pick(JOINS);
    const pairsLarge = large !== undefined && left.ids !== undefined && random.chance(0.4);
    const right = pairsLarge
      ? this.table(large)
      : this.source(type === 'JOIN' && random.chance(0.4) ? left.columns : []);
    const both = [...left.columns, ...right.columns];
    const first = pairsLarge
      ? `${left.ids[0]} * ${random.pick([1, 3, 5000])} = ${right.ids?.[0]} * ${random.pick([1, 2, 5000])}`
      : this.link(left.columns, right.columns, large && ['=']);
    const more = random.some(0, random.pick([0, 1, 2]), () =>
      random.chance(0.5)
        ? this.link(left.columns, right.columns)
        : this.expressions(both, type === 'JOIN' && !large && !right.sql.startsWith('LATERAL')).condition(1),
    );
    const connective = !large && random.chance(0.1) ? ' OR ' : ' AND ';
    const sql = `${left.sql} ${type} ${right.sql} ON ${[first, ...more].map((part) => `(${part})`).join(connective)}`;
    if (type === 'SEMI JOIN' || type === 'ANTI JOIN') return { ...left, sql };
    return { sql, columns: both, ids: left.ids && right.ids && [...left.ids, ...right.ids] };
  }

  private select(kinds: readonly Kind[], outer: readonly Column[], large?: Table, rows?: 'one row'): string {
    const { random } = this;
    let from = large ? this.table(large) : this.source();
    for (let joins = random.pick(this.names > 3 || large ? [0, 1] : [0, 0, 0, 1, 1, 1, 2, 3]); joins > 0; joins--)
      from = this.join(from, large);
    const visible = this.expressions([...from.columns, ...from.columns, ...outer], !large || random.chance(0.3));
    const filters = [
      ...(outer.length > 0 ? [`(${this.link(outer, from.columns)})`] : []),
      ...random.some(0, random.pick([1, 1, 2]), () => visible.condition()),
    ];
    const tail = `FROM ${from.sql}${filters.length > 0 ? ` WHERE ${filters.join(' AND ')}` : ''}`;
    const list = (make: (kind: Kind) => string) => kinds.map((kind, index) => `${make(kind)} AS v${index}`).join(', ');
    const own = this.expressions(from.columns);
    if (rows === 'one row' || random.chance(0.1))
      return `SELECT ${list((kind) => aggregateCall(random, own, kind))} ${tail}`;
    if (random.chance(0.3)) return this.grouped(list, own, from, tail);
    const { ids } = from;
    if (ids && random.chance(0.25))
      return `SELECT ${list((kind) => (random.chance(0.6) ? windowCall(random, own, kind, ids) : own.column(kind)))} ${tail}`;
    if (ids && random.chance(0.06)) {
      const kind = own.kind();
      const test = `${windowCall(random, own, kind, ids)} ${random.pick(['=', '<=', '>'])} ${own.literal(kind)}`;
      return `SELECT * FROM (SELECT ${list((each) => own.of(each, 1))} ${tail} QUALIFY ${test})`;
    }
    if (ids && random.chance(0.04)) {
      const key = random.pick(from.columns).name;
      const order = `ORDER BY ${key}, ${random.pick(from.columns).name}${direction(random)}, ${ids}`;
      return `SELECT * FROM (SELECT DISTINCT ON (${key}) ${list((kind) => own.of(kind, 1))} ${tail} ${order})`;
    }
    return `SELECT ${random.maybe(0.15, () => 'DISTINCT')} ${list((kind) => visible.of(kind))} ${tail}`;
  }

  private grouped(
    list: (make: (kind: Kind) => string) => string,
    own: Expressions,
    from: Relation,
    tail: string,
  ): string {
    const { random } = this;
    const keys = [...new Set(random.some(1, 3, () => random.pick(from.columns)))];
    const names = keys.map(({ name }) => name).join(', ');
    const overKeys = this.expressions(keys);
    const ordered = (kind: Kind) =>
      `${random.pick(['first', 'last'])}(${own.column(kind)} ORDER BY ${random.pick(from.columns).name}${direction(random)}, ${from.ids})`;
    const item = (kind: Kind) =>
      random.chance(0.4)
        ? overKeys.of(kind, 1)
        : from.ids && random.chance(0.15)
          ? ordered(kind)
          : aggregateCall(random, own, kind);
    const sets = () =>
      random.pick([`ROLLUP (${names})`, `CUBE (${names})`, `GROUPING SETS ((${names}), (${keys.at(-1).name}), ())`]);
    const having = random.maybe(0.2, () => {
      const kind = own.kind();
      return ` HAVING ${aggregateCall(random, own, kind)} ${random.pick(['>', '<=', '<>'])} ${own.literal(kind)}`;
    });
    return `SELECT ${list(item)} ${tail} GROUP BY ${random.chance(0.15) ? sets() : names}${having}`;
  }
}
