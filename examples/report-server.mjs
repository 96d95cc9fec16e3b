// Serves a report on a file of trips as CSV. A client that leaves stops its query.
// node examples/report-server.mjs trips.csv 8080, and then: curl 'localhost:8080/?by=city&least=10'
import { createServer } from 'node:http';
import { pipeline } from 'node:stream/promises';
import { open } from 'morselvm';

const [file, port] = process.argv.slice(2);
// The SQL can reach the registered file, and no other.
const db = open({ fileAccess: false, memoryLimit: '1GB' });
await db.register('trips', file);

const server = createServer(async (request, response) => {
  try {
    const { searchParams } = new URL(request.url, 'http://localhost');
    const group = db.sql.identifier(searchParams.get('by') ?? 'city');
    const report = db.sql`
      SELECT ${group}, count(*) AS trips, avg(fare) AS fare FROM trips
      WHERE fare >= ${Number(searchParams.get('least'))} GROUP BY ALL ORDER BY ALL`;
    // A wrong name fails here, while the status can still say so.
    await report.columns();
    await pipeline(report.stream('csv'), response.writeHead(200, { 'content-type': 'text/csv' }));
  } catch (error) {
    if (!response.headersSent) response.writeHead(400, { 'content-type': 'text/plain' }).end(error.message);
  }
});
server.listen(port, '127.0.0.1', () => console.log(`http://127.0.0.1:${server.address().port}`));
