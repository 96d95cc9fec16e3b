import { unloadProgram } from '../vm/runtime.ts';
import type { PreparedWrite } from './prepare.ts';

/** A write that runs again and again, and is planned again only once a fact that its program relies on has changed. */
export class KeptWrite {
  private prepared: PreparedWrite | undefined;

  /** Start its run in the same tick. */
  current(prepare: () => PreparedWrite): PreparedWrite {
    if (this.prepared?.program.facts.every((holds) => holds())) return this.prepared;
    this.forget();
    this.prepared = prepare();
    return this.prepared;
  }

  forget(): void {
    if (this.prepared) unloadProgram(this.prepared.program);
    this.prepared = undefined;
  }
}
