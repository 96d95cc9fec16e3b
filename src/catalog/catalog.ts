import type { Span } from '../errors.ts';
import type { ScalarFunction } from '../functions/javascript/scalar.ts';
import type { TableFunction } from '../functions/javascript/table.ts';
import type { TableSource } from '../sources/table-source.ts';
import type { Macro } from '../sql/ast.ts';
import type { MaterializedView } from '../views/view.ts';
import { bindError, NameMap, sameName, suggestion } from './names.ts';
import type { Relation } from './relation.ts';

export interface Schema {
  readonly catalog: string;
  readonly name: string;
  readonly relations: NameMap<Relation>;
}

interface AttachedCatalog {
  readonly name: string;
  readonly schemas: NameMap<Schema>;
}

export interface Located {
  readonly schema: Schema;
  readonly relation: Relation;
}

export const MAIN_SCHEMA = 'main';
export const TEMPORARY_CATALOG = 'temp';

export const materializedOf = (relation: Relation): MaterializedView | undefined =>
  relation.kind === 'view' ? relation.materialized : undefined;

/** The rows that live and die with a relation. */
export const dataOf = (relation: Relation): readonly TableSource[] =>
  relation.kind === 'table' ? [relation.source] : (materializedOf(relation)?.tables ?? []);

/** Every definition of a database. Names are lists of parts, as in `[[catalog.]schema.]name`. */
export class Catalog {
  /** Changes with every change of a definition or of the current schema, but not with a table's rows. */
  version = 0;
  current: Schema;
  readonly temporary: Schema;
  /** The functions that were written in JavaScript. Like macros, they belong to the database. */
  readonly functions = { scalar: new NameMap<ScalarFunction>(), table: new NameMap<TableFunction>() };
  /** In the order of their making, so each comes after those that it reads. */
  readonly materialized = new Set<MaterializedView>();
  private readonly macros = new NameMap<Macro>();
  private readonly catalogs = new NameMap<AttachedCatalog>();
  private readonly onRemove: (relation: Relation) => void;

  /** `onRemove` hears of each relation whose data the catalog no longer needs. */
  constructor(onRemove: (relation: Relation) => void = () => {}) {
    this.onRemove = onRemove;
    this.current = this.attach('memory');
    this.temporary = this.attach(TEMPORARY_CATALOG);
  }

  catalogNames(): string[] {
    return this.catalogs.names();
  }

  hasCatalog(name: string): boolean {
    return this.catalogs.get(name) !== undefined;
  }

  schemas(): Schema[] {
    return this.catalogs.values().flatMap(({ schemas }) => schemas.values());
  }

  relations(): Located[] {
    return this.schemas().flatMap((schema) => schema.relations.values().map((relation) => ({ schema, relation })));
  }

  /** The schemas that a qualifier may mean, best first. `home` is the schema of the view that is being read. */
  searchPath(qualifier: readonly string[], home: Schema = this.current): Schema[] {
    const schemaOf = (catalog: string, name: string) => this.catalogs.get(catalog)?.schemas.get(name) ?? [];
    const [first, second] = qualifier;
    switch (qualifier.length) {
      case 0:
        return [this.temporary, home, schemaOf(home.catalog, MAIN_SCHEMA), this.current].flat();
      case 1:
        return [schemaOf(TEMPORARY_CATALOG, first), schemaOf(home.catalog, first), schemaOf(first, MAIN_SCHEMA)].flat();
      case 2:
        return [schemaOf(first, second)].flat();
      default:
        return [];
    }
  }

  /** The schema in which a name with this qualifier is created. */
  schema(qualifier: readonly string[], span?: Span): Schema {
    if (qualifier.length === 0) return this.current;
    const path = this.searchPath(qualifier);
    const schema = path.find((candidate) => candidate !== this.temporary) ?? path[0];
    if (schema) return schema;
    const known = this.schemas().map(({ catalog, name }) => (qualifier.length > 1 ? `${catalog}.${name}` : name));
    const name = qualifier.join('.');
    throw bindError(`Schema "${name}" does not exist.${suggestion(name, known)}`, span);
  }

  find(parts: readonly string[], home?: Schema): Located | undefined {
    for (const schema of this.searchPath(parts.slice(0, -1), home)) {
      const relation = schema.relations.get(parts[parts.length - 1]);
      if (relation) return { schema, relation };
    }
    return undefined;
  }

  /** Like `find`, but fails with the nearest name, which may be one of `others`. */
  require(parts: readonly string[], span?: Span, home?: Schema, others: readonly string[] = []): Located {
    const found = this.find(parts, home);
    if (found) return found;
    this.schema(parts.slice(0, -1), span);
    const isBare = (schema: Schema) => parts.length === 1 && (schema === this.current || schema === this.temporary);
    const known = this.relations().map(({ schema, relation }) => {
      const catalog = sameName(schema.catalog, this.current.catalog) && parts.length < 3 ? [] : [schema.catalog];
      return isBare(schema) ? relation.name : [...catalog, schema.name, relation.name].join('.');
    });
    const name = parts.join('.');
    throw bindError(`Table "${name}" does not exist.${suggestion(name, [...others, ...known])}`, span);
  }

  /** Adds a relation, in the place of any that has its name. */
  define(schema: Schema, relation: Relation): void {
    const old = schema.relations.get(relation.name);
    const keepsData = old?.kind === 'table' && relation.kind === 'table' && old.source === relation.source;
    if (old && !keepsData) this.refuseIfRead(old);
    schema.relations.set(relation);
    this.version++;
    const view = materializedOf(relation);
    if (view) this.materialized.add(view);
    if (old && !keepsData) this.remove(old);
  }

  /** Drops the materialized views that read it too. */
  drop({ schema, relation }: Located): void {
    if (schema.relations.get(relation.name) !== relation) return;
    for (const reader of this.readersOf(relation)) this.drop(reader);
    schema.relations.delete(relation.name);
    this.version++;
    this.remove(relation);
  }

  /** Fails if a materialized view needs the relation's rows, unless that is one of `leaving`. */
  refuseIfRead(relation: Relation, span?: Span, leaving: readonly Relation[] = []): void {
    const reader = this.readersOf(relation).find((located) => !leaving.includes(located.relation));
    if (!reader) return;
    const problem = `"${relation.name}" cannot be dropped, replaced or altered`;
    const cause = `the materialized view "${reader.relation.name}" reads it`;
    throw bindError(`${problem}: ${cause}. Drop that first, or use DROP ... CASCADE.`, span);
  }

  nameOf(view: MaterializedView): string | undefined {
    return this.relations().find(({ relation }) => materializedOf(relation) === view)?.relation.name;
  }

  rename({ schema, relation }: Located, name: string): void {
    schema.relations.delete(relation.name);
    this.define(schema, { ...relation, name });
  }

  /** Macros belong to the database, and not to a schema. */
  macro(name: string): Macro | undefined {
    return this.macros.get(name);
  }

  defineMacro(macro: Macro): void {
    this.macros.set(macro);
    this.version++;
  }

  dropMacro(name: string): void {
    this.macros.delete(name);
    this.version++;
  }

  defineFunction(own: ScalarFunction | TableFunction): void {
    if (own.kind === 'scalar') this.functions.scalar.set(own);
    else this.functions.table.set(own);
    this.version++;
  }

  createSchema(catalog: string, name: string, span?: Span): Schema {
    const attached = this.requireCatalog(catalog, span);
    const schema = { catalog: attached.name, name, relations: new NameMap<Relation>() };
    attached.schemas.set(schema);
    this.version++;
    return schema;
  }

  dropSchema(schema: Schema): void {
    for (const relation of schema.relations.values()) this.drop({ schema, relation });
    this.requireCatalog(schema.catalog).schemas.delete(schema.name);
    if (schema === this.current) this.current = this.schema([schema.catalog, MAIN_SCHEMA]);
    this.version++;
  }

  /** Adds a catalog, and gives its main schema. */
  attach(name: string): Schema {
    this.catalogs.set({ name, schemas: new NameMap() });
    return this.createSchema(name, MAIN_SCHEMA);
  }

  detach(name: string, span?: Span): void {
    const attached = this.requireCatalog(name, span);
    if (attached.name === this.current.catalog || attached.name === TEMPORARY_CATALOG) {
      throw bindError(`Catalog "${attached.name}" is in use and cannot be detached. USE another one first.`, span);
    }
    const leaving = attached.schemas.values().flatMap(({ relations }) => relations.values());
    for (const relation of leaving) this.refuseIfRead(relation, span, leaving);
    for (const schema of attached.schemas.values()) this.dropSchema(schema);
    this.catalogs.delete(name);
  }

  use(schema: Schema): void {
    this.current = schema;
    this.version++;
  }

  private readersOf(read: Relation): Located[] {
    if (this.materialized.size === 0) return [];
    const isReader = (view: MaterializedView | undefined) =>
      read.kind === 'file' ? view?.registered.has(read.file) : dataOf(read).some((rows) => view?.sources.has(rows));
    return this.relations().filter(({ relation }) => isReader(materializedOf(relation)));
  }

  private remove(relation: Relation): void {
    const view = materializedOf(relation);
    if (view) this.materialized.delete(view);
    this.onRemove(relation);
  }

  private requireCatalog(name: string, span?: Span): AttachedCatalog {
    const attached = this.catalogs.get(name);
    if (attached) return attached;
    throw bindError(`Catalog "${name}" does not exist.${suggestion(name, this.catalogNames())}`, span);
  }
}
