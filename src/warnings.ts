/** Something about a query's input that its user should know, such as rows that an option had it skip. */
export interface Warning {
  readonly code: 'ROWS_SKIPPED' | 'ROWS_PADDED' | 'TOTAL_ROW' | 'NOT_DISTRIBUTED';
  readonly message: string;
  readonly file: string;
  readonly count: number;
  /** The first hundred, in order. */
  readonly rows: readonly { readonly line: number; readonly problem: string }[];
}

export type WarningListener = (warning: Warning) => void;

/** Node.js prints it to standard error, and hands it to `process.on('warning')`. */
export const emitWarning: WarningListener = ({ code, message }) =>
  process.emitWarning(message, { type: 'MorselWarning', code });
