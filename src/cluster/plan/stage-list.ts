import type { Plan } from '../../plan/logical.ts';
import { printPlan } from '../../plan/print.ts';
import { counted } from '../../quantities.ts';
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

  numberOf(stage: Stage): number {
    return this.stages.indexOf(stage) + 1;
  }

  tasksOf({ place }: Stage): number {
    return place === 'workers' ? this.tasks : 1;
  }

  /** How a stage's rows reach their readers. */
  exchangeOf(stage: Stage): string {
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
    const sections = this.stages.map((stage) => {
      const where = stage.place === 'workers' ? `${counted(this.tasks, 'task')} on workers` : 'on the coordinator';
      return section(`Stage ${this.numberOf(stage)}: ${where} → ${this.exchangeOf(stage)}`, stage.plan);
    });
    return [...sections, section('Last stage: on the coordinator', this.last)].join('\n');
  }
}
