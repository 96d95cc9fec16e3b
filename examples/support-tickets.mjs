// Searches support tickets by meaning, and sorts them by topic. It needs @huggingface/transformers.
//
//   node examples/support-tickets.mjs "I was billed twice" [CHAT_MODEL [URL]]
//
// With a chat model, `ai_classify` picks each topic. Without one, the topic with the nearest description wins.
// The tickets in support-tickets.csv are made up, and model-written.
import { open } from 'morselvm';

const [search = 'I was billed twice', name, url] = process.argv.slice(2);
const chat = name && (url ? { url, model: name, apiKey: process.env.MORSELVM_API_KEY } : { local: name });

await using db = open({ models: { embed: { local: 'Xenova/all-MiniLM-L6-v2' }, chat } });

await db.register('topics', [
  { topic: 'billing', description: 'payments, invoices, charges, prices and refunds' },
  { topic: 'delivery', description: 'a parcel that is late, lost or sent to the wrong address' },
  { topic: 'damage', description: 'a product that is broken, cracked, torn or does not work' },
  { topic: 'account', description: 'logging in, passwords and account settings' },
]);
const topic = chat
  ? "ai_classify(body, ['billing', 'delivery', 'damage', 'account'])"
  : '(SELECT arg_min(topic, vector <=> embedded.vector) FROM described)';

await db.query(`
  CREATE TABLE tickets (id INTEGER, body VARCHAR);
  CREATE TABLE described AS SELECT topic, ai_embed(description) AS vector FROM topics;
  CREATE MATERIALIZED VIEW embedded AS SELECT id, body, ai_embed(body) AS vector FROM tickets;
  CREATE MATERIALIZED VIEW sorted AS SELECT *, ${topic} AS topic FROM embedded;
  CREATE MATERIALIZED VIEW workload AS SELECT topic, count(*) AS tickets FROM sorted GROUP BY topic`);

await db.append('tickets', new URL('support-tickets.csv', import.meta.url));

const nearest = await db.sql`
  SELECT id, topic, body FROM sorted ORDER BY vector <=> ai_embed(${search}) LIMIT 3`;
console.log(`Nearest to "${search}":`);
for (const { id, topic, body } of nearest) console.log(`  #${id} [${topic}] ${body}`);

// Only this ticket reaches the models.
const { models } = await db.sql`INSERT INTO tickets VALUES (17, ${'The courier never showed up.'})`.profile();
console.log(`Model calls for a new ticket: ${models.calls}`);

for (const { topic, tickets } of await db.query('FROM workload ORDER BY topic')) console.log(`${topic}: ${tickets}`);
