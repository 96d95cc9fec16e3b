import { type FrameRequest, placeInFrame } from './frame.ts';
import type { CallNode } from './graph.ts';
import { STORAGE_TYPES } from './machine.ts';
import { OPCODES, type Opcode } from './opcodes.ts';
import type { CallOperand, CallSite, Instruction, Loop, Pipeline } from './program.ts';
import { hasEffect, type Schedule, type ScheduledCall, type Step, type Vector } from './schedule.ts';

/** Keeps LLVM's time linear in the size of a query. */
const LONGEST_LOOP = 384;
/** Cheaper to do again in each loop than to pass through the frame. */
const REPEATABLE = new Set<Opcode>(['constant', 'argument', 'base', 'position', 'column']);

interface Entry {
  readonly step: Step;
  readonly vector: Vector;
  readonly operands: readonly number[];
  kept: boolean;
}

interface OpenLoop {
  readonly entries: Entry[];
  readonly positions: Map<Vector, number>;
}

type Stage = OpenLoop | ScheduledCall;

/** The slot of a column that a call can read where it lies. */
function slotInPlace({ step, type }: Vector): number | undefined {
  return step?.opcode === 'column' && STORAGE_TYPES[step.immediates[1]] === type ? step.immediates[0] : undefined;
}

/** Cuts a schedule into stages: a call is one, and each run of core opcodes between two calls is one loop. */
class Stages {
  readonly list: Stage[] = [];
  /** The vectors that pass between stages, with the stages that write and last read them. */
  readonly shared = new Map<Vector, FrameRequest>();
  private readonly producers = new Map<Vector, { entry: Entry; stage: number }>();
  private loop: OpenLoop | undefined;

  addStep(vector: Vector, step: Step): void {
    if (REPEATABLE.has(step.opcode)) return;
    if (this.loop && this.loop.entries.length >= LONGEST_LOOP) this.loop = undefined;
    this.produce(vector, step);
  }

  addCall(call: ScheduledCall): void {
    const reads = call.inputs.filter((input) => slotInPlace(input) === undefined).concat(call.guard ?? []);
    for (const vector of reads) if (vector.step && !this.producers.has(vector)) this.produce(vector, vector.step);
    this.loop = undefined;
    const stage = this.list.push(call) - 1;
    for (const vector of reads) this.share(vector, stage);
    for (const output of call.outputs) this.shared.set(output, { type: output.type, first: stage, last: stage });
  }

  private produce(vector: Vector, step: Step): void {
    const loop = this.openLoop();
    const stage = this.list.length - 1;
    if (step.source) this.share(step.source, stage);
    const entry = loop.entries[loop.positions.get(vector) ?? this.append(loop, vector, step)];
    this.producers.set(vector, { entry, stage });
  }

  private openLoop(): OpenLoop {
    if (!this.loop) {
      this.loop = { entries: [], positions: new Map() };
      this.list.push(this.loop);
    }
    return this.loop;
  }

  private append(loop: OpenLoop, vector: Vector, step: Step): number {
    const operands = step.operands.map((operand) => loop.positions.get(operand) ?? this.bringIn(loop, operand));
    const position = loop.entries.push({ step, vector, operands, kept: false }) - 1;
    loop.positions.set(vector, position);
    return position;
  }

  private bringIn(loop: OpenLoop, vector: Vector): number {
    if (vector.step && REPEATABLE.has(vector.step.opcode)) return this.append(loop, vector, vector.step);
    this.share(vector, this.list.length - 1);
    return this.append(loop, vector, { opcode: 'read', type: vector.type, operands: [], immediates: [] });
  }

  private share(vector: Vector, reader: number): void {
    const producer = this.producers.get(vector);
    if (producer) producer.entry.kept = true;
    this.shared.set(vector, {
      type: vector.type,
      first: this.shared.get(vector)?.first ?? producer?.stage ?? 0,
      last: reader,
    });
  }
}

/** A call that yields several vectors sends control back to itself, so what it spans must last to the end. */
function extendOverRepeats(requests: readonly FrameRequest[], stages: readonly Stage[]): FrameRequest[] {
  const repeats = stages.flatMap((stage, index) => ('node' in stage && stage.node.repeats ? [index] : []));
  return requests.map((request) =>
    repeats.some((stage) => request.first < stage && stage <= request.last)
      ? { ...request, last: stages.length }
      : request,
  );
}

function finishLoop(
  { entries }: OpenLoop,
  sharedOffset: (vector: Vector) => number,
  start: number,
): { loop: Loop; end: number } {
  const lastUse = entries.map((_, position) => position);
  for (const [position, { operands }] of entries.entries()) for (const operand of operands) lastUse[operand] = position;
  const isShared = ({ kept, step }: Entry) => kept || step.opcode === 'read';
  const temporaries = [...entries.keys()].filter((position) => {
    const entry = entries[position];
    const unused =
      OPCODES[entry.step.opcode].result === undefined ||
      (hasEffect(entry.step) && entry.step.opcode !== 'peek' && lastUse[position] === position);
    return !isShared(entry) && !unused;
  });
  const { offsets, end } = placeInFrame(
    temporaries.map((position) => ({ type: entries[position].vector.type, first: position, last: lastUse[position] })),
    start,
  );
  const temporaryOffsets = new Map(temporaries.map((position, index) => [position, offsets[index]]));
  const instructions = entries.map((entry, position): Instruction => {
    const { opcode, type, constant, source } = entry.step;
    const immediates = source ? [sharedOffset(source)] : entry.step.immediates;
    const offset = isShared(entry) ? sharedOffset(entry.vector) : (temporaryOffsets.get(position) ?? -1);
    return { opcode, type, operands: entry.operands, immediates, constant, offset, kept: entry.kept };
  });
  return { loop: { instructions }, end };
}

function finishCall(
  { node, inputs, guard, outputs }: ScheduledCall,
  sharedOffset: (vector: Vector) => number,
): CallSite {
  const operand = (vector: Vector): CallOperand => {
    const slot = slotInPlace(vector);
    return { type: vector.type, location: slot === undefined ? sharedOffset(vector) : ~slot };
  };
  return {
    routine: node.routine,
    state: node.state?.index ?? -1,
    firstSlot: node.firstSlot,
    isPure: node.role === 'function' && !node.state,
    guard: guard ? sharedOffset(guard) : -1,
    inputs: inputs.map(operand),
    outputs: outputs.map(operand),
    options: node.options,
  };
}

type Layout = Pick<Pipeline, 'calls' | 'loops' | 'stages' | 'frameBytes' | 'interpreterFrameBytes'>;

/** Turns a schedule into stages, and gives every vector its place in the frame. */
export function layOut({ items }: Schedule, bindings: readonly CallNode[]): Layout {
  const cut = new Stages();
  for (const item of items) {
    if ('node' in item) cut.addCall(item);
    else cut.addStep(item, item.step);
  }
  const frame = placeInFrame(extendOverRepeats([...cut.shared.values()], cut.list), 0);
  const offsets = new Map([...cut.shared.keys()].map((vector, index) => [vector, frame.offsets[index]]));
  const sharedOffset = (vector: Vector) => offsets.get(vector) ?? -1;

  const calls: CallSite[] = [];
  const loops: Loop[] = [];
  let interpreterFrameBytes = frame.end;
  const stages = cut.list.map((stage) => {
    if ('node' in stage) return calls.push(finishCall(stage, sharedOffset)) - 1;
    const { loop, end } = finishLoop(stage, sharedOffset, frame.end);
    interpreterFrameBytes = Math.max(interpreterFrameBytes, end);
    return ~(loops.push(loop) - 1);
  });
  for (const node of bindings)
    calls.push(finishCall({ node, inputs: [], guard: undefined, outputs: [] }, sharedOffset));
  return { calls, loops, stages, frameBytes: frame.end, interpreterFrameBytes };
}
