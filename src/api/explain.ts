import { printProgram } from '../bytecode/print.ts';
import type { Loop } from '../bytecode/program.ts';
import { MorselError } from '../errors.ts';
import type { BoundExplain } from '../plan/bind/bound.ts';
import { printPlan } from '../plan/print.ts';
import { printOperators } from '../profile/text.ts';
import { assembly, type CompiledTier, llvmIr } from '../vm/compiler.ts';
import type { TierSetting } from '../vm/tiering.ts';
import type { Prepared } from './prepare.ts';

interface Subject {
  readonly statement: BoundExplain['statement'];
  readonly prepared: Prepared;
  readonly tier: TierSetting;
}

interface Section {
  readonly key: string;
  /** Whether a plain EXPLAIN shows it. */
  readonly usual: boolean;
  print(subject: Subject): string;
}

function printCode({ prepared, tier }: Subject, print: (loops: readonly Loop[], tier: CompiledTier) => string): string {
  const pipelines = prepared.program.pipelines.map(({ description, loops }, index) => {
    const code = loops.length > 0 ? print(loops, tier === 'baseline' ? tier : 'optimized') : '; It has no loops.';
    return `; Pipeline ${index}: ${description}\n${code.trimEnd()}`;
  });
  return pipelines.join('\n\n');
}

/** By the option that picks each. */
const SECTIONS: Readonly<Record<string, Section>> = {
  unoptimized: { key: 'unoptimized_plan', usual: false, print: ({ statement }) => printPlan(statement.branch.plan) },
  logical: { key: 'logical_plan', usual: true, print: ({ prepared }) => printPlan(prepared.logical.plan) },
  stages: { key: 'stages', usual: true, print: ({ prepared }) => prepared.distribution?.print() ?? '' },
  physical: { key: 'physical_plan', usual: true, print: ({ prepared }) => printOperators(prepared.physical) },
  bytecode: { key: 'bytecode', usual: true, print: ({ prepared }) => printProgram(prepared.program) },
  llvm: { key: 'llvm_ir', usual: true, print: (subject) => printCode(subject, llvmIr) },
  assembly: { key: 'assembly', usual: false, print: (subject) => printCode(subject, assembly) },
};

/** The rows of an EXPLAIN, but for the profile. Options that are true pick sections, and false ones leave them out. */
export function explain({ options, analyze, statement, upkeep }: BoundExplain, prepared: Prepared, tier: TierSetting) {
  for (const [name, value] of Object.entries(options)) {
    if (!Object.hasOwn(SECTIONS, name)) {
      const known = ['analyze', ...Object.keys(SECTIONS)].map((option) => option.toUpperCase());
      const message = `EXPLAIN has no option ${name.toUpperCase()}. It takes ${known.join(', ')}.`;
      throw new MorselError('BIND', message);
    }
    if (typeof value !== 'boolean') throw new MorselError('BIND', `The option ${name} of EXPLAIN takes TRUE or FALSE.`);
  }
  const showsUsual = !analyze && !Object.values(options).includes(true);
  const sections = Object.entries(SECTIONS)
    .filter(([name, { usual }]) => options[name] ?? (usual && showsUsual))
    .map(([, { key, print }]): [string, string] => [key, print({ statement, prepared, tier }).trimEnd()])
    .filter(([, text]) => text !== '');
  if (upkeep.length > 0) sections.unshift(['materialized_views', upkeep.join('\n')]);
  return sections;
}
