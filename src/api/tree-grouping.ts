// node-sql-parser prints parentheses only where a node asks for them, so its text may group otherwise than its tree.
// A program that built such a tree means the tree. The library's parser builds some too, and then the text is meant.
import { MorselError } from '../errors.ts';
import { infixPrecedence, Precedence } from '../sql/grammar/expression.ts';

export const DIALECT = { database: 'postgresql' } as const;

/** What is used of the library's `Parser`. */
export interface Library {
  sqlify(tree: unknown, options: typeof DIALECT): string;
  exprToSQL(node: unknown, options: typeof DIALECT): string;
  astify(text: string, options: typeof DIALECT): { where: Node } | { where: Node }[];
}

interface Node {
  readonly type?: string;
  readonly parentheses?: boolean;
  readonly operator?: string;
  readonly op?: string;
  readonly symbol?: string;
  readonly name?: { readonly name?: readonly { readonly value?: unknown }[] };
  readonly value?: unknown;
  readonly left?: Node;
}

interface Operator {
  readonly name: string;
  readonly precedence: number;
  readonly form: 'infix' | 'prefix' | 'call' | 'cast';
}

/** Where a node stands. */
interface Place {
  /** The operator of which it is an operand. */
  readonly parent?: Operator | undefined;
  readonly isLeft?: boolean;
  /** Whether only operators lie between it and a clause such as WHERE. */
  readonly isCondition?: boolean | undefined;
}

/** The parser's time doubles with each level of them. */
const MOST_PARENTHESES = 10;
const CONDITION_KEYS = new Set(['where', 'having', 'on', 'qualify']);
const OPERAND_KEYS = new Set(['left', 'right', 'expr']);
const PREFIXES = new Map<string, number>([
  ['-', Precedence.sign],
  ['+', Precedence.sign],
  ['~', Precedence.other],
]);

function operatorOf(node: Node): Operator | undefined {
  const name = String(node.operator ?? node.op).toUpperCase();
  switch (node.type) {
    case 'binary_expr': {
      if (name === '.') return undefined;
      const [word] = name
        .trim()
        .toLowerCase()
        .replace(/^not\s+/, '')
        .split(/\s/);
      return { name, precedence: infixPrecedence.get(word) ?? Precedence.other, form: 'infix' };
    }
    case 'unary_expr':
      return { name, precedence: PREFIXES.get(name) ?? Precedence.not, form: 'prefix' };
    case 'cast':
      return node.symbol === 'as' ? undefined : { name: '::', precedence: Precedence.cast, form: 'cast' };
    case 'function': {
      // The parser takes `NOT (a)` for a call.
      const isNot = /^not$/i.test(String(node.name?.name?.[0]?.value));
      return isNot ? { name: 'NOT', precedence: Precedence.not, form: 'call' } : undefined;
    }
    default:
      return undefined;
  }
}

function escapes({ precedence }: Operator, parent: Operator, isLeft: boolean | undefined): boolean {
  if (precedence !== parent.precedence) return precedence < parent.precedence;
  if (precedence <= Precedence.not || parent.form === 'cast') return false;
  return !isLeft || precedence <= Precedence.pattern;
}

/**
 * In a condition, the parser reads `a AND x OR b` as `a AND (x OR b)` only for some forms of `x`, such as `x IN (1)`.
 * No rule tells which, so it is asked.
 */
function mayOpenOr(or: Node, library: Library): boolean {
  let first = or;
  while (!first.parentheses && (operatorOf(first)?.precedence ?? Infinity) <= Precedence.and)
    first = first.left as Node;
  const text = library.exprToSQL(withParentheses(first, library, { isCondition: true }), DIALECT);
  if (text.split('(').length > MOST_PARENTHESES) return true;
  try {
    const [{ where }] = [library.astify(`SELECT 1 WHERE a AND ${text} OR b`, DIALECT)].flat();
    return where.operator !== 'OR';
  } catch {
    return true;
  }
}

/** Whether the parser of version 5.4 gives this shape for text that has no parentheses. In doubt, it does. */
function mayBeParsed(node: Node, operator: Operator, parent: Operator, place: Place, library: Library): boolean {
  if (operator.form === 'call') return true;
  // It binds `||` and `->` more tightly than arithmetic, and the second more tightly than the first.
  if (operator.precedence === Precedence.other && parent.precedence >= Precedence.other) return true;
  // It ranks AND and OR alike: mostly from the left in a condition, and from the right in a list of columns.
  if (parent.precedence === Precedence.and) return place.isLeft || !place.isCondition || mayOpenOr(node, library);
  // In a list of columns, these take all that comes before or after them.
  return !place.isCondition && (parent.precedence === Precedence.other || parent.form === 'cast');
}

function needsParentheses(node: Node, operator: Operator | undefined, place: Place, library: Library): boolean {
  const { parent, isLeft } = place;
  if (!parent || node.parentheses) return false;
  // Two minus signs would be printed as the start of a comment.
  if (parent.form === 'prefix' && node.type === 'number') return String(node.value).startsWith('-');
  if (!operator || !escapes(operator, parent, isLeft)) return false;
  if (!mayBeParsed(node, operator, parent, place, library)) return true;
  throw new MorselError(
    'INPUT',
    `The tree has ${operator.name} inside ${parent.name} without parentheses, which has two meanings: a program may ` +
      'have put it there, or node-sql-parser may have grouped its text wrongly. If the tree is meant, set ' +
      `"parentheses: true" on the ${operator.name} node. If the text is meant, write parentheses in it before parsing.`,
  );
}

function placeOf(key: string, node: Node, operator: Operator | undefined, place: Place): Place {
  if (CONDITION_KEYS.has(key)) return { isCondition: true };
  if (operator && OPERAND_KEYS.has(key)) {
    return { parent: operator, isLeft: key === 'left', isCondition: place.isCondition };
  }
  // These print no parentheses around what they hold. The list is the two bounds of a BETWEEN.
  const isBare = node.type === 'expr' || (node.type === 'expr_list' && place.parent?.name.endsWith('BETWEEN'));
  return isBare ? place : {};
}

/** A copy of a tree whose text groups as the tree does. Fails where it cannot be known which of the two is meant. */
export function withParentheses(tree: unknown, library: Library, place: Place = {}): unknown {
  if (typeof tree !== 'object' || tree === null) return tree;
  if (Array.isArray(tree)) return tree.map((item) => withParentheses(item, library, place));
  const operator = operatorOf(tree);
  const copy = Object.fromEntries(
    Object.entries(tree).map(([key, value]) => [
      key,
      withParentheses(value, library, placeOf(key, tree, operator, place)),
    ]),
  );
  return needsParentheses(tree, operator, place, library) ? { ...copy, parentheses: true } : copy;
}
