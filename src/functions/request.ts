import type { Datum } from '../bytecode/program.ts';
import type { Argument, CallContext, FunctionSettings } from './binding.ts';

interface ArgumentRecord extends Pick<Argument, 'type' | 'literal' | 'name'> {
  constant?: Datum | undefined;
  /** What `satisfies` gave, in turn. */
  readonly answers: boolean[] | undefined;
}

/** All that overload resolution learnt of a call, as plain data. The same request gives the same binding. */
export interface BindRequest {
  readonly name: string;
  readonly args: readonly ArgumentRecord[];
  readonly settings: FunctionSettings;
}

/** A request that fills as `watched` is used in the place of the arguments. */
export function recorded(name: string, args: readonly Argument[], { settings }: CallContext) {
  const records: ArgumentRecord[] = [];
  const watched = args.map((argument): Argument => {
    const { type, literal, name, satisfies } = argument;
    const record: ArgumentRecord = { type, literal, name, answers: satisfies && [] };
    records.push(record);
    const note = (answer: boolean) => {
      record.answers?.push(answer);
      return answer;
    };
    return {
      ...{ type, literal, name },
      constant: () => (record.constant = argument.constant()),
      ...(satisfies && { satisfies: (test) => note(satisfies(test)) }),
    };
  });
  return { request: { name, args: records, settings } satisfies BindRequest, watched };
}

/** Arguments that answer as the recorded ones did. */
export const replayed = ({ args }: BindRequest): Argument[] =>
  args.map(({ type, literal, name, constant, answers }) => {
    const left = answers?.toReversed();
    return { type, literal, name, constant: () => constant, ...(left && { satisfies: () => left.pop() === true }) };
  });
