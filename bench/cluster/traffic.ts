import type { Profile, StageProfile } from '../../src/index.ts';
import type { Figure } from '../serving/figure.ts';

export const sum = (values: readonly number[]): number => values.reduce((all, value) => all + value, 0);

export const EXCHANGES = { shuffles: /^(hash|range) by/, broadcasts: /^(\w+, )*broadcast/, gathers: /^gather$/ };

export const stagesOf = (profiles: readonly Profile[], exchange = /^/): StageProfile[] =>
  profiles.flatMap(({ stages = [] }) => stages.filter((stage) => exchange.test(stage.exchange)));

export const megabytes = (stages: readonly StageProfile[], figure: 'bytes' | 'shuffledBytes'): number =>
  sum(stages.map((stage) => stage[figure])) / 1e6;

export const traffic = (profiles: readonly Profile[]): Figure[] => [
  { name: 'Stages', value: stagesOf(profiles).length, unit: '' },
  ...Object.entries(EXCHANGES).flatMap(([kind, exchange]) => {
    const stages = stagesOf(profiles, exchange);
    return [
      { name: `Written in ${stages.length} ${kind}`, value: megabytes(stages, 'bytes'), unit: 'MB' },
      { name: '  and sent', value: megabytes(stages, 'shuffledBytes'), unit: 'MB' },
    ];
  }),
];
