import type { Plan } from '../../plan/logical.ts';
import { printPlan } from '../../plan/print.ts';
import { describeStage } from '../../profile/text.ts';
import { exchangesIn, type Stage } from './stage.ts';

/** The stages in the order in which they can run, numbered from 1, and the plan that the coordinator runs last. */
export class StageList {
  readonly stages: readonly Stage[];
  readonly last: Plan;
  /** Of each stage on the workers. */
  readonly tasks: number;

  constructor(stages: readonly Stage[], last: Plan, tasks: number) {
    this.stages = stages;
    this.last = last;
    this.tasks = tasks;
    for (const exchange of [...stages.map(({ plan }) => plan), last].flatMap(exchangesIn)) {
      const numbers = exchange.stages.map((stage) => this.numberOf(stage)).join(', ');
      exchange.description = `${exchange.taking === 'all' ? 'all' : 'part'} of stage ${numbers}`;
    }
  }

  private numberOf(stage: Stage): number {
    return this.stages.indexOf(stage) + 1;
  }

  tasksOf({ place }: Stage): number {
    return place === 'workers' ? this.tasks : 1;
  }

  outlineOf(stage: Stage) {
    return {
      stage: this.numberOf(stage),
      place: stage.place,
      exchange: this.exchangeOf(stage),
      tasks: this.tasksOf(stage),
    };
  }

  /** How a stage's rows reach their readers. */
  private exchangeOf(stage: Stage): string {
    const { routing } = stage;
    if (stage.writes) return 'files';
    if (routing?.kind === 'hash') return `hash by ${routing.keys.map(({ name }) => name).join(', ')}`;
    if (routing) return `range by ${routing.key.name}`;
    const ways = [...this.stages, { plan: this.last, place: 'coordinator' }].flatMap(({ plan, place }) =>
      exchangesIn(plan)
        .filter(({ stages }) => stages.includes(stage))
        .map(({ taking }) => (taking !== 'all' ? 'forward' : place === 'workers' ? 'broadcast' : 'gather')),
    );
    return [...new Set(ways)].join(', ');
  }

  print(): string {
    const section = (title: string, plan: Plan) => `${title}\n${printPlan(plan).replace(/^/gm, '  ')}`;
    const sections = this.stages.map((stage) =>
      section(`Stage ${this.numberOf(stage)}: ${describeStage(this.outlineOf(stage))}`, stage.plan),
    );
    return [...sections, section('Last stage: on the coordinator', this.last)].join('\n');
  }
}
