/** Something that a query did to its input because an option asked for it, and that its user should know. */
export interface Warning {
  readonly code: 'ROWS_SKIPPED' | 'ROWS_PADDED';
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
