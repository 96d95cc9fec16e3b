import { OPCODES } from '../../src/bytecode/opcodes.ts';

const HEADER = '| Opcode | Operands | Immediates | Result | `T` | Meaning |\n| --- | --- | --- | --- | --- | --- |\n';

function opcodeTable(): string {
  const rows = Object.entries(OPCODES).map(([name, { operands, immediates, result, types, effect, doc }]) => {
    const typed = Object.entries(operands).map(([operand, type]) => `${operand}: ${type}`);
    const label = `\`${name}\`${effect ? ' (effect)' : ''}`;
    return `| ${[label, typed.join(', '), immediates.join(', '), result ?? '', types.join(' '), doc].join(' | ')} |\n`;
  });
  return HEADER + rows.join('');
}

/** The reference page, with its table of opcodes brought up to date. */
export function withOpcodeTable(page: string): string {
  const table = /^\| Opcode \|.*\n(\|.*\n)*/m;
  if (!table.test(page)) throw new Error('The page has no table that starts with an Opcode column');
  return page.replace(table, opcodeTable);
}
