import type { Expression } from './expression.ts';
import type { Physical } from './physical.ts';

/** Whether a plan's rows are likely to come in ascending order of an expression. No result may depend on it. */
export function seemsOrderedBy(plan: Physical, expression: Expression): boolean {
  if (expression.kind !== 'column') return false;
  const { id } = expression.column;
  switch (plan.kind) {
    case 'scan': {
      const position = plan.columns.findIndex((column) => column.id === id);
      return position >= 0 && plan.source.estimateColumn(plan.indexes[position]).ascends === true;
    }
    case 'filter':
      return seemsOrderedBy(plan.input, expression);
    case 'project': {
      const output = plan.outputs.find(({ column }) => column.id === id);
      return output !== undefined && seemsOrderedBy(plan.input, output.expression);
    }
    case 'join':
      // Rows with several partners come out of order.
      return plan.estimatedRows <= plan.probe.estimatedRows && seemsOrderedBy(plan.probe, expression);
    default:
      return false;
  }
}
