// All that the rest of the engine knows of a cluster's plans. It holds no code, so importing it loads nothing.
import type { ProgramBuilder } from '../bytecode/program-builder.ts';
import type { Branch, PlanContext } from '../plan/logical.ts';
import type { StageProfile } from '../profile/profile.ts';
import type { Workshop } from '../sinks/destinations/destination.ts';
import type { WriteTarget } from '../sinks/target.ts';
import type { Run } from '../vm/run.ts';

/** A plan that has been cut into stages. */
export interface Distribution {
  /** The stage that this process runs as the statement's program. Each run of it first has the others run. */
  readonly last: Branch;
  print(): string;
  /**
   * Lets workers write the partitions of a COPY themselves. Once the run has ended well, the function that this gives takes
   * their files into the write, and counts their rows.
   */
  delegate(run: Run, workshop: Workshop | undefined): () => number;
  profileOf(run: Run): readonly StageProfile[];
}

/** Gives undefined for an optimised plan that has nothing for the workers. */
export type Distributor = (
  branch: Branch,
  context: PlanContext,
  program: ProgramBuilder,
  target?: WriteTarget,
) => Distribution | undefined;
