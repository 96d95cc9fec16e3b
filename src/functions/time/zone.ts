import type { Builder } from '../../bytecode/builder.ts';
import type { Register } from '../../bytecode/graph.ts';
import { MorselError, type Span } from '../../errors.ts';
import type { SqlType } from '../../types/sql-type.ts';
import type { FunctionSettings } from '../binding.ts';
import { between } from './calendar.ts';
import { SECOND, SECONDS_PER_DAY, shifted } from './timestamps.ts';
import { type ZoneRules, zoneRules } from './zone-table.ts';

const OFFSETS = between(1 - SECONDS_PER_DAY, SECONDS_PER_DAY - 1);

export function requireZone(name: string, span: Span | undefined): ZoneRules {
  const rules = zoneRules(name);
  if (rules) return rules;
  const message = `There is no time zone named "${name}". Use a name such as 'UTC' or 'Europe/Paris'`;
  throw new MorselError('INPUT', message, { span });
}

/** Goes between finite instants and what the clocks of one zone show. In UTC it emits nothing. */
export class Zone {
  private readonly b: Builder;
  private readonly name: string;
  private readonly rules: ZoneRules;

  constructor(b: Builder, name: string) {
    this.b = b;
    this.name = name;
    this.rules = requireZone(name, b.span);
  }

  /** The connection's zone for a TIMESTAMPTZ. Every other type behaves as in UTC. */
  static of(b: Builder, type: SqlType, { timeZone }: FunctionSettings): Zone {
    return new Zone(b, type.id === 'TIMESTAMPTZ' ? timeZone : 'UTC');
  }

  get isUtc(): boolean {
    return this.rules.fixedOffset === 0;
  }

  get isFixed(): boolean {
    return this.rules.fixedOffset !== undefined;
  }

  /** In seconds east of UTC. */
  offsetAt(instant: Register): Register {
    return this.search('byInstant', instant);
  }

  localOf(instant: Register): Register {
    return shifted(this.b, instant, inMicroseconds(this.b, this.offsetAt(instant)));
  }

  /** A time that the clocks skip moves forward by the gap, and one that they show twice is the later. */
  instantOf(local: Register): Register {
    return shifted(this.b, local, inMicroseconds(this.b, this.b.subtract(0, this.search('byLocal', local))));
  }

  /** The inputs of a routine that reads instants: the text, this zone, and the zone that a constant text ends in. */
  parserInputs(text: Register): Register[] {
    const { b } = this;
    const { definition } = text;
    const inputs = [text, this.table('byLocal')];
    if (definition.kind !== 'operation' || definition.opcode !== 'argument') return inputs;
    const { value } = b.program.argumentAt(definition.immediates[0]);
    const named = b.argument('str', (parameters, clock) => {
      const name = /\s([a-z][\w/+-]*)\s*$/i.exec(String(value(parameters, clock)))?.[1];
      // To the routine, UTC's empty table would mean that there is no such zone.
      return (name && zoneRules(name.replace(/^(etc\/)?utc$/i, 'Etc/GMT'))?.byLocal) || '';
    });
    return [...inputs, named];
  }

  private table(kind: 'byInstant' | 'byLocal'): Register {
    const table = this.rules[kind];
    return this.b.argument('str', () => table, `zone ${kind} ${this.name}`);
  }

  private search(kind: 'byInstant' | 'byLocal', timestamp: Register): Register {
    const { b, rules } = this;
    if (rules.fixedOffset !== undefined) return b.constant('i32', rules.fixedOffset);
    return b.assume(b.call('time.offset', [timestamp, this.table(kind)], 'i32'), OFFSETS);
  }
}

export const inMicroseconds = (b: Builder, seconds: Register): Register =>
  b.multiply(b.convert(seconds, 'i64'), SECOND);
