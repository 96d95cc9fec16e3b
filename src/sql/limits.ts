/** The longest SQL text, in UTF-16 code units. */
export const maxTextLength = 64 * 1024 * 1024;

/** Parsing holds the JS thread, and its tree must stay well inside the heap, whose exhaustion would end the process. */
export const maxTokens = 1_000_000;

/**
 * How deeply expressions, queries, joins and types may nest, counted together. The worst case takes about half of
 * V8's default stack, and later stages recurse over the same tree.
 */
export const maxNesting = 500;
