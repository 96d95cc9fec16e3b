import { bitLength, contains, FULL_RANGE, isInteger } from '../bytecode/machine.ts';
import type { Savings } from '../bytecode/program-builder.ts';
import type { Column } from '../plan/expression.ts';
import { counted } from '../quantities.ts';
import { isNullable, type Value } from '../types/value.ts';

/** What was proved while one plan node was generated. It keeps no registers, since it stays with a cached program. */
export class Proofs implements Savings {
  droppedChecks = 0;
  narrowedOperations = 0;
  private readonly neverNull: string[] = [];
  private readonly dictionaries: string[] = [];
  private readonly spreads: [name: string, spread: bigint][] = [];

  addColumn({ name }: Column, value: Value): void {
    const { type, range } = value.coded?.code ?? value.data;
    if (!isNullable(value)) this.neverNull.push(name);
    if (value.coded?.coding.kind === 'dictionary') this.dictionaries.push(name);
    else if (isInteger(type) && !contains(range, FULL_RANGE[type])) this.spreads.push([name, range.max - range.min]);
  }

  sentences(): string[] {
    const { droppedChecks, narrowedOperations } = this;
    const list = (label: string, items: readonly string[]) => items.length > 0 && `${label}: ${items.join(', ')}`;
    const bits = this.spreads.map(([name, spread]) => `${name} ${bitLength(spread)}`);
    return [
      list('never NULL', this.neverNull),
      list('dictionary codes', this.dictionaries),
      list('bits needed', bits),
      droppedChecks > 0 && `${counted(droppedChecks, 'overflow check')} dropped`,
      narrowedOperations > 0 && `${counted(narrowedOperations, 'operation')} narrowed`,
    ].filter((sentence) => sentence !== false);
  }
}
