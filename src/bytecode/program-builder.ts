import type { Handle } from '../native.ts';
import type { StateRef } from './graph.ts';
import { keepsMemory, withEarlyFreeing } from './lifetimes.ts';
import type { Machine, Scalar } from './machine.ts';
import type { Opcode } from './opcodes.ts';
import type {
  Action,
  ArgumentDeclaration,
  Check,
  Pipeline,
  Program,
  RunContext,
  Spec,
  StateDeclaration,
} from './program.ts';

/** Runs one opcode on one row. The interpreter provides it, so that folding needs no evaluator of its own. */
export type Folder = (opcode: Opcode, type: Machine, operands: readonly { type: Machine; value: Scalar }[]) => Scalar;

/** Actions that have no place in a program yet. */
export interface Section<T> {
  readonly result: T;
  readonly actions: readonly Action[];
  /** One for each state that was declared along with them. */
  readonly resets: readonly Action[];
  /** One for each of their pipelines that keeps memory. */
  readonly drops: readonly Action[];
}

/** Counts what range analysis has spared. */
export interface Savings {
  droppedChecks: number;
  narrowedOperations: number;
}

/** Collects what the pipelines of a program share, and the order in which they run. */
export class ProgramBuilder {
  readonly fold: Folder;
  /** The plan node that is being generated, which is credited with new pipelines and savings. */
  node: { readonly id: number; readonly savings: Savings } | undefined;
  private readonly states: StateDeclaration[] = [];
  private readonly arguments: ArgumentDeclaration[] = [];
  private readonly argumentsByKey = new Map<string, number>();
  private readonly checks: Check[] = [];
  private readonly pipelines: Pipeline[] = [];
  private readonly facts: (() => boolean)[] = [];
  private readonly shared = new Map<unknown, unknown>();
  private actions: Action[] = [];

  constructor(fold: Folder) {
    this.fold = fold;
  }

  /** A native state that each run builds anew from `spec`. The spec is read only once the program is finished. */
  state(kind: string, spec: Spec = {}): StateRef {
    return { index: this.states.push({ kind, spec }) - 1 };
  }

  /** A native object from outside the query, which `resource` provides as each run starts. */
  resource(label: string, resource: (run: RunContext) => Handle): StateRef {
    return { index: this.states.push({ kind: undefined, label, resource }) - 1 };
  }

  /** The index of an argument. Those with one key are one argument. */
  argument(declaration: ArgumentDeclaration, key?: string): number {
    const known = key === undefined ? undefined : this.argumentsByKey.get(key);
    if (known !== undefined) return known;
    const index = this.arguments.push(declaration) - 1;
    if (key !== undefined) this.argumentsByKey.set(key, index);
    return index;
  }

  argumentAt(index: number): ArgumentDeclaration {
    return this.arguments[index];
  }

  check(check: Check): number {
    return this.checks.push(check);
  }

  /** Records something that the code assumes. A cached program is dropped once a fact no longer holds. */
  relyOn(fact: () => boolean): void {
    this.facts.push(fact);
  }

  /** What `create` gave the first time that this program saw `key`. */
  once<T>(key: unknown, create: () => T): T {
    if (!this.shared.has(key)) this.shared.set(key, create());
    return this.shared.get(key) as T;
  }

  /** Adds a pipeline, to run after those added so far. */
  run(pipeline: Pipeline): number {
    const index = this.pipelines.push(pipeline) - 1;
    this.actions.push({ kind: 'run', pipeline: index });
    return index;
  }

  act(action: Action): void {
    this.actions.push(action);
  }

  /** Takes what `generate` adds out of the order, for the caller to place. */
  setAside<T>(generate: () => T): Section<T> {
    const outer = this.actions;
    const firstState = this.states.length;
    this.actions = [];
    const result = generate();
    const { actions } = this;
    this.actions = outer;
    const resets = this.states
      .slice(firstState)
      .flatMap(({ kind }, index): Action[] =>
        kind === undefined ? [] : [{ kind: 'reset', state: firstState + index }],
      );
    const drops = actions.flatMap((action): Action[] =>
      action.kind === 'run' && keepsMemory(this.pipelines[action.pipeline]) ? [{ ...action, kind: 'drop' }] : [],
    );
    return { result, actions, resets, drops };
  }

  /**
   * Repeats what `generate` adds while the source of the pipeline that it returns has work. States that it declares
   * start afresh in every round.
   */
  repeat(generate: () => number, enough = Number.POSITIVE_INFINITY, mostRounds = Number.POSITIVE_INFINITY): void {
    const { result: probe, actions, resets } = this.setAside(generate);
    this.act({ kind: 'repeat', probe, enough, mostRounds, body: [...resets, ...actions] });
  }

  finish(): Program {
    const { states, checks, pipelines, facts } = this;
    const actions = withEarlyFreeing(this.actions, states, pipelines);
    return { states, arguments: this.arguments, checks, pipelines, actions, facts };
  }
}
