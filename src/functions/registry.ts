import type { Builder } from '../bytecode/builder.ts';
import { MorselError } from '../errors.ts';
import { suggestion } from '../suggestion.ts';
import { boundedData } from '../types/exact.ts';
import { constantValue, type Value } from '../types/value.ts';
import type { AggregateBinding } from './aggregate-binding.ts';
import { aggregates } from './aggregates/index.ts';
import type { Argument, CallContext, ScalarBinding } from './binding.ts';
import type { Call, Entry, ScalarBody, ScalarEntry } from './define.ts';
import { nestedFunctions } from './nested/index.ts';
import { numberFunctions } from './numbers/index.ts';
import { otherFunctions } from './other/index.ts';
import { type Candidate, candidatesOf, chooseOverload } from './overloads.ts';
import { recorded } from './request.ts';
import { shorthands } from './shorthands.ts';
import { textFunctions } from './text/index.ts';
import { timeFunctions } from './time/index.ts';

/** The scalar functions, under their headings in the reference. */
export const scalarFamilies: Readonly<Record<string, readonly ScalarEntry[]>> = {
  Numbers: numberFunctions,
  Text: textFunctions,
  Time: timeFunctions,
  'Lists, structs, maps and JSON': nestedFunctions,
  Other: otherFunctions,
  Shorthands: shorthands,
};

const namesOf = <Body>(entry: Entry<Body>): string[] => [entry.name, ...(entry.definition.aliases ?? [])];

/** Finds overloads by name, and does the work for a name only when it is first asked for. */
class Index<Body> {
  private readonly entries: readonly Entry<Body>[];
  private readonly known = new Map<string, readonly Candidate<Body>[]>();

  constructor(entries: readonly Entry<Body>[]) {
    this.entries = entries;
  }

  find(written: string): readonly Candidate<Body>[] | undefined {
    const name = written.toLowerCase();
    const candidates =
      this.known.get(name) ??
      this.entries
        .filter((entry) => entry.name === name || entry.definition.aliases?.includes(name))
        .flatMap(candidatesOf);
    if (candidates.length === 0) return undefined;
    this.known.set(name, candidates);
    return candidates;
  }

  names(): string[] {
    return this.entries.flatMap(namesOf).filter((name) => /^\w/.test(name));
  }
}

const scalarIndex = new Index(Object.values(scalarFamilies).flat());
const aggregateIndex = new Index(aggregates);

export const isScalar = (name: string): boolean => scalarIndex.find(name) !== undefined;
export const shorthandOf = (name: string) => scalarIndex.find(name)?.[0].entry.definition.expands;
export const isAggregate = (name: string): boolean => aggregateIndex.find(name) !== undefined;

export const functionNames = (): string[] => [...scalarIndex.names(), ...aggregateIndex.names()];

function unknown(kind: string, name: string, { span, ownNames }: CallContext): never {
  const hint = suggestion(name, [...functionNames(), ...(ownNames?.() ?? [])]);
  throw new MorselError('BIND', `There is no ${kind} named "${name}".${hint}`, { span });
}

function lowerCall(b: Builder, body: ScalarBody, call: Call): Value {
  const { values, returns: type } = call;
  const valid = 'lower' in body ? b.all(values.map((value) => value.valid)) : b.true;
  if (valid.constant === 0n) return constantValue(b, type, null);
  const registers = values.map((value) => boundedData(b, value));
  const result =
    'lower' in body ? b.under(valid, () => body.lower(b, registers, call)) : body.lowerNullable(b, values, call);
  return 'data' in result ? { ...result, type, valid: b.and(valid, result.valid) } : { type, data: result, valid };
}

export function bindScalar(name: string, args: readonly Argument[], context: CallContext): ScalarBinding {
  const candidates = scalarIndex.find(name) ?? unknown('function', name, context);
  const { request, watched } = recorded(name, args, context);
  const { entry, resolved } = chooseOverload(name, candidates, watched, context);
  const { parameters, returns, varies, refusal } = resolved;
  if (refusal) throw refusal;
  const { settings } = context;
  return {
    name: entry.name,
    total: entry.definition.total ?? false,
    parameters,
    returns,
    varies,
    settings,
    request,
    strict: 'lower' in resolved,
    lower: (b, values) => lowerCall(b, resolved, { parameters, returns, values, settings }),
  };
}

export function bindAggregate(name: string, args: readonly Argument[], context: CallContext): AggregateBinding {
  const candidates = aggregateIndex.find(name) ?? unknown('aggregate', name, context);
  const { request, watched } = recorded(name, args, context);
  const { entry, resolved } = chooseOverload(name, candidates, watched, context);
  const {
    parameters,
    returns,
    declare,
    fromTally,
    fromRanks,
    orderSensitive = false,
    ignoresRepeats = false,
  } = resolved;
  const skipsNullIn = resolved.skipsNullIn ?? [...parameters.keys()];
  const traits = { skipsNullIn, orderSensitive, ignoresRepeats };
  return { name: entry.name, parameters, returns, ...traits, request, declare, fromTally, fromRanks };
}
