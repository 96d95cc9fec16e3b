export type ErrorCode =
  | 'SYNTAX'
  | 'BIND'
  | 'CONVERSION'
  | 'OVERFLOW'
  | 'DIVISION_BY_ZERO'
  | 'CARDINALITY'
  | 'CONSTRAINT'
  | 'INPUT'
  | 'IO'
  | 'PERMISSION'
  | 'LIMIT'
  | 'OUT_OF_MEMORY'
  | 'CANCELLED'
  | 'TIMEOUT'
  | 'FUNCTION'
  | 'UNSUPPORTED'
  | 'INTERNAL';

/** A stretch of the SQL text, in UTF-16 offsets. */
export interface Span {
  readonly start: number;
  readonly end: number;
}

export interface ErrorContext {
  /** Where in the SQL the cause lies. The API draws a caret under it. */
  readonly span?: Span | undefined;
  /** Facts for programs, such as the file, line, column and value. */
  readonly detail?: Readonly<Record<string, string>> | undefined;
  readonly cause?: unknown;
}

/** Every failure of the engine. The database stays usable after one. */
export class MorselError extends Error {
  override readonly name = 'MorselError';
  readonly code: ErrorCode;
  readonly span: Span | undefined;
  readonly detail: Readonly<Record<string, string>>;

  constructor(code: ErrorCode, message: string, context: ErrorContext = {}) {
    super(message, 'cause' in context ? { cause: context.cause } : undefined);
    this.code = code;
    this.span = context.span;
    this.detail = context.detail ?? {};
  }
}

/** Marks a state that only a fault in the engine can reach. */
export function internal(message: string): never {
  throw new MorselError('INTERNAL', message);
}

export function cannotWrite(path: string, cause: unknown): MorselError {
  // A system error goes on to name the call and perhaps a scratch file, which mean nothing to the user.
  const { message, syscall } = cause as NodeJS.ErrnoException;
  const reason = syscall ? message.split(`, ${syscall}`)[0] : message;
  return new MorselError('IO', `Cannot write '${path}': ${reason}`, { cause, detail: { file: path } });
}
