import { STORAGE_TYPES } from './machine.ts';
import { OPCODES } from './opcodes.ts';
import type { Action, CallOperand, CallSite, Instruction, Loop, Pipeline, Program, Spec } from './program.ts';

const indent = (lines: readonly string[]) => lines.map((line) => `  ${line}`);
const join = (...parts: (string | false)[]) => parts.filter(Boolean).join(' ');

function printSpec(spec: Spec): string {
  if (typeof spec === 'string') return JSON.stringify(spec);
  if (typeof spec !== 'object' || spec === null) return Object.is(spec, -0) ? '-0' : String(spec);
  if (spec instanceof Uint8Array) return `<${spec.length} bytes>`;
  if (Array.isArray(spec)) return `[${spec.map(printSpec).join(', ')}]`;
  const fields = Object.entries(spec).filter(([, value]) => value !== undefined);
  return `{${fields.map(([key, value]) => `${key}: ${printSpec(value)}`).join(', ')}}`;
}

function printOptions(spec: Spec): string {
  const text = printSpec(spec ?? {});
  return text === '{}' ? '' : text;
}

function printImmediate(name: string, value: number): string {
  if (name === 'source') return `@${value}`;
  return `${name}=${name === 'storage' ? STORAGE_TYPES[value] : value}`;
}

/** The places of temporaries are left out: they matter only to the interpreter, and change with every edit. */
function printInstruction(instruction: Instruction, position: number): string {
  const { opcode, type, operands, immediates, constant, offset, kept } = instruction;
  return join(
    offset >= 0 && `%${position} =`,
    `${opcode}.${type}`,
    constant !== undefined && printSpec(constant),
    operands.map((operand) => `%${operand}`).join(', '),
    ...OPCODES[opcode].immediates.map((name, index) => printImmediate(name, immediates[index])),
    opcode === 'read' && `@${offset}`,
    kept && `-> @${offset}`,
  );
}

export function printLoop({ instructions }: Loop): string[] {
  return instructions.map(printInstruction);
}

function printOperands(operands: readonly CallOperand[]): string {
  return operands
    .map(({ type, location }) => `${type} ${location < 0 ? `slot ${~location}` : `@${location}`}`)
    .join(', ');
}

function printCall({ routine, state, guard, inputs, outputs, options }: CallSite): string {
  return join(
    `${routine}(${printOperands(inputs)})`,
    state >= 0 && `state=${state}`,
    printOptions(options),
    guard >= 0 && `if @${guard}`,
    outputs.length > 0 && `-> ${printOperands(outputs)}`,
  );
}

function printPipeline({ description, calls, loops, stages, ordered, serial }: Pipeline, index: number): string[] {
  const bindings = calls.filter((_, call) => !stages.includes(call));
  return [
    join(`pipeline ${index}:`, description, ordered && '(ordered)', serial && '(serial)'),
    ...indent(bindings.map((call) => `bind slot ${call.firstSlot} = ${printCall(call)}`)),
    ...indent(
      stages.flatMap((stage) =>
        stage >= 0 ? [`call ${printCall(calls[stage])}`] : [`loop ${~stage}`, ...indent(printLoop(loops[~stage]))],
      ),
    ),
  ];
}

function printAction(action: Action): string[] {
  switch (action.kind) {
    case 'run':
      return [`run pipeline ${action.pipeline}`];
    case 'reset':
      return [`reset state ${action.state}`];
    case 'drop':
      return [`drop what pipeline ${action.pipeline} kept`];
    case 'swap':
      return [`swap states ${action.first} and ${action.second}`];
    case 'repeat':
      return [`repeat while pipeline ${action.probe} has input`, ...indent(action.body.flatMap(printAction))];
  }
}

/** The text form that EXPLAIN shows. `%n` is the result of instruction `n`, and `@n` a vector in the frame. */
export function printProgram(program: Program): string {
  return [
    ...program.states.map((state, index) =>
      join(`state ${index}:`, state.kind === undefined ? state.label : join(state.kind, printOptions(state.spec))),
    ),
    ...program.arguments.map(({ type }, index) => `argument ${index}: ${type}`),
    ...program.checks.map(({ code, message }, index) => `check ${index + 1}: ${code} ${JSON.stringify(message)}`),
    ...program.pipelines.flatMap(printPipeline),
    'actions',
    ...indent(program.actions.flatMap(printAction)),
  ].join('\n');
}
