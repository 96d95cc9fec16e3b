import { metered } from '../../effort.ts';
import type { TableSource } from '../../sources/table-source.ts';
import type * as ast from '../../sql/ast.ts';
import { checkRuleNames } from '../optimize.ts';
import { bindAlterTable } from './alter.ts';
import { Binder, FileNeeded, fileKey } from './binder.ts';
import type { BindContext, BoundBody, BoundChange, BoundQuery, BoundStatement, BoundWrite } from './bound.ts';
import { bareClause, unsupported } from './clause.ts';
import { bindCopyTo, bindWriting } from './copy.ts';
import {
  bindAttach,
  bindCreateExternalTable,
  bindCreateIndex,
  bindCreateSchema,
  bindCreateTable,
  bindCreateView,
  bindDrop,
  change,
} from './definitions.ts';
import { bindDescribe } from './describe.ts';
import { bindAppendFrom, bindCopy, bindInsert } from './insert.ts';
import { bindCreateMacro } from './macros.ts';
import { bindCreateMaterialized, bindRefresh, rowsKeptBy } from './materialized.ts';
import { bindOptions, bindText } from './options.ts';
import type { Rows } from './plans.ts';
import { ProbeNeeded } from './probe.ts';
import { bindQuery } from './query.ts';
import { bindShow } from './show.ts';
import { bindDelete, bindUpdate } from './update.ts';

/** Resolves a statement's names and types. Binding itself never waits: it starts again after each file or probe. */
export async function bindStatement(statement: ast.Statement, context: BindContext): Promise<BoundStatement> {
  const files = new Map<string, PromiseSettledResult<TableSource>>();
  const probed: (string | null)[][] = [];
  for (;;) {
    const binder = new Binder(context, files);
    binder.probed.push(...probed);
    binder.hasProbed = probed.length > 0;
    try {
      let body = metered(context.throwIfCancelled, () => bindBody(binder, statement));
      if (body.kind === 'query' && context.into) {
        body = bindWriting(binder, { ...body.branch, names: body.names }, context.into);
      }
      const { slots, pinnedLiterals, pinnedParameters } = binder;
      for (const index of statement.bakedLiterals) pinnedLiterals.add(index);
      return { ...body, slots, pinnedLiterals, pinnedParameters };
    } catch (signal) {
      if (signal instanceof ProbeNeeded) {
        probed.push((await context.probe(signal.query, binder.examples)).flat());
        continue;
      }
      if (!(signal instanceof FileNeeded)) throw signal;
      const [opened] = await Promise.allSettled([context.openFile(signal.request)]);
      files.set(fileKey(signal.request), opened);
    }
  }
}

/** Appends the rows of a source to a table, with the table's defaults and constraints. */
export function bindAppend(parts: readonly string[], source: TableSource, context: BindContext): BoundWrite {
  return bindAppendFrom(new Binder(context), parts, source);
}

const asQuery = ({ plan, sources, names }: Rows): BoundQuery => ({ kind: 'query', branch: { plan, sources }, names });

function bindBody(binder: Binder, node: ast.StatementBody): BoundBody {
  const { catalog } = binder.context;
  if (node.kind !== 'query') binder.refuseIfConfined('This kind of statement', node.span);
  switch (node.kind) {
    case 'query':
      return asQuery(bindQuery({ binder }, node));
    case 'show':
      return asQuery(bindShow(binder, node));
    case 'describe':
      return asQuery(bindDescribe({ binder }, node.target));
    case 'insert':
      return bindInsert(binder, node);
    case 'copy':
      return node.direction === 'to' ? bindCopyTo(binder, node) : bindCopy(binder, node);
    case 'update':
      return bindUpdate(binder, node);
    case 'delete':
      return bindDelete(binder, node);
    case 'createTable':
      return bindCreateTable(binder, node);
    case 'createExternalTable':
      return bindCreateExternalTable(binder, node);
    case 'createView':
      return node.materialized ? bindCreateMaterialized(binder, node) : bindCreateView(binder, node);
    case 'refresh':
      return bindRefresh(binder, node);
    case 'createSchema':
      return bindCreateSchema(binder, node);
    case 'createIndex':
      return bindCreateIndex(binder, node);
    case 'createMacro':
      return bindCreateMacro(binder, node);
    case 'alterTable':
      return bindAlterTable(binder, node);
    case 'drop':
      return bindDrop(binder, node);
    case 'attach':
      return bindAttach(binder, node);
    case 'detach':
      return change(() => {
        if (!node.ifExists || catalog.hasCatalog(node.name)) catalog.detach(node.name, node.span);
      });
    case 'use':
      return change(() => catalog.use(catalog.schema(node.name.parts, node.name.span)));
    case 'set':
      return bindSet(binder, node);
    case 'pragma':
      return bindPragma(binder, node);
    case 'explain':
      return bindExplain(binder, node);
  }
}

function bindSet(binder: Binder, { name, value, span }: Omit<ast.SetStatement, 'kind'>): BoundChange {
  const { settings } = binder.context;
  if (!value) return change(() => settings.reset(name, span));
  const text = bindText(bareClause({ binder }, 'SET'), value);
  if (name.toLowerCase() === 'disabled_optimizers') checkRuleNames(text, span);
  return change(() => settings.set(name, text, span));
}

function bindPragma(binder: Binder, { name, arguments: [value, extra], span }: ast.Pragma): BoundBody {
  const { settings } = binder.context;
  if (extra) throw unsupported(`PRAGMA ${name} with several arguments is not supported.`, span);
  if (value) return bindSet(binder, { name, value, span });
  if (name === 'disable_profiling') return change(() => settings.reset('enable_profiling'));
  return change(() => settings.switchOn(name, span));
}

function bindExplain(binder: Binder, node: ast.Explain): BoundBody {
  const options = bindOptions(bareClause({ binder }, 'the options of EXPLAIN'), node.options);
  const kept = node.analyze ? undefined : rowsKeptBy(binder, node.statement);
  const statement = kept ? asQuery(kept) : bindBody(binder, node.statement);
  if (statement.kind === 'query' || statement.kind === 'write' || statement.kind === 'copy') {
    const upkeep = Array.from(binder.materialized, ([view, name]) => view.describe(name));
    return { kind: 'explain', analyze: node.analyze, options, statement, upkeep };
  }
  throw unsupported('EXPLAIN takes a statement that reads or writes rows.', node.statement.span);
}
