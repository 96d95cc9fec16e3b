import { suggestion } from '../../suggestion.ts';
import { fieldAt, packStruct } from '../../types/packed.ts';
import { type Field, isIntegral, structOf } from '../../types/sql-type.ts';
import type { Argument, CallContext } from '../binding.ts';
import { scalar } from '../define.ts';
import { constantText, refuse } from './overloads.ts';

const packing = (args: readonly Argument[]) => ({
  parameters: args.map(({ type }) => type),
  returns: structOf(args.map(({ name = '', type }) => ({ name, type }))),
  lowerNullable: packStruct,
});

function findField(fields: readonly Field[], key: Argument, context: CallContext): number {
  const name = constantText(key, 'The choice of a field', context) ?? refuse('A field cannot be NULL.', context);
  if (isIntegral(key.type)) {
    if (Number(name) >= 1 && Number(name) <= fields.length) return Number(name) - 1;
    return refuse(`There is no field ${name}: they are numbered from 1 to ${fields.length}.`, context);
  }
  const names = fields.map((field) => field.name);
  const place = names.findIndex((other) => other.toLowerCase() === name.toLowerCase());
  return place >= 0 ? place : refuse(`The struct has no field "${name}".${suggestion(name, names)}`, context);
}

export const structs = [
  scalar('struct_pack', {
    doc: "A struct of named values, also written `{'a': 1}`.",
    named: true,
    examples: [["struct_pack(a := 1, b := 'x')", "{'a': 1, 'b': x}"]],
    signature: '(name := value any, ...) → STRUCT',
    resolve(args, context) {
      const seen = new Set<string>();
      for (const { name } of args) {
        if (!name) return refuse('Each field of a struct needs a name, as in struct_pack(a := 1).', context);
        if (seen.has(name.toLowerCase())) return refuse(`A struct cannot have two fields named "${name}".`, context);
        seen.add(name.toLowerCase());
      }
      return args.length > 0 ? packing(args) : undefined;
    },
  }),
  scalar('row', {
    doc: 'A struct whose fields have no names, also written `(a, b)`.',
    examples: [["row(1, 'x')", '(1, x)']],
    signature: '(value any, ...) → STRUCT',
    resolve: (args) => (args.length > 0 ? packing(args) : undefined),
  }),
  scalar('struct_extract', {
    total: true,
    doc: "A field, by a constant name or place from 1. Also written `value.name` and `value['name']`.",
    aliases: ['array_extract'],
    examples: [
      ["({'a': 1, 'b': 2}).b", '2'],
      ["row(1, 'x')[2]", 'x'],
    ],
    signature: '(value STRUCT, field VARCHAR or integer) → any',
    resolve(args, context) {
      const [struct, key] = args;
      if (args.length !== 2 || struct.type.id !== 'STRUCT') return undefined;
      if (key.type.id !== 'VARCHAR' && !isIntegral(key.type)) return undefined;
      const place = findField(struct.type.fields, key, context);
      return {
        parameters: [struct.type, key.type],
        returns: struct.type.fields[place].type,
        lower: (b, _, { values }) => fieldAt(b, values[0], place),
      };
    },
  }),
];
