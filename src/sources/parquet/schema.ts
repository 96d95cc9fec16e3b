import type { Machine } from '../../bytecode/machine.ts';
import { distinctNames } from '../../catalog/names.ts';
import type { ErrorCode } from '../../errors.ts';
import * as sql from '../../types/sql-type.ts';
import type { FileColumn } from '../files/format.ts';
import { ConvertedType, LogicalType, PhysicalType, Repetition } from './constants.ts';
import { type Element, refusal } from './footer.ts';
import { CONVERSIONS, leafType, rangeToCheck, type TypeSettings } from './leaf-types.ts';

/** For `Leaf` in native/formats/parquet/leaf.h. */
export type Leaf = {
  readonly kind: 'leaf';
  readonly index: number;
  readonly physical: number;
  readonly typeLength: number;
  readonly definition: number;
  readonly repetition: number;
  readonly conversion: number;
  readonly machine: Machine;
  readonly range: { readonly min: bigint; readonly max: bigint } | undefined;
  readonly isOrdered: boolean;
  readonly cutsNanoseconds: boolean;
};

/** For `Field` in the same file. A map is a list of structs. */
export type Part =
  Leaf | { readonly kind: 'list' | 'struct'; readonly definition: number; readonly children: readonly Part[] };

export interface ParquetColumn extends FileColumn {
  readonly field: Part;
  /** A type in it that the engine lacks. The column is then listed as a BLOB, and cannot be read. */
  readonly lacking: string | undefined;
}

export interface SchemaSettings extends TypeSettings {
  readonly truncatesNanoseconds: boolean;
}

interface Node extends Element {
  readonly nodes: readonly Node[];
  /** The levels of a value that is present. */
  readonly definition: number;
  readonly depthInLists: number;
  readonly leafIndex: number;
}

interface Typed {
  readonly type: sql.SqlType;
  readonly field: Part;
}

const DEEPEST = 64;

const isRepeated = (node: Node) => node.repetition === Repetition.repeated;
const isList = (node: Node) => node.logical === LogicalType.list || node.converted === ConvertedType.list;
const isMap = ({ logical, converted }: Node) =>
  logical === LogicalType.map || converted === ConvertedType.map || converted === ConvertedType.mapKeyValue;

function treeOf(elements: readonly Element[], path: string): Node {
  let next = 0;
  let leaves = 0;
  const refuse = (code: ErrorCode, problem: string) => refusal(code, path, `field ${next - 1} of the schema`, problem);
  const take = (parent: Pick<Node, 'definition' | 'depthInLists'> | undefined, depth: number): Node => {
    const element = elements[next++];
    if (!element) throw refuse('INPUT', 'a group has more fields than the schema');
    if (depth > DEEPEST) throw refuse('LIMIT', `it is nested past the limit of ${DEEPEST} levels`);
    const { repetition, children, physical, typeLength } = element;
    if (parent && repetition > Repetition.repeated) throw refuse('INPUT', 'it has an unknown repetition');
    const isLeaf = parent !== undefined && children <= 0 && physical >= 0;
    if (isLeaf && physical === PhysicalType.fixedByteArray && typeLength < 1) throw refuse('INPUT', 'it has no length');
    const levels = {
      definition: parent ? parent.definition + Number(repetition > Repetition.required) : 0,
      depthInLists: parent ? parent.depthInLists + Number(repetition === Repetition.repeated) : 0,
    };
    const nodes: Node[] = [];
    while (nodes.length < children) nodes.push(take(levels, depth + 1));
    return { ...element, ...levels, nodes, leafIndex: isLeaf ? leaves++ : -1 };
  };
  const root = take(undefined, 0);
  if (next < elements.length) throw refuse('INPUT', 'fields follow the end of the schema');
  return root;
}

/** Works out one column, by the rules of LogicalTypes.md for old and new shapes of lists and maps. */
class Interpreter {
  lacking: string | undefined;
  private readonly settings: SchemaSettings;

  constructor(settings: SchemaSettings) {
    this.settings = settings;
  }

  /** A repeated field that no annotation explains is a list of itself. */
  field(node: Node): Typed {
    return isRepeated(node) ? listOf(node, this.value(node)) : this.value(node);
  }

  private value(node: Node): Typed {
    if (node.leafIndex >= 0) return this.leaf(node);
    if (node.logical === LogicalType.variant) this.lacking ??= 'VARIANT';
    if (node.nodes.length === 0) this.lacking ??= 'STRUCT with no fields';
    const [repeated] = node.nodes;
    if (node.nodes.length !== 1 || !isRepeated(repeated) || !(isList(node) || isMap(node))) return this.struct(node);
    if (isMap(node) && repeated.nodes.length === 2) return this.map(repeated);

    const isElementItself =
      repeated.nodes.length !== 1 ||
      isRepeated(repeated.nodes[0]) ||
      (isList(node) && (repeated.name === 'array' || repeated.name === `${node.name}_tuple`));
    return listOf(repeated, this.value(isElementItself ? repeated : repeated.nodes[0]));
  }

  private map(entry: Node): Typed {
    const [key, value] = entry.nodes.map((node) => this.field(node));
    const field: Part = { kind: 'struct', definition: entry.definition, children: [key.field, value.field] };
    return { ...listOf(entry, { type: sql.NULL, field }), type: sql.mapOf(key.type, value.type) };
  }

  private struct({ nodes, definition }: Node): Typed {
    const parts = nodes.map((node) => this.field(node));
    const names = namesOf(nodes);
    return {
      type: sql.structOf(parts.map(({ type }, index) => ({ name: names[index], type }))),
      field: { kind: 'struct', definition, children: parts.map(({ field }) => field) },
    };
  }

  private leaf(node: Node): Typed {
    const found = leafType(node, this.settings);
    if ('lacking' in found) this.lacking ??= found.lacking;
    const { type, conversion, isUnordered } =
      'lacking' in found ? ({ type: sql.NULL, conversion: 'nothing', isUnordered: true } as const) : found;
    const { leafIndex: index, physical, definition, depthInLists: repetition } = node;
    const field: Leaf = {
      ...{ kind: 'leaf', index, physical, definition, repetition },
      typeLength: Math.max(node.typeLength, 0),
      conversion: CONVERSIONS.indexOf(conversion),
      machine: sql.machineType(type),
      range: rangeToCheck(type),
      isOrdered: !isUnordered,
      cutsNanoseconds: this.settings.truncatesNanoseconds,
    };
    return { type, field };
  }
}

function listOf(repeated: Node, { type, field }: Typed): Typed {
  return { type: sql.listOf(type), field: { kind: 'list', definition: repeated.definition - 1, children: [field] } };
}

const namesOf = (nodes: readonly Node[]) => distinctNames(nodes.map(({ name }, index) => name || `column${index}`));

export function columnsOf(elements: readonly Element[], path: string, settings: SchemaSettings): ParquetColumn[] {
  const { nodes } = treeOf(elements, path);
  const names = namesOf(nodes);
  return nodes.map((node, index) => {
    const interpreter = new Interpreter(settings);
    const { type, field } = interpreter.field(node);
    const { lacking } = interpreter;
    return { name: names[index], type: lacking ? sql.BLOB : type, field, lacking, shape: lacking };
  });
}
