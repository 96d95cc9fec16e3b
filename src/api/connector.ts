import { MorselError } from '../errors.ts';
import type { ConnectorDefinition } from '../sources/connector/definition.ts';
import { show } from './options.ts';

const MOST_CONCURRENT = 1024;

/** A source of rows that its user wrote. Connectors come from `connector`. */
export class Connector {
  readonly definition: ConnectorDefinition;

  constructor(definition: ConnectorDefinition) {
    this.definition = definition;
  }
}

function expect(definition: ConnectorDefinition, key: keyof ConnectorDefinition, holds: boolean, takes: string): void {
  if (!holds)
    throw new MorselError('INPUT', `A connector's ${key} cannot be ${show(definition?.[key])}. It takes ${takes}.`);
}

/** Makes a source for `register` or `append`, which is asked for its rows at each query. See docs/connectors.md. */
export function connector<Split = undefined>(given: ConnectorDefinition<Split>): Connector {
  const definition = given as ConnectorDefinition;
  expect(definition, 'schema', definition?.schema?.fields?.length > 0, 'an Arrow Schema with at least one field');
  const { read, splits, concurrency = 1, estimatedRows = 0 } = definition;
  expect(definition, 'read', typeof read === 'function', 'a function');
  expect(definition, 'splits', splits === undefined || typeof splits === 'function', 'a function');
  const isCount = Number.isInteger(concurrency) && concurrency >= 1 && concurrency <= MOST_CONCURRENT;
  expect(definition, 'concurrency', isCount, `a whole number from 1 to ${MOST_CONCURRENT}`);
  expect(definition, 'estimatedRows', Number.isFinite(estimatedRows) && estimatedRows >= 0, 'a number from 0 up');
  return new Connector(definition);
}
