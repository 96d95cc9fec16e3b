import type { Datum } from '../bytecode/program.ts';
import { internal, MorselError } from '../errors.ts';
import type { BoundChange, BoundExplain, BoundStatement, Confinement } from '../plan/bind/bound.ts';
import { slotValues } from '../plan/bind/literals.ts';
import type { Plan } from '../plan/logical.ts';
import { printProfile } from '../profile/text.ts';
import type { Result } from '../results/result.ts';
import type { FileSource } from '../sources/files/source.ts';
import { maskUrls } from '../sources/files/urls.ts';
import type { Statement, StatementBody } from '../sql/ast.ts';
import { fingerprint } from '../sql/fingerprint.ts';
import { parse } from '../sql/parse.ts';
import type { ValueOptions } from '../types/js-value.ts';
import type { Field } from '../types/sql-type.ts';
import type { Run } from '../vm/run.ts';
import { unloadProgram } from '../vm/runtime.ts';
import { note } from '../vm/time-slice.ts';
import type { Activity } from './activity.ts';
import { Binding } from './binding.ts';
import { executeCopy, type Redirection } from './copy.ts';
import type { Engine } from './engine.ts';
import { explain } from './explain.ts';
import type { FileAccess } from './file-access.ts';
import { areRepeatable, mendFiles } from './files.ts';
import { MemoryPressure } from './memory-pressure.ts';
import { type QueryOptions, show } from './options.ts';
import { Parameters, type ParameterValues } from './parameters.ts';
import { fieldsOf, type Prepared, type PreparedQuery, prepareQuery } from './prepare.ts';
import { profileOutput } from './profile-output.ts';
import { type History, Profiler } from './profiler.ts';
import type { Hit, Use } from './program-cache.ts';
import { changeReply, countReply, explainReply, REPLY_FIELDS, type Reply } from './replies.ts';
import { executeUpkeep, executeWrite } from './write.ts';

export interface Request {
  readonly text: string;
  readonly parameters?: ParameterValues | undefined;
  readonly options?: QueryOptions | undefined;
  /** Casts every column of the result to VARCHAR. */
  readonly asText?: boolean | undefined;
  readonly profile?: boolean | undefined;
  /** Refuses a text that is anything but one query. */
  readonly onlyReads?: boolean | undefined;
  /** For SQL that a model wrote. */
  readonly confinement?: Confinement | undefined;
  /** Writes the rows of a last statement that is a query, as COPY would. */
  readonly into?: Redirection | undefined;
  /** In the place of the database's. */
  readonly access?: FileAccess | undefined;
}

/** A statement's result, as a run that has its snapshot and has not started. */
export interface Answer {
  readonly kind: BoundStatement['kind'];
  readonly fields: readonly Field[];
  readonly plan: Plan;
  readonly result: Result;
  readonly run: Run;
  readonly options: ValueOptions;
}

export const discardRows = ({ result, run }: Pick<Answer, 'result' | 'run'>): Promise<void> => result.discard(run);

const NO_FILES: readonly FileSource[] = [];
const NO_LITERALS: ReadonlySet<number> = new Set();
const CACHED_KINDS: ReadonlySet<Statement['kind']> = new Set(['query', 'insert', 'update', 'delete']);

function changesDatabase(statement: StatementBody): boolean {
  if (statement.kind === 'explain') return statement.analyze && changesDatabase(statement.statement);
  if (statement.kind === 'copy') return statement.direction === 'from';
  return statement.kind !== 'query' && statement.kind !== 'show' && statement.kind !== 'describe';
}

/** Takes the statements of a text in turn, from the cache or planned afresh, up to the result of the last. */
export class Script {
  /** The text that the program at hand was made for. */
  plannedText: string;
  profiler: Profiler | undefined;
  private readonly activity: Activity;
  private readonly engine: Engine;
  private readonly use: Use;
  private readonly wantsProfile: boolean;
  private readonly into: Redirection | undefined;
  private readonly confinement: Confinement | undefined;
  /** Undefined while the cache makes parsing needless. */
  private statements: readonly Statement[] | undefined;
  private position = 0;
  private files = NO_FILES;
  private pressure: MemoryPressure;
  private startedAt = performance.now();
  private parseMs = 0;
  private restarts = 0;

  constructor(
    activity: Activity,
    { text, parameters = [], asText = false, profile = false, into, onlyReads, confinement }: Request,
  ) {
    if (typeof text !== 'string') throw new MorselError('INPUT', `The SQL must be a string, not ${show(text)}.`);
    const { key: shape, literals } = fingerprint(text);
    // A cached program has opened its files already.
    const key = activity.access === activity.engine.access ? shape : `\0${activity.access.id} ${shape}`;
    this.use = { key, literals, text, parameters: new Parameters(parameters), asText };
    this.activity = activity;
    this.engine = activity.engine;
    this.plannedText = text;
    this.wantsProfile = profile;
    this.into = into;
    this.confinement = confinement;
    this.pressure = new MemoryPressure(activity);
    if (onlyReads && (this.parsed().length > 1 || this.parsed()[0].kind !== 'query')) {
      throw new MorselError('INPUT', 'watch() takes one query, and no other statement.');
    }
  }

  get guessesTypes(): boolean {
    return this.files.some((source) => source.guessesTypes);
  }

  /** A cached query costs no promise. After a failure, it goes on from the statement that failed. */
  answer(): Answer | Promise<Answer> {
    const hit = this.lookUp();
    if (!hit) return this.runStatements();
    return hit.variant.prepared.kind === 'query' ? this.launchHit(hit) : this.change();
  }

  /** Whether the statement that failed may do better in another attempt. */
  async recoverFrom(error: unknown): Promise<boolean> {
    if (this.activity.hasDelivered) return false;
    this.restarts++;
    if (await mendFiles(this.activity, error, this.files)) return true;
    return areRepeatable(this.files) && this.pressure.relieve(error);
  }

  /** The columns of the last statement's result, on the database as it is now. */
  describe(): Promise<readonly Field[]> {
    this.position = this.parsed().length - 1;
    return this.withBound('describe', (bound) => (bound.kind === 'query' ? fieldsOf(bound) : REPLY_FIELDS[bound.kind]));
  }

  private parsed(): readonly Statement[] {
    if (this.statements) return this.statements;
    const started = performance.now();
    const statements = parse(this.use.text);
    if (statements.length === 0) throw new MorselError('SYNTAX', 'Expected a statement, but the SQL has none.');
    if (this.confinement && statements.length > 1) {
      throw new MorselError('PERMISSION', 'Only one query is allowed here.', { span: statements[1].span });
    }
    this.use.parameters.checkAgainst(this.use.text);
    this.parseMs = performance.now() - started;
    this.statements = statements;
    return statements;
  }

  private get isLast(): boolean {
    return !this.statements || this.position === this.statements.length - 1;
  }

  private async runStatements(): Promise<Answer> {
    for (const statements = this.parsed(); ; this.position++) {
      const answer = await (changesDatabase(statements[this.position]) ? this.change() : this.plan());
      if (this.isLast) return answer;
      if (answer.kind === 'query') await discardRows(answer);
      this.profiler?.finish();
      this.profiler = undefined;
      this.pressure = new MemoryPressure(this.activity);
      this.startedAt = performance.now();
      this.restarts = 0;
      this.activity.renewModelBudget();
    }
  }

  private lookUp(): Hit | undefined {
    this.plannedText = this.use.text;
    this.files = NO_FILES;
    // A cached program would not pass through the binder, which does the confining.
    return this.into || this.confinement || this.pressure.replans ? undefined : this.engine.cache.find(this.use);
  }

  private change(): Promise<Answer> {
    return this.activity.exclusively(() => {
      const hit = this.lookUp();
      return hit ? this.launchHit(hit) : this.plan();
    });
  }

  /** Calls `act` in the tick in which the binding was last known to be current. */
  private async withBound<T>(
    purpose: 'describe' | 'run' | 'cache',
    act: (bound: BoundStatement, binding: Binding) => T | Promise<T>,
  ) {
    const statement = this.parsed()[this.position];
    for (;;) {
      const open =
        purpose === 'cache' ? this.engine.cache.openLiterals(this.use, statement.bakedLiterals) : NO_LITERALS;
      const binding = new Binding(this.activity, this.use.parameters, open, this.isLast ? this.into : undefined);
      binding.confinement = this.confinement;
      this.files = binding.files;
      try {
        const bound = await binding.bind(statement);
        if (this.engine.cluster && purpose !== 'describe') await this.joinCluster(bound, binding);
        this.activity.throwIfCancelled();
        binding.plan.spilling = this.pressure.policyFor(binding);
        if (binding.isCurrent) return await act(bound, binding);
      } catch (error) {
        if (!(await binding.findsMoreAfter(error))) throw error;
      } finally {
        binding.dropUnpublished();
      }
    }
  }

  private async joinCluster(bound: BoundStatement, { plan }: Binding): Promise<void> {
    if (bound.kind === 'change') return;
    const { activity } = this;
    const { branch } = bound.kind === 'explain' ? bound.statement : bound;
    const cluster = await this.engine.cluster?.();
    plan.distribute = cluster && (await activity.until(cluster.distributorFor(branch, plan.settings, activity.signal)));
  }

  private plan(): Promise<Answer> {
    const { use, engine } = this;
    const statements = this.parsed();
    const isPlain = !this.into && !this.pressure.wasCrowded && statements.length === 1;
    const mayCache = isPlain && CACHED_KINDS.has(statements[0].kind) && engine.cache.accepts(use);
    const bindingAt = performance.now();
    return this.withBound(mayCache ? 'cache' : 'run', (bound, binding) => {
      const phases = { parse: this.position === 0 ? this.parseMs : 0, bind: performance.now() - bindingAt };
      const parameters = slotValues(bound.slots, use.literals, use.parameters.get) ?? internal('A plan has no values');
      if (bound.kind === 'change') return this.applyChange(bound, binding, parameters);
      if (bound.kind === 'explain') return this.explain(bound, binding, parameters, phases);
      const prepared = binding.prepare(bound, use.asText);
      note(phases.parse + prepared.phases.optimize + prepared.phases.generate);
      const isCached = mayCache && !binding.hasProbed;
      if (isCached) engine.cache.add(use, bound, binding.openLiterals, prepared, binding.files);
      const run = this.activity[isCached ? 'startRun' : 'startOnlyRun'](prepared.program, parameters);
      return this.launch(run, prepared, phases);
    });
  }

  private launchHit({ variant: { prepared, text, files }, parameters }: Hit): Answer | Promise<Answer> {
    this.plannedText = text;
    this.files = files;
    return this.launch(this.activity.startRun(prepared.program, parameters), prepared, undefined);
  }

  private launch(run: Run, prepared: Prepared, phases: History['phases']): Answer | Promise<Answer> {
    this.pressure.watch(run, prepared.largestPlain);
    const output = profileOutput(this.engine);
    if (output || this.wantsProfile) {
      this.profiler = new Profiler(run, prepared, this.history(phases), output);
    }
    if (prepared.kind === 'query') return this.answerWith('query', prepared, run);
    return this.write(run, prepared).then((count) => {
      this.profiler?.finish();
      return this.reply(prepared.kind, countReply(this.engine, count, this.use.asText));
    });
  }

  private history(phases: History['phases']): History {
    const span = this.statements?.[this.position].span;
    return {
      sql: maskUrls(this.use.text.slice(span?.start, span?.end)),
      startedAt: this.startedAt,
      restarts: this.restarts,
      phases,
    };
  }

  private write(run: Run, prepared: Exclude<Prepared, PreparedQuery>): Promise<number> {
    if (prepared.kind === 'write') return executeWrite(this.activity, run, prepared);
    const isRedirected = prepared.writer.target.path === this.into?.path;
    return executeCopy(this.activity, run, prepared, isRedirected ? this.into?.stream : undefined);
  }

  private async applyChange({ check, upkeep, apply }: BoundChange, binding: Binding, parameters: readonly Datum[]) {
    if (check) {
      const names = check.sources.map(({ name }) => name);
      const query = this.activity.plan(() =>
        prepareQuery({ kind: 'query', branch: check, names }, binding.plan, false),
      );
      const run = this.activity.startOnlyRun(query.program, parameters);
      this.pressure.watch(run, query.largestPlain);
      await discardRows({ result: query.result, run });
    }
    if (upkeep) await executeUpkeep(this.activity, upkeep);
    apply();
    this.engine.applySettings();
    return this.reply('change', changeReply(this.engine, this.use.asText));
  }

  private async explain(
    bound: BoundExplain,
    binding: Binding,
    parameters: readonly Datum[],
    phases: History['phases'],
  ) {
    const prepared = binding.prepare(bound.statement, false);
    const sections = explain(bound, prepared, this.engine.tier);
    if (bound.analyze) {
      const run = this.activity.startOnlyRun(prepared.program, parameters);
      this.pressure.watch(run, prepared.largestPlain);
      this.profiler = new Profiler(run, prepared, this.history(phases), profileOutput(this.engine));
      if (prepared.kind === 'query') await discardRows({ result: prepared.result, run });
      else await this.write(run, prepared);
      sections.push(['analyzed_plan', printProfile(this.profiler.finish())]);
    }
    return this.reply('explain', explainReply(this.engine, sections));
  }

  private reply(kind: Answer['kind'], reply: Reply): Answer {
    const { prepared } = reply;
    if (this.isLast) this.activity.passPointOfNoReturn();
    const run = this.activity.startReply(reply);
    if (kind === 'explain') unloadProgram(prepared.program);
    if (this.wantsProfile && this.isLast) {
      this.profiler ??= new Profiler(run, prepared, this.history({ parse: this.parseMs, bind: 0 }));
    }
    return this.answerWith(kind, prepared, run);
  }

  private answerWith(kind: Answer['kind'], { fields, result, logical }: PreparedQuery, run: Run): Answer {
    return { kind, fields, plan: logical.plan, result, run, options: this.engine.valueOptions };
  }
}
