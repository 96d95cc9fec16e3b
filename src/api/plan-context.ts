import type { Datum } from '../bytecode/program.ts';
import { ProgramBuilder } from '../bytecode/program-builder.ts';
import type { SettingValues } from '../catalog/settings.ts';
import type { Distributor } from '../cluster/distribution.ts';
import { generateProgram } from '../generator/generate.ts';
import type { Spilling } from '../generator/spill/policy.ts';
import type { Handle } from '../native.ts';
import type { Column, Expression } from '../plan/expression.ts';
import type { Branch, Plan, PlanContext } from '../plan/logical.ts';
import { expressionsOf, visitPlan } from '../plan/transform.ts';
import { DatumResult } from '../results/datums.ts';
import type { SqlType } from '../types/sql-type.ts';
import { fold } from '../vm/interpreter.ts';
import { Run } from '../vm/run.ts';
import { unloadProgram } from '../vm/runtime.ts';

/** The value that each parameter of a plan had as it was planned, by its index. */
function examplesIn(plan: Plan): Datum[] {
  const examples: Datum[] = [];
  const collect = (expression: Expression): void => {
    if (expression.kind === 'parameter') examples[expression.index] = expression.example;
    expression.args.forEach(collect);
  };
  visitPlan(plan, (node) => expressionsOf(node).forEach(collect));
  return examples;
}

/** The planning of one statement. */
export class Planning implements PlanContext {
  readonly settings: SettingValues;
  /** Without it, no operator spills. */
  spilling: Spilling | undefined;
  /** Set where a cluster is to do what it can of the plan. */
  distribute: Distributor | undefined;
  private readonly budget: Handle;
  private lastId: number;

  /** New ids lie above `lastId`. */
  constructor(settings: SettingValues, budget: Handle, lastId = 0) {
    this.lastId = lastId;
    this.settings = settings;
    this.budget = budget;
  }

  newColumn(name: string, type: SqlType): Column {
    return { id: this.newId(), name, type };
  }

  newId(): number {
    return ++this.lastId;
  }

  run(branch: Branch): Datum[][] {
    const builder = new ProgramBuilder(fold);
    const result = new DatumResult(
      builder,
      branch.sources.map(({ type }) => type),
    );
    generateProgram(builder, branch, result.sink, { joinAlgorithm: 'auto' });
    const program = builder.finish();
    let run: Run | undefined;
    try {
      run = new Run(program, { budget: this.budget, parameters: examplesIn(branch.plan) });
      return result.rows(run);
    } finally {
      run?.release();
      unloadProgram(program);
    }
  }
}
