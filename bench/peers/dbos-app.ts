// A process of its own. A POST starts a workflow whose steps make the same calls as a saga's, and gets 202 once that is stored.
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { DBOS } from '@dbos-inc/dbos-sdk';
import { Poster } from '../load/post.ts';

const { PORT, APP_PORT, STEPS = '', DATABASE_URL: systemDatabaseUrl } = process.env;
const poster = new Poster();

const saga = DBOS.registerWorkflow(
  async (input: unknown) => {
    const results: Record<string, unknown> = {};
    for (const name of STEPS.split(',')) {
      const body = JSON.stringify({ sagaId: DBOS.workflowID, input, results });
      results[name] = JSON.parse(await DBOS.runStep(() => poster.post(Number(APP_PORT), `/${name}`, body), { name }));
    }
  },
  { name: 'saga' },
);

DBOS.setConfig({ name: 'bench', systemDatabaseUrl, logLevel: 'warn', enableOTLP: false });
await DBOS.launch();

createServer({ keepAliveTimeout: 65_000 }, (request, reply) => {
  json(request)
    .then((input) => DBOS.startWorkflow(saga)(input))
    .then(
      ({ workflowID: id }) => reply.writeHead(202).end(JSON.stringify({ id })),
      (error: Error) => reply.writeHead(500).end(error.message),
    );
}).listen(Number(PORT), '127.0.0.1');
