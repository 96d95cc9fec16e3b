import type { Action, Pipeline, StateDeclaration } from './program.ts';

/** The kinds of state that only pipelines read. Others, such as a result, are read after the run. */
const OPERATOR_KINDS = new Set([
  ...['rows', 'sorted_rows', 'window', 'join_table', 'group_table', 'group_array'],
  'partitions',
]);
/** Routines that leave memory with the run, for rows to point into. */
const KEEPS = /^(text\.(keep|own)|collect\.(add|add_best|merge))$/;
const FOR_EVER = Number.POSITIVE_INFINITY;

export const keepsMemory = ({ calls }: Pipeline): boolean => calls.some(({ routine }) => KEEPS.test(routine));

function pipelinesIn(action: Action): number[] {
  if (action.kind === 'repeat') return action.body.flatMap(pipelinesIn);
  return action.kind === 'run' ? [action.pipeline] : [];
}

/** An operator may copy the text of its keys into memory of its own. */
function ownsText(state: StateDeclaration): boolean {
  const keys = state.kind === undefined ? undefined : Object(state.spec).keys;
  return Array.isArray(keys) && keys.some(({ type }) => type === 'str');
}

function storesType({ loops }: Pipeline, stored: 'str' | 'ptr'): boolean {
  return loops.some(({ instructions }) =>
    instructions.some(({ opcode, type }) => type === stored && (opcode === 'store' || opcode.startsWith('update_'))),
  );
}

/**
 * Adds actions that free each operator's state, and the text that was kept for it, once no later pipeline can reach
 * them. Text is passed on by address, so where a step stores any, whatever its states point into must last as long as
 * the longest-lived of them. A loop counts as one step.
 */
export function withEarlyFreeing(
  actions: readonly Action[],
  states: readonly StateDeclaration[],
  pipelines: readonly Pipeline[],
): readonly Action[] {
  if (actions.length < 3 && actions.every(({ kind }) => kind === 'run')) return actions;
  const holdsAddresses = (state: number) => state >= 0 && ![undefined, 'partitions'].includes(states[state].kind);
  /** For each state, the last step that needs it, and the last that needs the text that it points at. */
  const needs = new Map<number, { rows: number; text: number }>();
  const after = actions.map((): Action[] => []);

  for (let step = actions.length - 1; step >= 0; step--) {
    const indexes = pipelinesIn(actions[step]);
    const calls = indexes.flatMap((index) => pipelines[index].calls);
    const touched = [...new Set(calls.map(({ state }) => state))].flatMap((state) => {
      const kind = states[state]?.kind;
      if (kind === undefined) return [];
      const last = OPERATOR_KINDS.has(kind) ? step : FOR_EVER;
      const need = needs.get(state) ?? { rows: last, text: last };
      needs.set(state, need);
      return holdsAddresses(state) ? [need] : [];
    });
    // A pipeline without a state leaves its results in the run's arguments.
    const fillsArguments = indexes.some((index) =>
      pipelines[index].calls.every(({ state, routine }) => state < 0 || routine === 'js.call'),
    );
    const horizon = fillsArguments ? FOR_EVER : Math.max(step, ...touched.map(({ text }) => text));
    const storesAddress = indexes.some((index) => storesType(pipelines[index], 'ptr'));
    const storesText =
      indexes.some((index) => storesType(pipelines[index], 'str')) ||
      calls.some(
        ({ state, routine, inputs }) =>
          (holdsAddresses(state) || routine === 'collect.add') && inputs.some(({ type }) => type === 'str'),
      );
    for (const need of touched) {
      if (storesText || storesAddress) need.text = horizon;
      if (storesAddress) need.rows = horizon;
    }
    for (const pipeline of indexes)
      if (keepsMemory(pipelines[pipeline])) after[horizon]?.push({ kind: 'drop', pipeline });
  }

  for (const [state, { rows, text }] of needs)
    after[ownsText(states[state]) ? text : rows]?.push({ kind: 'reset', state });
  // What lasts to the last step goes with the run.
  return actions.flatMap((action, step) => (step === actions.length - 1 ? [action] : [action, ...after[step]]));
}
