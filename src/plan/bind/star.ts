import { bindError, foldName, sameName, suggestion } from '../../catalog/names.ts';
import type * as ast from '../../sql/ast.ts';
import type { Expression } from '../expression.ts';
import { binderOf, type Clause, spanOf } from './clause.ts';
import { fieldOf, findColumn, levelsFrom, unknownTable } from './columns.ts';
import { membersOf, nameOf, type ScopeColumn } from './scope.ts';
import type { SelectItem } from './select-list.ts';

/** A column that a star may stand for. */
interface Candidate {
  readonly name: string;
  /** The columns of tables that it is, or merges. */
  readonly members: readonly ScopeColumn[];
  read(): Expression;
}

function candidatesOf(clause: Clause, star: ast.StarExpression): Candidate[] {
  const { qualifier } = star;
  const span = spanOf(clause, star);
  const offer = ({ scope, grouping }: Clause, column: ScopeColumn): Candidate => ({
    name: nameOf(column),
    members: membersOf(column),
    read: () => grouping?.lift(scope.read(column, span)) ?? scope.read(column, span),
  });
  if (qualifier.length === 0) {
    if (clause.scope.tables.length === 0) throw bindError('* needs a FROM clause to take columns from.', star.span);
    const isExcludedAlone = (member: ScopeColumn) =>
      star.exclude.some(
        ({ parts }) =>
          parts.length > 1 &&
          sameName(parts[parts.length - 1], nameOf(member)) &&
          member.table.answersTo(parts.slice(0, -1)),
      );
    return clause.scope.columns(isExcludedAlone).map((column) => offer(clause, column));
  }
  for (const level of levelsFrom(clause)) {
    const table = level.scope.table(qualifier, star.span);
    if (table) return table.columns().map((column) => offer(level, column));
  }
  const struct = findColumn(clause, qualifier, star)?.expression;
  if (!struct) throw unknownTable(clause, qualifier, star.span);
  if (struct.type.id !== 'STRUCT') throw bindError(`"${qualifier.join('.')}" is not a table or a struct.`, star.span);
  const read = (name: string) => () => fieldOf(binderOf(clause), struct, name, span);
  return struct.type.fields.map(({ name }) => ({ name, members: [], read: read(name) }));
}

/** What EXCLUDE, REPLACE and RENAME do to a column. */
interface Change {
  readonly excluded?: boolean;
  readonly replacement?: ast.Expression;
  readonly name?: string;
}

function changesOf(star: ast.StarExpression, candidates: readonly Candidate[]): Map<Candidate, Change> {
  const changes = new Map<Candidate, Change>();
  if (star.exclude.length + star.replace.length + star.rename.length === 0) return changes;
  const byName = new Map<string, Candidate[]>();
  for (const candidate of candidates) {
    const key = foldName(candidate.name);
    byName.set(key, [...(byName.get(key) ?? []), candidate]);
  }
  const apply = (keyword: string, { parts, span }: ast.QualifiedName, change: Change) => {
    const qualifier = parts.slice(0, -1);
    const name = parts[parts.length - 1];
    const isMeant = ({ members }: Candidate) => members.some(({ table }) => table.answersTo(qualifier));
    const matches = (byName.get(foldName(name)) ?? []).filter((match) => qualifier.length === 0 || isMeant(match));
    if (matches.length === 0) {
      const known = candidates.map((candidate) => candidate.name);
      throw bindError(`${keyword} names "${parts.join('.')}", which * does not give.${suggestion(name, known)}`, span);
    }
    for (const match of matches) {
      if (changes.has(match)) throw bindError(`Column "${name}" is named twice after this *.`, span);
      changes.set(match, change);
    }
  };
  for (const column of star.exclude) apply('EXCLUDE', column, { excluded: true });
  for (const { column, expression } of star.replace) {
    apply('REPLACE', { parts: [column.name], span: column.span }, { replacement: expression, name: column.name });
  }
  for (const { column, name } of star.rename) apply('RENAME', column, { name });
  return changes;
}

function pathOf({ qualifier }: ast.StarExpression, { name, members }: Candidate): string[] {
  return qualifier.length === 0 && members.length === 1 ? [...members[0].table.path, name] : [...qualifier, name];
}

/** `clause` must be one that is evaluated before grouping. */
export function expandStar(clause: Clause, star: ast.StarExpression): SelectItem[] {
  const candidates = candidatesOf(clause, star);
  binderOf(clause).charge(candidates.length, star.span);
  binderOf(clause).context.listsColumns?.();
  const changes = changesOf(star, candidates);
  return candidates.flatMap((candidate): SelectItem | [] => {
    const { excluded, replacement, name: alias } = changes.get(candidate) ?? {};
    if (excluded) return [];
    return replacement
      ? { node: replacement, alias }
      : { node: star, alias, name: candidate.name, path: pathOf(star, candidate), bound: candidate.read() };
  });
}
