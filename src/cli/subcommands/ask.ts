import { ask } from '../../ai/ask.ts';
import { note } from '../terminal.ts';
import { UsageError, wholeNumber } from '../usage.ts';
import type { Runner } from './index.ts';

export const run: Runner = async (session, [question], { 'sample-rows': rows }) => {
  const { engine } = session;
  if (!engine.models?.get('chat')) throw new UsageError('ask needs --chat-model, and for a served one --model-url.');
  if (engine.catalog.relations().length === 0) throw new UsageError('ask needs a table. Name one with -t NAME=PATH.');
  const sampleRows = rows === undefined ? undefined : wholeNumber('--sample-rows', rows);
  // Printed rows cannot be taken back, so the query runs once, after its last attempt.
  const { sql } = await ask(engine, question, { sampleRows }, async () => []);
  note(sql);
  await session.run({ text: sql, confinement: { hasReadRows: false } });
};
