import { MorselError } from '../errors.ts';
import { implicitCost, literalFits } from '../types/coercion.ts';
import { isIntegral, isNumeric, NULL, type SqlType, sameType, typeName } from '../types/sql-type.ts';
import type { Argument, CallContext } from './binding.ts';
import { type Entry, type GenericOverload, type Overload, overloadsOf, type Signature } from './define.ts';

export interface Candidate<Body> {
  readonly entry: Entry<Body>;
  readonly resolve: GenericOverload<Body>['resolve'];
  readonly overload: Overload<Body>;
}

export interface Match<Body> {
  readonly entry: Entry<Body>;
  readonly resolved: Signature & Body;
  readonly cost: number;
}

// The costs of implicit casts are all about 100, so that the overload with the fewest casts wins.
const STRING_LITERAL_TO_TEXT = 1;
const STRING_LITERAL_TO_OTHER = 20;
const INTEGER_LITERAL_DISCOUNT = 90;
/** A generic overload may ask for any cast, but loses to every overload that needs only implicit ones. */
const FORCED_CAST = 1000;

function resolverOf<Body>(overload: Overload<Body>): Candidate<Body>['resolve'] {
  if ('resolve' in overload) return overload.resolve;
  const parameters = Object.values(overload.takes);
  const complete = { ...overload, parameters };
  const fewest = parameters.length - (overload.optional ?? 0);
  return ({ length }) => {
    if (length === parameters.length) return complete;
    return length >= fewest && length < parameters.length
      ? { ...complete, parameters: parameters.slice(0, length) }
      : undefined;
  };
}

export const candidatesOf = <Body>(entry: Entry<Body>): Candidate<Body>[] =>
  overloadsOf(entry).map((overload) => ({ entry, overload, resolve: resolverOf(overload) }));

/** An overload's parameters and result, as the reference and errors show them. */
export function describeOverload<Body>(overload: Overload<Body>): string {
  if ('resolve' in overload) return overload.signature;
  if (overload.signature) return overload.signature;
  const parameters = Object.entries(overload.takes).map(([name, type]) => `${name} ${typeName(type)}`);
  const required = parameters.length - (overload.optional ?? 0);
  const optional = parameters
    .slice(required)
    .map((parameter, index) => `[${required + index ? ', ' : ''}${parameter}]`);
  return `(${parameters.slice(0, required).join(', ')}${optional.join('')}) → ${typeName(overload.returns)}`;
}

/** Takes an integer literal to fit any integer type: its value is looked at only if that would decide. */
function costOf(argument: Argument, to: SqlType): number | undefined {
  if (argument.literal === 'string') return to.id === 'VARCHAR' ? STRING_LITERAL_TO_TEXT : STRING_LITERAL_TO_OTHER;
  if (sameType(argument.type, to)) return 0;
  if (argument.literal === 'integer' && isIntegral(to)) {
    return (implicitCost(NULL, to) ?? 0) - INTEGER_LITERAL_DISCOUNT;
  }
  return implicitCost(argument.type, to);
}

function rank<Body>(candidates: readonly Candidate<Body>[], args: readonly Argument[], context: CallContext) {
  const hasNames = args.some((argument) => argument.name !== undefined);
  const matches: Match<Body>[] = [];
  for (const { entry, overload, resolve } of candidates) {
    const resolved = hasNames && !entry.definition.named ? undefined : resolve(args, context);
    if (!resolved) continue;
    const otherwise = 'resolve' in overload ? FORCED_CAST : Infinity;
    let cost = 0;
    for (let at = 0; at < args.length && cost < Infinity; at++)
      cost += costOf(args[at], resolved.parameters[at]) ?? otherwise;
    if (cost === 0) return [{ entry, resolved, cost }];
    if (cost < Infinity) matches.push({ entry, resolved, cost });
  }
  return matches.sort((a, b) => a.cost - b.cost);
}

/** The overload whose casts cost least. */
export function chooseOverload<Body>(
  name: string,
  candidates: readonly Candidate<Body>[],
  args: readonly Argument[],
  context: CallContext,
): Match<Body> {
  const matches = rank(candidates, args, context);
  // A string with a fraction gives up an integer parameter for another number, and not for an interval, say.
  const staysNumber = (type: SqlType, at: number) => isNumeric(type) || !isIntegral(matches[0].resolved.parameters[at]);
  const fits = ({ resolved: { parameters } }: Match<Body>) =>
    args.every(
      (argument, at) =>
        literalFits(argument, parameters[at]) && (argument.literal !== 'string' || staysNumber(parameters[at], at)),
    );
  const best = matches.find(fits);
  const refuse = (problem: string): never => {
    const written = args.map((argument) => `${argument.name ? `${argument.name} := ` : ''}${typeName(argument.type)}`);
    const known = new Set(candidates.map(({ overload }) => `\n  ${name}${describeOverload(overload)}`));
    const message = `${name}(${written.join(', ')}) ${problem}. Cast the arguments to fit one of:${[...known].join('')}`;
    throw new MorselError('BIND', message, { span: context.span });
  };
  if (!best) return refuse('does not exist');
  // A string is never read as one type where another would do as well: a date as a number, say.
  const readsStringsOtherwise = ({ resolved }: Match<Body>) =>
    args.some(
      ({ literal }, at) => literal === 'string' && resolved.parameters[at].id !== best.resolved.parameters[at].id,
    );
  return matches.some((match) => match.cost === best.cost && readsStringsOtherwise(match) && fits(match))
    ? refuse('is ambiguous')
    : best;
}
