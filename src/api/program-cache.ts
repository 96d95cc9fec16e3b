import type { Datum } from '../bytecode/program.ts';
import type { BoundStatement, ParameterId, TypedValue } from '../plan/bind/bound.ts';
import { slotValues } from '../plan/bind/literals.ts';
import type { FileSource } from '../sources/files/source.ts';
import type { Literal } from '../sql/ast.ts';
import type { Fingerprint } from '../sql/fingerprint.ts';
import { sameType } from '../types/sql-type.ts';
import { unloadProgram } from '../vm/runtime.ts';
import type { Parameters } from './parameters.ts';
import type { Prepared } from './prepare.ts';

/** One use of a text. */
export interface Use extends Fingerprint {
  readonly text: string;
  readonly parameters: Parameters;
  readonly asText: boolean;
}

/** A program, and what it takes of a use. */
export interface Variant {
  readonly prepared: Prepared;
  readonly files: readonly FileSource[];
  /** The spans in the program's errors point into this. */
  readonly text: string;
  readonly asText: boolean;
  readonly parameterCount: number;
  readonly slots: BoundStatement['slots'];
  readonly fixedLiterals: readonly { readonly index: number; readonly value: string }[];
  readonly pinnedParameters: readonly { readonly id: ParameterId; readonly pinned: TypedValue | undefined }[];
}

export interface Hit {
  readonly variant: Variant;
  readonly parameters: readonly Datum[];
}

/** What is known of the texts with one fingerprint. */
interface Shape {
  /** The most recently used is first. */
  variants: Variant[];
  readonly firstLiterals: readonly Literal[];
  /** Literals that have been seen with more than one value. */
  readonly varying: Set<number>;
  /** Literals whose values a plan has needed. */
  readonly pinned: Set<number>;
}

interface Owner {
  readonly version: number;
}

const MOST_VARIANTS = 8;
/** Beyond this a text is bulk data, which seldom comes again and makes a poor program when its values are open. */
const MOST_LITERALS = 1000;
const NONE: ReadonlySet<number> = new Set();

function sameValue(a: TypedValue | undefined, b: TypedValue | undefined): boolean {
  if (!a || !b) return a === b;
  if (!sameType(a.type, b.type)) return false;
  if (a.value instanceof Uint8Array && b.value instanceof Uint8Array) return Buffer.compare(a.value, b.value) === 0;
  return Object.is(a.value, b.value);
}

/** The parameters with which a variant serves a use, if it does. */
function match(variant: Variant, { literals, parameters, asText }: Use): readonly Datum[] | undefined {
  if (variant.asText !== asText || variant.parameterCount !== parameters.count) return undefined;
  for (const { index, value } of variant.fixedLiterals) if (literals[index].value !== value) return undefined;
  for (const { id, pinned } of variant.pinnedParameters) if (!sameValue(parameters.get(id), pinned)) return undefined;
  return slotValues(variant.slots, literals, parameters.get);
}

/** A caller may reuse the bytes that it passed. */
const ownCopy = (typed: TypedValue | undefined) =>
  typed?.value instanceof Uint8Array ? { type: typed.type, value: Uint8Array.from(typed.value) } : typed;

/**
 * Programs by the fingerprint of their text, for one version of the catalog and the settings. A literal is planned as
 * a constant until the same text comes with another value for it, and as a parameter from then on.
 */
export class ProgramCache {
  private readonly capacity: number;
  private readonly owner: Owner;
  /** In order of last use. */
  private readonly shapes = new Map<string, Shape>();
  private newest: Shape | undefined;
  private size = 0;
  private version = 0;

  constructor(capacity: number, owner: Owner) {
    this.capacity = capacity;
    this.owner = owner;
  }

  accepts(use: Use): boolean {
    return this.capacity > 0 && use.literals.length <= MOST_LITERALS;
  }

  /** The hit is good for this tick only. */
  find(use: Use): Hit | undefined {
    const shape = this.shapeOf(use);
    if (!shape) return undefined;
    const { variants } = shape;
    for (let index = 0; index < variants.length; index++) {
      const variant = variants[index];
      const parameters = match(variant, use);
      if (!parameters) continue;
      if (!this.holds(variant)) {
        this.forget(variants.splice(index--, 1));
        continue;
      }
      if (index > 0) variants.unshift(...variants.splice(index, 1));
      this.touch(use.key, shape);
      return { variant, parameters };
    }
    return undefined;
  }

  /** The literals to plan as parameters, after a miss. */
  openLiterals(use: Use, baked: ReadonlySet<number>): ReadonlySet<number> {
    const shape = this.shapeOf(use);
    if (!shape) return NONE;
    for (const [index, { value }] of use.literals.entries()) {
      if (value !== shape.firstLiterals[index].value) shape.varying.add(index);
    }
    return new Set([...shape.varying].filter((index) => !baked.has(index) && !shape.pinned.has(index)));
  }

  /** Takes over the program. A run that has started keeps it alive through its eviction. */
  add(
    use: Use,
    bound: BoundStatement,
    open: ReadonlySet<number>,
    prepared: Prepared,
    files: readonly FileSource[],
  ): void {
    const shape = this.shapeOf(use) ?? {
      variants: [],
      firstLiterals: use.literals,
      varying: new Set(),
      pinned: new Set(),
    };
    for (const index of bound.pinnedLiterals) shape.pinned.add(index);
    shape.variants.unshift({
      ...{ prepared, files, text: use.text, asText: use.asText, slots: bound.slots },
      parameterCount: use.parameters.count,
      fixedLiterals: use.literals
        .map(({ value }, index) => ({ index, value }))
        .filter(({ index }) => !open.has(index) || bound.pinnedLiterals.has(index)),
      pinnedParameters: [...bound.pinnedParameters].map((id) => ({ id, pinned: ownCopy(use.parameters.get(id)) })),
    });
    this.size++;
    this.forget(shape.variants.splice(Math.min(MOST_VARIANTS, this.capacity)));
    this.touch(use.key, shape);
    for (const [key, oldest] of this.shapes) {
      if (this.size <= this.capacity && this.shapes.size <= this.capacity) break;
      this.shapes.delete(key);
      this.forget(oldest.variants);
    }
  }

  clear(): void {
    for (const { variants } of this.shapes.values()) this.forget(variants);
    this.shapes.clear();
    this.newest = undefined;
  }

  private shapeOf({ key }: Use): Shape | undefined {
    if (this.version !== this.owner.version) this.clear();
    this.version = this.owner.version;
    return this.shapes.get(key);
  }

  private holds({ prepared, files }: Variant): boolean {
    for (const file of files) if (!file.isCurrent) return false;
    for (const fact of prepared.program.facts) if (!fact()) return false;
    return true;
  }

  private touch(key: string, shape: Shape): void {
    if (shape === this.newest) return;
    this.shapes.delete(key);
    this.shapes.set(key, shape);
    this.newest = shape;
  }

  private forget(variants: readonly Variant[]): void {
    for (const { prepared } of variants) unloadProgram(prepared.program);
    this.size -= variants.length;
  }
}
