/** Makes the nodes that several spellings turn into. */
import type { Span } from '../../errors.ts';
import type {
  CallExpression,
  CallSpelling,
  CastExpression,
  Expression,
  LiteralExpression,
  LiteralType,
  Query,
  QueryBody,
  Select,
  SelectItem,
  StarExpression,
  TableReference,
} from '../ast.ts';

export function call(name: string, values: readonly Expression[], spelling: CallSpelling, span: Span): CallExpression {
  return { kind: 'call', name, arguments: values, named: [], spelling, span };
}

/** A literal that the text implies, and that no literal token stands for. */
export function impliedLiteral(type: LiteralType, value: string, span: Span): LiteralExpression {
  return { kind: 'literal', type, value, index: undefined, span };
}

export function castTo(name: string, operand: Expression, span: Span): CastExpression {
  return { kind: 'cast', operand, type: { name, arguments: [], children: [], span }, isTry: false, span };
}

export function negateIf(negated: boolean, operand: Expression): Expression {
  return negated ? { kind: 'not', operand, span: operand.span } : operand;
}

export function bareStar(span: Span): StarExpression {
  return { kind: 'star', qualifier: [], exclude: [], replace: [], rename: [], span };
}

export function starItem(span: Span): SelectItem {
  return { expression: bareStar(span), alias: undefined, span };
}

export const selectAllFrom = (table: TableReference, span: Span): Select => ({
  ...selectOf([starItem(span)], span),
  from: [table],
});

export function selectOf(items: readonly SelectItem[], span: Span): Select {
  return {
    kind: 'select',
    distinct: false,
    distinctOn: [],
    items,
    from: [],
    where: undefined,
    groupBy: undefined,
    having: undefined,
    windows: [],
    qualify: undefined,
    span,
  };
}

export function asQuery(body: QueryBody): Query {
  if (body.kind === 'query') return body;
  return { kind: 'query', with: undefined, body, orderBy: [], limit: undefined, offset: undefined, span: body.span };
}
