// Wraps each recipe in a loop of its own. Closures from a shared factory would share V8's type feedback, and crawl.
import { isFloat, type Machine } from '../../src/bytecode/machine.ts';
import { OPCODES, type Opcode, type OpcodeDefinition } from '../../src/bytecode/opcodes.ts';
import { freeTypes, type Signature, signatureName, typeIn } from '../../src/bytecode/signature.ts';
import { RECIPES, type Recipe, wordsOf } from './recipes.ts';

const VIEW_SHIFTS = { bytes: 0, i32: 2, f32: 2, f64: 3 };

/** How a kernel reaches the words of the vector whose frame offset is in the parameter `nameOffset`. */
function vector(name: string, type: Machine, { asWords, packed }: Recipe) {
  const view = type === 'bool' && !packed ? 'bytes' : isFloat(type) && !asWords ? (type as 'f32' | 'f64') : 'i32';
  const words = wordsOf(type, asWords);
  return {
    start: `const ${name}Start = ${name}Offset >> ${VIEW_SHIFTS[view]};`,
    words: words.map((word) => ({
      name: name + word,
      element: word ? `${view}[${name}Start + row * ${words.length} + ${word}]` : `${view}[${name}Start + row]`,
    })),
  };
}

function kernel(signature: Signature, recipe: Recipe): string {
  const definition: OpcodeDefinition = OPCODES[signature.opcode];
  const operands = Object.entries(definition.operands);
  const inputs = operands.map(([name, type]) => vector(name, typeIn(signature, type), recipe));
  const output = vector('result', typeIn(signature, definition.result ?? 'T'), recipe);
  const work = [
    ...(recipe.setup ?? []).map((binding) => `const ${binding};`),
    ...output.words.map(({ element }, index) => `${element} = ${recipe.result[index]};`),
  ];
  const used = inputs.flatMap(({ words }) => words).filter(({ name }) => work.some((line) => line.includes(name)));
  const body = [...used.map(({ name, element }) => `const ${name} = ${element};`), ...work];
  const views = Object.keys(VIEW_SHIFTS).filter((view) => body.some((line) => line.includes(`${view}[`)));
  const parameters = ['resultOffset', ...operands.map(([name]) => `${name}Offset`), ...definition.immediates];
  return [
    `  ${signatureName(signature)}({ ${views.join(', ')} }, count, ${parameters.join(', ')}) {`,
    ...[output, ...inputs].map(({ start }) => `    ${start}`),
    `    for (let row = 0; ${recipe.packed ? 'row * 4' : 'row'} < count; row++) {`,
    ...body.map((line) => `      ${line}`),
    '    }',
    '  },',
  ].join('\n');
}

export function kernelSource(): string {
  const kernels = Object.entries(RECIPES).flatMap(([name, cook]) => {
    const opcode = name as Opcode;
    return OPCODES[opcode].types.flatMap((type) =>
      freeTypes(opcode, type).flatMap((free) => {
        const recipe = cook(type, free ?? type);
        return recipe ? [kernel({ opcode, type, free }, recipe)] : [];
      }),
    );
  });
  return `import type { Kernel } from './interpreter.ts';

export const KERNELS: Readonly<Record<string, Kernel | undefined>> = {
${kernels.join('\n')}
};
`;
}
