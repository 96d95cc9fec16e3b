import type { PlayOptions } from './sqllogictest.ts';

export const TIERS = ['interpreted', 'baseline', 'optimized', 'adaptive'] as const;

/** Every way in which a SQL test is played. `skipif` and `onlyif` take these names. */
export const MODES: Readonly<Record<string, PlayOptions>> = {
  ...Object.fromEntries(TIERS.map((tier) => [tier, { tier, threads: 3 }])),
  unoptimized: { traits: ['unoptimized'], setup: ["SET disabled_optimizers = 'all'"] },
  // Pipelines that spill are compiled before they start, which would take most of the time here.
  spilling: { tier: 'interpreted', traits: ['spilling'], setup: ['SET force_spilling = true'] },
};
