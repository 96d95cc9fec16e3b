import type { Random } from './random.ts';
import { type Column, KINDS, type Kind, USUAL } from './schema.ts';

export interface Scope {
  /** Their names are SQL that may be used as it stands. */
  readonly columns: readonly Column[];
  /** Makes a subquery that may use the columns. Absent where none is allowed. */
  readonly subquery?: ((kinds: readonly Kind[], scalar: boolean) => string) | undefined;
}

const COMPARISONS = ['=', '=', '<>', '<', '<=', '>', '>='];
const NUMBERS: readonly Kind[] = ['integer', 'decimal', 'double'];
const NULLS: Record<Kind, string> = {
  integer: 'INTEGER',
  decimal: 'DECIMAL(9,2)',
  double: 'DOUBLE',
  text: 'VARCHAR',
  boolean: 'BOOLEAN',
  date: 'DATE',
};

/** Random expressions that are well typed and whose results are exact. */
export class Expressions {
  private readonly random: Random;
  private readonly scope: Scope;

  constructor(random: Random, scope: Scope) {
    this.random = random;
    this.scope = scope;
  }

  /** A kind, most often that of a column. */
  kind(): Kind {
    return this.scope.columns.length > 0 && this.random.chance(0.9)
      ? this.random.pick(this.scope.columns).kind
      : this.random.pick(KINDS);
  }

  literal(kind: Kind): string {
    return this.random.chance(0.06) ? `CAST(NULL AS ${NULLS[kind]})` : `(${this.random.pick(USUAL[kind])})`;
  }

  column(kind: Kind): string {
    const fitting = this.scope.columns.filter((column) => column.kind === kind);
    return fitting.length > 0 ? this.random.pick(fitting).name : this.literal(kind);
  }

  of(kind: Kind, depth = 2): string {
    const { random } = this;
    const { subquery } = this.scope;
    if (kind === 'boolean' && depth > 0) return this.condition(depth);
    if (depth <= 0 || random.chance(0.4)) return random.chance(0.85) ? this.column(kind) : this.literal(kind);
    if (subquery && random.chance(0.1)) return `(${subquery([kind], true)})`;
    const same = () => this.of(kind, depth - 1);
    if (random.chance(0.65)) return this.computed(kind, depth - 1);
    return random.oneOf(
      () =>
        `CASE ${random.some(1, 2, () => `WHEN ${this.condition(depth - 1)} THEN ${same()}`).join(' ')} ${random.maybe(0.7, () => `ELSE ${same()}`)} END`,
      () => `CASE ${this.of('integer', depth - 1)} WHEN ${this.of('integer', 0)} THEN ${same()} ELSE ${same()} END`,
      () => `coalesce(${same()}, ${same()})`,
      () => `nullif(${same()}, ${same()})`,
      () =>
        random.oneOf(
          () => `[${same()}, ${same()}][${random.pick([1, 2, 3, -1])}]`,
          () => `({a: ${same()}, b: ${same()}}).b`,
        ),
      () => `${random.pick(['greatest', 'least'])}(${same()}, ${same()})`,
    );
  }

  condition(depth = 2): string {
    const { random } = this;
    const { subquery } = this.scope;
    const kind = this.kind();
    const value = () => this.of(kind, kind === 'boolean' ? 0 : depth - 1);
    const not = () => random.maybe(0.4, () => 'NOT');
    if (depth > 0 && random.chance(0.3))
      return `(${not()} (${this.condition(depth - 1)} ${random.pick(['AND', 'OR'])} ${this.condition(depth - 1)}))`;
    if (subquery && random.chance(0.25)) {
      return random.oneOf(
        () => `(${not()} EXISTS (${subquery([kind], false)}))`,
        () => `(${value()} ${not()} IN (${subquery([kind], false)}))`,
        () => `(${value()} ${random.pick(COMPARISONS)} ${random.pick(['ANY', 'ALL'])} (${subquery([kind], false)}))`,
      );
    }
    return random.oneOf(
      () => `(${value()} ${random.pick(COMPARISONS)} ${value()})`,
      () => `(${this.column(kind)} ${random.pick(COMPARISONS)} ${this.literal(kind)})`,
      () => `(${this.column(kind)} ${random.pick(COMPARISONS)} ${this.literal(kind)})`,
      () => `(${this.of('integer', depth - 1)} ${random.pick(COMPARISONS)} ${this.of(random.pick(NUMBERS), 0)})`,
      () => `(${value()} ${not()} IN (${value()}, ${value()}))`,
      () => `(${this.condition(depth - 1)} IS ${not()} ${random.pick(['TRUE', 'FALSE'])})`,
      () =>
        `${random.pick(['starts_with', 'ends_with', 'contains'])}(${this.of('text', depth - 1)}, ${this.of('text', 0)})`,
      () => `(${value()} IS ${not()} NULL)`,
      () => `(${value()} IS ${not()} DISTINCT FROM ${value()})`,
      () => `(${value()} ${not()} BETWEEN ${this.literal(kind)} AND ${value()})`,
      () =>
        `(${value()} ${not()} IN (${random.some(1, random.pick([3, 3, 40]), () => this.literal(kind)).join(', ')}))`,
      () =>
        `(${this.of('text', depth - 1)} ${not()} ${random.pick(['LIKE', 'ILIKE'])} '${random.pick(['a%', '%b%', '_', '%e', 'a_c', '%long%in%'])}')`,
    );
  }

  /** It must never divide by zero, wherever the optimiser moves it. */
  private guardedDivision(depth: number): string {
    const divisor = this.scope.columns.some(({ kind }) => kind === 'integer') ? this.column('integer') : '0';
    const quotient = `${this.of('integer', depth)} ${this.random.pick(['%', '//'])} ${divisor}`;
    return this.random.pick([
      `CASE WHEN ${divisor} <> 0 THEN ${quotient} END`,
      `CASE WHEN ${divisor} = 0 THEN ${this.literal('integer')} ELSE ${quotient} END`,
    ]);
  }

  private computed(kind: Kind, depth: number): string {
    const { random } = this;
    const of = (wanted: Kind) => this.of(wanted, depth);
    const sign = () => random.pick(['+', '-']);
    switch (kind) {
      case 'integer':
        return random.oneOf(
          () => `(${of(kind)} ${random.pick(['+', '-', '*'])} ${of(kind)})`,
          () => `(CAST(${of(kind)} AS HUGEINT) ${sign()} ${of(kind)})`,
          () => `(${of(kind)} ${random.pick(['%', '//'])} ${random.pick([2, 3, -5, `nullif(${of(kind)}, 0)`])})`,
          () =>
            `TRY_CAST(${of(random.pick(['integer', 'decimal', 'double', 'boolean'] as const))} AS ${random.pick(['TINYINT', 'INTEGER', 'INTEGER', 'BIGINT', 'BIGINT', 'UINTEGER', 'UBIGINT'])})`,
          () => `${random.pick(['abs', 'sign', '-'])}(${of(kind)})`,
          () => `(${of(kind)} ${random.pick(['&', '|'])} ${of(kind)})`,
          () => `strpos(${of('text')}, ${of('text')})`,
          () => `(${of('date')} - ${of('date')})`,
          () => this.guardedDivision(depth),
          () => `date_diff('${random.pick(['year', 'month', 'day'])}', ${of('date')}, ${of('date')})`,
          () => `length(${of('text')})`,
          () => `${random.pick(['year', 'month', 'day'])}(${of('date')})`,
        );
      case 'decimal':
        return random.oneOf(
          () => `(${of(kind)} ${sign()} ${of(kind)})`,
          () => `TRY_CAST(${of(kind)} * ${this.literal(kind)} AS DECIMAL(18,3))`,
          () => `TRY_CAST(${of('integer')} AS DECIMAL(12,1))`,
          () => `${random.pick(['abs', 'floor', 'ceil', 'round', 'trunc', '-'])}(${of(kind)})`,
          () => `round(${of(kind)}, 1)`,
        );
      case 'double':
        return random.oneOf(
          () => `(${of(kind)} ${sign()} ${of(kind)})`,
          () => `(${of(kind)} * ${this.literal(kind)})`,
          () => `CAST(TRY_CAST(${of('integer')} AS SMALLINT) AS DOUBLE)`,
          () => `${random.pick(['abs', 'floor', 'ceil', 'round', 'trunc', '-'])}(${of(kind)})`,
        );
      case 'text':
        return random.oneOf(
          () => `(${of(kind)} || ${of(kind)})`,
          () => `${random.pick(['upper', 'lower', 'trim'])}(${of(kind)})`,
          () => `substring(${of(kind)}, ${1 + random.below(3)}, ${random.pick([1, 2, 20])})`,
          () => `${random.pick(['left', 'right'])}(${of(kind)}, ${random.pick([0, 1, 3, 13, -2])})`,
          () => `concat(${of(kind)}, ${of(random.pick(['text', 'integer'] as const))})`,
          () => `replace(${of(kind)}, ${this.literal(kind)}, ${this.literal(kind)})`,
          () => `CAST(${of(random.pick(['integer', 'decimal', 'date', 'boolean'] as const))} AS VARCHAR)`,
        );
      default:
        return random.oneOf(
          () => `(${of(kind)} ${sign()} ${random.below(400)})`,
          () => `CAST(date_trunc('${random.pick(['year', 'quarter', 'month', 'week'])}', ${of(kind)}) AS DATE)`,
          () =>
            `CAST(${of(kind)} ${sign()} INTERVAL ${random.below(30)} ${random.pick(['DAY', 'MONTH', 'YEAR'])} AS DATE)`,
        );
    }
  }
}
