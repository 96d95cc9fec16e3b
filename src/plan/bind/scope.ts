import { bindError, distinctNames, foldName, sameName } from '../../catalog/names.ts';
import type { Span } from '../../errors.ts';
import { type Column, columnsIn, type Expression, reference } from '../expression.ts';
import type { Plan } from '../logical.ts';

/** The one column that USING makes of several. */
interface MergedColumn {
  readonly expression: Expression;
  readonly members: readonly ScopeColumn[];
}

/** One table of a FROM clause, under the names that the query knows it by. */
export class ScopeTable {
  /** Its name, after its catalog and schema where those may qualify it. */
  readonly path: readonly string[];
  readonly names: readonly string[];
  /** Called only for the columns that the query uses. */
  readonly column: (index: number) => Column;
  readonly merged = new Map<number, MergedColumn>();
  /** Its rows, before any join. */
  plan: Plan | undefined;
  /** The ids of the columns that have been read from it. */
  readonly readIds = new Set<number>();
  private readonly indexes = new Map<string, number>();

  constructor(path: readonly string[], names: readonly string[], column: (index: number) => Column) {
    this.path = path;
    this.column = column;
    this.names = this.index(names).size === names.length ? names : distinctNames(names);
    if (this.names !== names) this.index(this.names);
  }

  get name(): string {
    return this.path[this.path.length - 1];
  }

  answersTo(qualifier: readonly string[]): boolean {
    const { path } = this;
    if (qualifier.length > path.length || !sameName(qualifier[qualifier.length - 1], this.name)) return false;
    if (qualifier.length === 2) return sameName(qualifier[0], path[0]) || sameName(qualifier[0], path[1]);
    return qualifier.length === 1 || qualifier.every((part, at) => sameName(part, path[at]));
  }

  find(foldedName: string): ScopeColumn | undefined {
    const index = this.indexes.get(foldedName);
    return index === undefined ? undefined : { table: this, index };
  }

  columns(): ScopeColumn[] {
    return this.names.map((_, index) => ({ table: this, index }));
  }

  private index(names: readonly string[]): Map<string, number> {
    for (let index = 0; index < names.length; index++) this.indexes.set(foldName(names[index]), index);
    return this.indexes;
  }
}

export interface ScopeColumn {
  readonly table: ScopeTable;
  readonly index: number;
  /** Set where the column was named without its table, and USING merged it with others. */
  readonly merged?: MergedColumn | undefined;
}

export const nameOf = ({ table, index }: ScopeColumn): string => table.names[index];
export const membersOf = (column: ScopeColumn): readonly ScopeColumn[] => column.merged?.members ?? [column];

function unqualified(column: ScopeColumn): ScopeColumn {
  const merged = column.table.merged.get(column.index);
  return merged ? { ...column, merged } : column;
}

export function mergeColumns(left: ScopeColumn, right: ScopeColumn, expression: Expression): void {
  const merged = { expression, members: [...membersOf(left), ...membersOf(right)] };
  for (const { table, index } of merged.members) table.merged.set(index, merged);
}

/** The columns that a FROM clause offers. */
export class Scope {
  readonly tables: readonly ScopeTable[];
  /** Counts reads, so that one can tell whether some stretch of the query depends on this scope. */
  reads = 0;
  private readonly readIds = new Set<number>();

  constructor(tables: readonly ScopeTable[]) {
    this.tables = tables;
  }

  with(other: Scope): Scope {
    return new Scope([...this.tables, ...other.tables]);
  }

  /** With an empty qualifier, the column of any table. */
  find(qualifier: readonly string[], name: string, span: Span): ScopeColumn | undefined {
    const folded = foldName(name);
    let found: ScopeColumn | undefined;
    for (const table of this.tables) {
      const own = table.find(folded);
      if (!own || (qualifier.length > 0 && !table.answersTo(qualifier))) continue;
      const column = qualifier.length > 0 ? own : unqualified(own);
      if (found && !(found.merged && found.merged === column.merged)) throw ambiguity(name, found.table, table, span);
      found ??= column;
    }
    return found;
  }

  table(qualifier: readonly string[], span: Span): ScopeTable | undefined {
    const [table, other] = this.tables.filter((candidate) => candidate.answersTo(qualifier));
    if (other) throw bindError(`Two tables are named "${table.name}". Give one of them an alias.`, span);
    return table;
  }

  /** What `*` stands for. Columns that USING merged come once, unless one of them is to stand `apart`. */
  columns(apart: (member: ScopeColumn) => boolean = () => false): ScopeColumn[] {
    const seen = new Set<MergedColumn>();
    return this.tables
      .flatMap((table) => table.columns())
      .map((column) => (membersOf(unqualified(column)).some(apart) ? column : unqualified(column)))
      .filter(({ merged }) => !merged || (!seen.has(merged) && seen.add(merged)));
  }

  read({ table, index, merged }: ScopeColumn, span?: Span): Expression {
    this.reads++;
    if (merged) {
      for (const id of columnsIn(merged.expression)) this.readIds.add(id);
      return merged.expression;
    }
    const column = table.column(index);
    this.readIds.add(column.id);
    table.readIds.add(column.id);
    return span ? { kind: 'column', column, type: column.type, args: [], span } : reference(column);
  }

  /** Whether a column was read from this scope. */
  gave(column: Column): boolean {
    return this.readIds.has(column.id);
  }
}

function ambiguity(name: string, first: ScopeTable, second: ScopeTable, span: Span) {
  const remedy = sameName(first.name, second.name)
    ? `Two tables are named "${first.name}": give one of them an alias.`
    : `Write "${first.name}.${name}" or "${second.name}.${name}".`;
  return bindError(`Column "${name}" is ambiguous. ${remedy}`, span);
}
